import { type Context, Hono } from "hono";
import { HTTPException } from "hono/http-exception";
import { type Company, type Deal, type Line, TAXES } from "./books.ts";

function notFound(what: string): never {
  throw new HTTPException(404, { res: Response.json({ message: `${what}が見つかりません。` }, { status: 404 }) });
}

function findById<T extends { id: number }>(rows: T[], id: unknown, what: string): T {
  return rows.find((row) => row.id === Number(id)) ?? notFound(what);
}

function pageOf<T>(c: Context, rows: T[], defaultLimit: number): T[] {
  return rows.slice(Number(c.req.query("offset") ?? 0)).slice(0, Number(c.req.query("limit") ?? defaultLimit));
}

const issuedBetween = (deals: Deal[], start = "0000", end = "9999") =>
  deals.filter(({ issue_date }) => start <= issue_date && issue_date <= end);

/** A row for each account, with tax included, and then a total line for each category. */
function profitAndLoss({ accounts }: Company, deals: Deal[]) {
  const lines = deals.flatMap((deal) => deal.details);
  const categoryOf = (name: string) => (name === "売上高" ? "売上高" : "販売管理費");
  function amounts(ids: number[]) {
    const total = (side: Line["entry_side"]) =>
      lines
        .filter((line) => line.entry_side === side && ids.includes(line.account_item_id))
        .reduce((sum, line) => sum + line.amount, 0);
    return { debit_amount: total("debit"), credit_amount: total("credit") };
  }
  return [...Map.groupBy(accounts, ({ name }) => categoryOf(name))].flatMap(([account_category_name, members]) => [
    ...members.map(({ id, name }) => ({
      account_category_name,
      account_item_id: id,
      account_item_name: name,
      ...amounts([id]),
    })),
    { account_category_name, total_line: true, ...amounts(members.map(({ id }) => id)) },
  ]);
}

/** The operations of document.ts. They rely on the gateway to validate requests. */
export function accountingApi(companies: Company[]) {
  const companyOf = (c: Context) => findById(companies, c.req.query("company_id"), "事業所");
  return new Hono()
    .get("/users/me", (c) => c.json({ user: { id: 1001, email: "staff@example.com", display_name: "練習用の職員" } }))
    .get("/companies", (c) => c.json({ companies: companies.map(({ id, name }) => ({ id, display_name: name })) }))
    .get("/account_items", (c) => c.json({ account_items: companyOf(c).accounts }))
    .get("/partners", (c) => c.json({ partners: pageOf(c, companyOf(c).partners, 50) }))
    .get("/partners/:id", (c) => c.json({ partner: findById(companyOf(c).partners, c.req.param("id"), "取引先") }))
    .get("/taxes/companies/:id", (c) => c.json({ taxes: TAXES }))
    .get("/deals", (c) => {
      const { type, partner_id, account_item_id, start_issue_date, end_issue_date } = c.req.query();
      const deals = issuedBetween(companyOf(c).deals, start_issue_date, end_issue_date)
        .filter((deal) => !type || deal.type === type)
        .filter((deal) => !partner_id || deal.partner_id === Number(partner_id))
        .filter(
          (deal) => !account_item_id || deal.details.some((line) => line.account_item_id === Number(account_item_id)),
        );
      return c.json({ deals: pageOf(c, deals, 20), meta: { total_count: deals.length } });
    })
    .get("/deals/:id", (c) => c.json({ deal: findById(companyOf(c).deals, c.req.param("id"), "取引") }))
    .put("/deals/:id", async (c) => {
      const change = await c.req.json<Omit<Deal, "id" | "amount">>();
      const company = findById(companies, change.company_id, "事業所");
      const deal = findById(company.deals, c.req.param("id"), "取引");
      for (const line of change.details) findById(company.accounts, line.account_item_id, "勘定科目");
      const entry_side = change.type === "income" ? "credit" : "debit";
      const details = change.details.map((line) => ({
        ...line,
        vat: line.vat ?? Math.trunc(line.amount / 11),
        entry_side,
      }));
      const amount = details.reduce((sum, line) => sum + line.amount, 0);
      return c.json({ deal: Object.assign(deal, change, { details, amount }) });
    })
    .get("/reports/trial_pl", (c) => {
      const company = companyOf(c);
      const deals = issuedBetween(company.deals, c.req.query("start_date"), c.req.query("end_date"));
      return c.json({ trial_pl: { balances: profitAndLoss(company, deals) }, up_to_date: true });
    });
}
