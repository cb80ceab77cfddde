// A small OpenAPI document with the paths and field names that the tutorial uses. It is not freee's own document.

const integer = { type: "integer" };
const string = { type: "string" };
const date = { type: "string", format: "date" };
const object = (properties: object, required: string[] = []) => ({ type: "object", properties, required });
const list = (items: object) => ({ type: "array", items });
const json = (schema: object) => ({ content: { "application/json": { schema } } });
const query = (name: string, schema: object) => ({ name, in: "query", schema });
const path = (name: string) => ({ name, in: "path", required: true, schema: integer });

const company = { ...query("company_id", integer), required: true };
const paging = [query("offset", integer), query("limit", { ...integer, minimum: 1, maximum: 100 })];
const named = list(object({ id: integer, name: string }));

const line = {
  id: integer,
  account_item_id: integer,
  tax_code: integer,
  amount: integer,
  vat: integer,
  description: string,
  item_id: integer,
  section_id: integer,
  partner_id: integer,
  tag_ids: list(integer),
  segment_1_tag_id: integer,
  segment_2_tag_id: integer,
  segment_3_tag_id: integer,
};
const heading = {
  company_id: integer,
  type: { ...string, enum: ["income", "expense"] },
  issue_date: date,
  partner_id: integer,
};
const deal = object({
  ...heading,
  id: integer,
  amount: integer,
  due_date: date,
  ref_number: string,
  deal_origin_name: string,
  receipts: list(object({ id: integer, status: string })),
  renews: list(object({ id: integer })),
  details: list(object({ ...line, entry_side: string })),
});
const change = object({ ...heading, details: list(object(line, ["account_item_id", "tax_code", "amount"])) }, [
  "company_id",
  "type",
  "issue_date",
  "details",
]);
const balance = object({
  account_item_id: integer,
  account_item_name: string,
  account_category_name: string,
  total_line: { type: "boolean" },
  debit_amount: integer,
  credit_amount: integer,
});

const operation = (summary: string, parameters: object[], reply: object) => ({
  summary,
  parameters,
  responses: { 200: { description: "成功", ...json(object(reply)) } },
});

export const DOCUMENT = {
  openapi: "3.1.0",
  info: { title: "練習用 freee", version: "1" },
  servers: [{ url: "https://api.freee.co.jp" }],
  paths: {
    "/api/1/companies": {
      get: operation("事業所一覧の取得", [], { companies: list(object({ id: integer, display_name: string })) }),
    },
    "/api/1/account_items": { get: operation("勘定科目一覧の取得", [company], { account_items: named }) },
    "/api/1/partners": { get: operation("取引先一覧の取得", [company, ...paging], { partners: named }) },
    "/api/1/partners/{id}": { get: operation("取引先の取得", [company, path("id")], { partner: named.items }) },
    "/api/1/taxes/companies/{company_id}": {
      get: operation("税区分一覧の取得", [path("company_id")], {
        taxes: list(object({ code: integer, name_ja: string })),
      }),
    },
    "/api/1/deals": {
      get: operation(
        "取引一覧の取得",
        [
          company,
          ...paging,
          query("type", heading.type),
          query("partner_id", integer),
          query("account_item_id", integer),
          query("start_issue_date", date),
          query("end_issue_date", date),
        ],
        { deals: list(deal), meta: object({ total_count: integer }) },
      ),
    },
    "/api/1/deals/{id}": {
      get: operation("取引の取得", [company, path("id")], { deal }),
      put: { ...operation("取引の更新", [path("id")], { deal }), requestBody: { required: true, ...json(change) } },
    },
    "/api/1/reports/trial_pl": {
      get: operation("損益計算書の取得", [company, query("start_date", date), query("end_date", date)], {
        trial_pl: object({ balances: list(balance) }),
        up_to_date: { type: "boolean" },
      }),
    },
  },
};
