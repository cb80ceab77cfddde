import { integer, list, object, operation, parameter, query, string } from "../support/document.ts";

export const PARTNERS = ["見本商店", "青空工業", "青空工業"].map((name, index) => ({ id: index + 11, name }));
export const ACCOUNTS = { 100: "売上高", 101: "消耗品費", 102: "会議費", 103: "仮払金" };
export const TAXES = { 2: "対象外", 136: "課対仕入10%", 163: "課対仕入8%（軽）" };
export const daysAgo = (days) => new Date(Date.now() + (9 - days * 24) * 3_600_000).toISOString().slice(0, 10);

/** The books as an accountant states them: a deduction is negative. `asRead` gives freee's form. */
export const BOOKS = Array.from({ length: 130 }, (_, index) => {
  const type = index % 3 === 0 ? "income" : "expense";
  const amount = 1100 * (1 + (index % 7));
  const account = type === "income" ? 100 : 101 + (index % 2);
  const lines = [{ account_item_id: account, tax_code: 136, amount, vat: amount / 11, tag_ids: [5], section_id: 6 }];
  if (index % 4 === 0) lines.push({ account_item_id: 103, tax_code: 2, amount: -102, vat: 0 });
  if (index % 5 === 0) lines.push({ account_item_id: 102, tax_code: 163, amount: 540, vat: 40, partner_id: 12 });
  if (index === 14) lines.push({ account_item_id: 101, tax_code: 136, amount: -110, vat: -10 });
  const total = lines.reduce((sum, line) => sum + line.amount, 0);
  return {
    id: index + 1,
    type,
    issue_date: `2026-04-${String(1 + (index % 11)).padStart(2, "0")}`,
    partner_id: [11, 12, 13, null, 11][index % 5],
    amount: total,
    paid: [0, 500, 0, total][index % 4],
    overdueDays: [-5, 0, 1, 30, 31, 60, 61, 90, 91, 400, null][index % 11],
    lines: lines.map((line, at) => ({ id: index * 10 + at + 1, ...line })),
  };
});

/** The document does not say whether a deduction is read with its sign, so deals differ in that. */
function asRead({ paid, overdueDays, lines, ...deal }) {
  const unsigned = deal.id % 8 === 1 ? (yen) => yen : Math.abs;
  return {
    ...deal,
    company_id: 1,
    partner_code: deal.partner_id && `P${deal.partner_id}`,
    ref_number: null,
    deal_origin_name: "手動",
    due_date: overdueDays === null ? null : daysAgo(overdueDays),
    due_amount: deal.amount - paid,
    status: paid === deal.amount ? "settled" : "unsettled",
    receipts: [{ id: deal.id + 900, status: "confirmed" }],
    ...(deal.id === 3 && { renews: [{ id: 1 }] }),
    details: lines.map((line) => ({
      item_id: null,
      partner_id: null,
      ...line,
      amount: unsigned(line.amount),
      vat: unsigned(line.vat),
      entry_side: line.amount > 0 === (deal.type === "income") ? "credit" : "debit",
    })),
  };
}

function profitAndLoss(company) {
  if (company === 3) return { status: 401, body: { code: "user_do_not_have_permission" } };
  const sales = {
    account_category_name: company === 2 ? "収入金額" : "売上高",
    credit_amount: company * 1000,
    debit_amount: 100,
    closing_balance: 99_999,
  };
  const balances = [
    { ...sales, account_item_id: 100, credit_amount: 7 },
    { ...sales, total_line: true },
  ];
  return { body: { trial_pl: { balances }, up_to_date: company !== 4 } };
}

export function answer({ method, url: { pathname, searchParams } }) {
  const asked = Object.fromEntries(searchParams);
  const page = (rows) => rows.slice(Number(asked.offset ?? 0)).slice(0, Number(asked.limit ?? 20));
  const [kind, id] = pathname.split("/").slice(3);
  if (kind === "reports") return profitAndLoss(Number(asked.company_id));
  if (method !== "GET") return { body: { deal: { id: 999 } } };
  if (kind === "deals" && id) return { body: { deal: asRead(BOOKS[id - 1]) } };
  const deals = BOOKS.map(asRead).filter((deal) =>
    ["type", "status"].every((by) => !asked[by] || asked[by] === deal[by]),
  );
  const bodies = {
    users: { user: { id: 1 } },
    companies: { companies: [1, 2, 3, 4].map((id) => ({ id, display_name: `見本${id}` })) },
    deals: { deals: page(deals), meta: { total_count: deals.length } },
    partners: { partners: page(PARTNERS) },
    account_items: {
      account_items: Object.entries(ACCOUNTS).map(([id, name]) => ({ id: +id, name, available: true })),
    },
    taxes: { taxes: Object.entries(TAXES).map(([code, name_ja]) => ({ code: +code, name_ja, available: true })) },
    walletables: { walletables: [{ id: 7, name: "現金", type: "wallet" }] },
  };
  return { body: bodies[kind] ?? {} };
}

const company = query("company_id", integer, { required: true });
const pages = [query("offset", integer), query("limit", { ...integer, maximum: 100 })];
const texts = (...names) => names.map((name) => query(name));
const read = (summary, ...parameters) => ({ get: operation({ summary, parameters: [company, ...parameters] }) });
const anything = { type: "object", additionalProperties: true };
const fields = (schema, names) => Object.fromEntries(names.split(" ").map((name) => [name, schema]));
const line = object({
  ...fields(integer, "id account_item_id tax_code amount vat item_id section_id partner_id segment_1_tag_id"),
  tag_ids: list(integer),
  description: string,
});
const deal = object({
  ...fields(integer, "company_id partner_id"),
  ...fields(string, "type issue_date due_date partner_code ref_number"),
  details: list(line),
  payments: list(anything),
  receipt_ids: list(integer),
});
const id = parameter("path", "id", integer);
const filters = [...texts("type", "status", "start_issue_date", "end_issue_date"), query("account_item_id", integer)];

export const PATHS = {
  "/api/1/companies": { get: operation() },
  "/api/1/deals": { ...read("取引一覧の取得", ...pages, ...filters), post: operation({ body: deal }) },
  "/api/1/deals/{id}": {
    ...read("取引の取得", id),
    put: operation({ parameters: [id], body: deal, reply: object({ deal: anything }) }),
  },
  "/api/1/partners": read("取引先一覧の取得", ...pages),
  "/api/1/account_items": read("勘定科目一覧の取得"),
  "/api/1/walletables": read("口座一覧の取得"),
  "/api/1/taxes/companies/{company_id}": { get: operation({ parameters: [parameter("path", "company_id", integer)] }) },
  "/api/1/reports/trial_pl": read("損益計算書の取得", ...texts("start_date", "end_date")),
  "/api/1/reports/trial_bs": read("貸借対照表の取得"),
};
