import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { operation } from "../support/document.ts";
import { decide, signedIn } from "../support/people.ts";
import { swapped } from "../support/presets.ts";
import { openApi, ROOT } from "../support/project.ts";
import { startProvider } from "../support/provider.ts";
import { serve, untilEnd } from "../support/suite.ts";
import { ACCOUNTS, answer, BOOKS, daysAgo, PARTNERS, PATHS, TAXES } from "./freee-books.ts";

const freee = untilEnd(await startProvider(answer));
freee.open = ({ url, headers }) => {
  if (headers.authorization) return undefined;
  const paths = url.pathname.includes("v2020_06_15") ? PATHS : { "/api/v1/users/me": { get: operation() } };
  return url.pathname.includes("master")
    ? { body: openApi("https://api.freee.co.jp", paths) }
    : { status: 404, body: {} };
};
const gateway = await serve({
  config: { extends: ["freee"], origins: swapped(["freee"], freee), signIn: { allow: ["freee:*"] } },
  secrets: { FREEE_CLIENT_ID: "an-app", FREEE_CLIENT_SECRET: "the-app's-secret" },
});
Object.assign(freee, { user: "1", grant: {} });
const accountant = await signedIn(gateway.url("freee"));

/** Runs a recipe's script, after the replacements that an agent would make. */
function run(name, ...replacements) {
  const recipe = readFileSync(join(ROOT, "schemas/freee/recipes", `${name}.md`), "utf8");
  const [, script] = /^```js\n([\s\S]*?)^```/m.exec(recipe);
  return accountant.call("freee_run", { code: replacements.reduce((code, pair) => code.replace(...pair), script) });
}
async function rowsOf({ data }) {
  const [, ...lines] = (await (await fetch(data.file.url)).text()).trim().split("\r\n");
  return lines.toSorted();
}
async function sentAfterApproval(plan) {
  await decide(accountant.browser, plan);
  const before = freee.requests.length;
  expect((await accountant.call("freee_commit", { id: plan.error.approval.id })).outcome).toBe("ok");
  return freee.requests
    .slice(before)
    .filter(({ method }) => method !== "GET")
    .map(({ text }) => JSON.parse(text));
}
const sum = (rows, value) => rows.reduce((total, row) => total + value(row), 0);
const nameOf = (id) => PARTNERS.find((partner) => partner.id === id)?.name;
const LINES = BOOKS.flatMap((deal) =>
  deal.lines.map((line) => ({ ...line, deal, partner: line.partner_id ?? deal.partner_id })),
);
const totalOf = (type) => sum(BOOKS, (deal) => (deal.type === type ? deal.amount : 0));
const TOTALS = { income: totalOf("income"), expense: totalOf("expense") };

test("sales across companies are the period's, and a company that cannot be read is named", async () => {
  const { data, warnings } = await run("all-companies");
  expect(data).toMatchObject({
    total: 2800,
    companies: [
      { id: 2, amount: 1900 },
      { id: 1, amount: 900 },
    ],
    missing: [{ id: 3 }, { id: 4 }],
  });
  expect(warnings).toHaveLength(1);
});

test("the ledger adds up every line, with deductions, tax and partners of one name kept apart", async () => {
  const result = await run("ledger");
  const groups = Map.groupBy(LINES, ({ deal, partner, account_item_id }) =>
    [deal.type === "income" ? "収入" : "支出", partner, nameOf(partner) ?? "未選択", ACCOUNTS[account_item_id]].join(),
  );
  const expected = [...groups].map(([key, lines]) =>
    [
      key,
      sum(lines, (line) => line.amount),
      sum(lines, (line) => line.vat),
      sum(lines, (line) => line.amount - line.vat),
    ].join(),
  );
  expect([result.outcome, result.warnings]).toEqual(["ok", undefined]);
  expect(result.data).toMatchObject({ deals: 130, withRenews: 1, totals: TOTALS });
  expect(await rowsOf(result)).toEqual(expected.sort());
});

test("receivables count what is left to pay, by days overdue", async () => {
  const { data, warnings } = await run("receivables");
  const owed = (counts) => sum(BOOKS, (deal) => (deal.type === "income" && counts(deal) ? deal.amount - deal.paid : 0));
  const late = (...days) => owed(({ overdueDays }) => days.includes(overdueDays));
  expect([data.today, warnings]).toEqual([daysAgo(0), undefined]);
  expect(data.totals).toEqual({
    合計: owed(() => true),
    期日内: late(-5, 0),
    "1-30日": late(1, 30),
    "31-60日": late(31, 60),
    "61-90日": late(61, 90),
    "91日以上": late(91, 400),
    期日なし: late(null),
  });
  expect(data.largest.map((row) => [row.取引先ID, row.合計]).sort()).toEqual(
    [null, 11, 12, 13].map((id) => [id, owed((deal) => deal.partner_id === id)]).sort(),
  );
});

test("duplicates are the pairs that comparing every two deals finds", async () => {
  const result = await run("duplicates");
  const shareAccount = (a, b) => a.lines.some((x) => b.lines.some((y) => x.account_item_id === y.account_item_id));
  const alike = (a, b) =>
    a.type === b.type &&
    a.amount === b.amount &&
    Math.abs(a.issue_date.slice(8) - b.issue_date.slice(8)) <= 3 &&
    (a.partner_id === null || b.partner_id === null ? shareAccount(a, b) : a.partner_id === b.partner_id);
  const expected = BOOKS.flatMap((a) =>
    BOOKS.filter((b) => a.id < b.id && alike(a, b)).map((b) => [a.id, b.id].sort().join()),
  );
  const found = (await rowsOf(result)).map((row) => row.split(",")).map((cells) => [cells[3], cells[6]].sort().join());
  expect(found.sort()).toEqual(expected.sort());
});

