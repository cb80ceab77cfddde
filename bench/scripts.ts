import { existsSync, readFileSync } from "node:fs";
import { connect } from "../test/support/client.ts";
import { integer, list, object, operation, query } from "../test/support/document.ts";
import { startGateway } from "../test/support/gateway.ts";
import { openApi } from "../test/support/project.ts";
import { startUpstream } from "../test/support/upstream.ts";
import { percentile, repeat, rounded, timed } from "./support/timing.ts";

export const title = "Scripts: milliseconds of CPU in the whole workerd process (Linux only), and on the clock";

// Large enough that 100,000 rows, with the overlap that proves their order, take under 1,000 requests.
const PAGE_SIZE = 200;

/** About 700 bytes, with the fields of a deal in freee's accounting API. */
function dealOf(number) {
  const amount = 1000 + (number % 977) * 110;
  const date = `2026-${String((number % 12) + 1).padStart(2, "0")}-15`;
  const ids = { account_item_id: 300 + (number % 40), tax_code: 136, item_id: null, section_id: 7, tag_ids: [11, 12] };
  const detail = { id: 5e9 + number, ...ids, amount, vat: Math.round(amount / 11), description: "事務用品の購入" };
  const payment = { id: 7e9 + number, date, from_walletable_type: "bank_account", from_walletable_id: 3, amount };
  return {
    ...{ id: 2e9 + number, company_id: 1, issue_date: date, due_date: date, amount, due_amount: 0, type: "expense" },
    ...{ partner_id: 100 + (number % 200), partner_code: null, ref_number: `NO-${number}`, status: "settled" },
    ...{ deal_origin_name: "手動", details: [{ ...detail, entry_side: "debit" }], payments: [payment], receipts: [] },
  };
}

function answer({ url }) {
  const [total, offset, limit] = ["stored", "offset", "limit"].map((name) => Number(url.searchParams.get(name)));
  const deals = Array.from({ length: Math.min(limit, total - offset) }, (_, at) => dealOf(offset + at));
  return { body: { deals, meta: { total_count: total } } };
}

function documentOf(origin) {
  const limit = query("limit", { ...integer, maximum: PAGE_SIZE });
  const reply = object({ deals: list(object({ id: integer })), meta: object({ total_count: integer }) });
  const parameters = [query("stored", integer), query("offset", integer), limit];
  return openApi(origin, { "/deals": { get: operation({ parameters, reply }) } });
}

/** User and system time of a process's children so far, which Linux counts in hundredths of a second. */
function childrenCpuMs(pid) {
  const file = `/proc/${pid}/task/${pid}/children`;
  if (!existsSync(file)) return Number.NaN;
  const stats = (readFileSync(file, "utf8").match(/\d+/g) ?? []).map((id) => readFileSync(`/proc/${id}/stat`, "utf8"));
  const ticks = stats.filter((stat) => stat.includes("(workerd)")).flatMap((stat) => stat.split(" ").slice(13, 15));
  return 10 * ticks.reduce((sum, count) => sum + Number(count), 0);
}

const totalOf = (rows) => Array.from({ length: rows }, (_, at) => dealOf(at).amount).reduce((a, b) => a + b, 0);

const CASES = [
  { script: "the first, empty", code: "return 0;", total: 0, rounds: 1 },
  { script: "empty, warm", code: "return 0;", total: 0, rounds: 50 },
  {
    script: "group 10,000 deals",
    code: `const deals = await api.all("/deals", { query: { stored: 10000 } });
      const groups = Object.groupBy(deals, (deal) => deal.partner_id + " " + deal.details[0].account_item_id);
      const totals = Object.values(groups).map((group) => group.reduce((sum, deal) => sum + deal.amount, 0));
      return totals.reduce((a, b) => a + b);`,
    total: totalOf(10_000),
    rounds: 3,
  },
  {
    script: "stream 100,000 deals",
    code: `let total = 0;
      for await (const deal of api.rows("/deals", { query: { stored: 100000 } })) total += deal.amount;
      return total;`,
    total: totalOf(100_000),
    rounds: 1,
  },
];

export async function measure() {
  const upstream = await startUpstream(answer);
  const config = { services: { books: { spec: "api.json" } } };
  const gateway = await startGateway({ config, files: { "api.json": documentOf(upstream.origin) } });
  const client = await connect(gateway.url(), await gateway.token());

  async function run({ code, total }) {
    let result = await client.call("run", { code });
    while (result.next) result = await client.call("run", result.next);
    if (result.outcome !== "ok" || result.data !== total) throw new Error(`Not ${total}: ${result.text}`);
  }

  const rows = [];
  try {
    for (const each of CASES) {
      const before = childrenCpuMs(gateway.pid());
      const times = await repeat(each.rounds, () => timed(() => run(each)));
      const cpu = (childrenCpuMs(gateway.pid()) - before) / each.rounds;
      rows.push({ script: each.script, cpu: rounded(cpu), clock: rounded(percentile(times)) });
    }
  } finally {
    await gateway.stop();
    upstream.stop();
  }
  return rows;
}