test("the client's CSV has every line by name, and each balance once", async () => {
  const result = await run("client-csv");
  const expected = LINES.map(({ deal, partner, amount, ...line }) =>
    [
      ...[deal.issue_date, deal.id, nameOf(partner), ACCOUNTS[line.account_item_id], TAXES[line.tax_code]],
      ...(deal.type === "income" ? [amount, ""] : ["", amount]),
      ...[line.vat, line.id === deal.lines[0].id ? deal.amount - deal.paid : "", ""],
    ].join(),
  );
  expect([result.data.totals, await rowsOf(result)]).toEqual([TOTALS, expected.sort()]);
});

test.each([
  [{ account_item_id: 102 }, true],
  [{ tax_code: 163 }, false],
])("a bulk correction to %j changes nothing else", async (change, keepsVat) => {
  const plan = await run(
    "bulk-correction",
    ["{ account_item_id: 102 }", JSON.stringify(change)],
    ["=== 101", "=== 101 && deal.id < 22"],
  );
  const wrong = BOOKS.filter(({ id, lines }) => id < 22 && lines.some((line) => line.account_item_id === 101));
  expect(plan.data.byHand.map(({ id }) => id)).toEqual([3, 15]);
  expect(await sentAfterApproval(plan)).toEqual(
    wrong
      .filter(({ id }) => id !== 3 && id !== 15)
      .map((deal) => ({
        company_id: 1,
        type: deal.type,
        issue_date: deal.issue_date,
        due_date: deal.overdueDays === null ? undefined : daysAgo(deal.overdueDays),
        partner_id: deal.partner_id ?? undefined,
        receipt_ids: [deal.id + 900],
        details: deal.lines.map((line) =>
          line.account_item_id === 101
            ? { ...line, ...change, vat: keepsVat ? line.vat : undefined }
            : { ...line, vat: line.vat || undefined },
        ),
      })),
  );
});

test("a pasted table is booked by name, and a row that may be booked already is pointed out", async () => {
  const plan = await run("book-table", ['"2026-04-03", 1320', '"2026-04-03", 3300']);
  const same = BOOKS.filter(
    (deal) => deal.type === "expense" && deal.issue_date === "2026-04-03" && deal.amount === 3300,
  );
  expect(plan.data).toEqual({ planned: 2, total: 5460, maybeBooked: [{ row: 1, deals: same.map(({ id }) => id) }] });
  const expense = { company_id: 1, type: "expense" };
  expect(await sentAfterApproval(plan)).toEqual([
    {
      ...expense,
      issue_date: "2026-04-03",
      partner_id: 11,
      details: [{ account_item_id: 101, tax_code: 136, amount: 3300, description: "コピー用紙" }],
      payments: [{ date: "2026-04-03", amount: 3300, from_walletable_id: 7, from_walletable_type: "wallet" }],
    },
    {
      ...expense,
      issue_date: "2026-04-05",
      details: [{ account_item_id: 102, tax_code: 163, amount: 2160, description: "弁当" }],
    },
  ]);
});

test("a table with an unknown or ambiguous name, or an impossible date, plans nothing", async () => {
  const { data, error } = await run("book-table", ["見本商店", "青空工業"], ["会議費", "会議"], ["04-05", "02-30"]);
  expect([error, data.planned]).toEqual([undefined, 0]);
  expect(data.problems.join("\n")).toMatch(/青空工業」は2件.*\n.*02-30\n.*候補: 会議費/);
});

test.each([
  ["all-companies", "全顧問先の売上を比較", "sales across all client companies"],
  ["ledger", "取引先別・勘定科目別の集計", "yearly totals by partner and account"],
  ["receivables", "売掛金の滞留", "overdue receivables"],
  ["duplicates", "二重計上を探す", "duplicate deals"],
  ["client-csv", "取引をCSVにする", "csv for the client"],
  ["bulk-correction", "勘定科目を一括修正", "bulk correction"],
  ["book-table", "経費の表をまとめて登録", "book a table of expenses"],
])("search finds %s in Japanese and English", async (name, ...queries) => {
  for (const query of queries) {
    expect(JSON.stringify(await accountant.call("freee_search", { query })), query).toContain(`freee-${name}`);
  }
});

const mergeDeal = (id, body) =>
  accountant.call("freee_api_put", {
    service: "accounting",
    path: `/api/1/deals/${id}`,
    merge: true,
    body: { company_id: 1, ...body },
  });

test.each([
  ["an account keeps the tax amount", { account_item_id: 103 }, true],
  ["an amount leaves the tax to freee", { amount: 3300 }, false],
  ["a tax code leaves the tax to freee", { tax_code: 163 }, false],
])("a merge that changes %s, and sends the partner once", async (_, change, keepsVat) => {
  await accountant.call("freee_set_current_company", { company_id: "1" });
  const { id, type, issue_date, partner_id, overdueDays, lines } = BOOKS[1];
  const draft = await mergeDeal(id, { details: [{ id: lines[0].id, ...change }] });
  expect(await sentAfterApproval(draft)).toEqual([
    {
      company_id: 1,
      type,
      issue_date,
      due_date: daysAgo(overdueDays),
      partner_id,
      details: [{ ...lines[0], ...change, vat: keepsVat ? lines[0].vat : undefined }],
    },
  ]);
});

test("a deal whose deduction is read without its sign is not merged", async () => {
  expect((await mergeDeal(5, { ref_number: "A-1" })).error.message).toContain("明細の合計が金額と合いません");
});
