import { expect, test } from "vitest";
import { stringify } from "yaml";
import { compile } from "../../src/compile/compile.ts";
import { integer, list, object, operation, parameter, query, string } from "../support/document.ts";
import { openApi } from "../support/project.ts";
import { project } from "../support/suite.ts";

const deal = { $ref: "#/components/schemas/Deal" };
const id = parameter("path", "id");
const DOCUMENT = openApi(
  "https://api.example.com/{region}",
  {
    "/deals": {
      get: operation({
        operationId: "listDeals",
        parameters: [query("company_id"), query("cursor"), query("limit", integer), query("status")],
        reply: object({ deals: list(deal), meta: object({ next_cursor: string, total_count: integer }) }),
        security: [{ oauth: ["deals:read"] }],
      }),
      post: operation({
        operationId: "addDeal",
        body: object({ amount: integer, receipt: string, tags: { type: "object" } }),
        reply: deal,
      }),
    },
    "/deals/{id}": {
      get: operation({ operationId: "getDeal", parameters: [id], reply: deal }),
      put: operation({ operationId: "putDeal", parameters: [id], body: object({ amount: integer }), reply: deal }),
    },
    "/companies": {
      get: operation({ operationId: "listCompanies", reply: object({ companies: list(object({ code: string })) }) }),
    },
    "/notes": { get: operation({ operationId: "listNotes" }) },
  },
  {
    components: {
      securitySchemes: { oauth: { type: "oauth2" } },
      schemas: {
        Deal: {
          allOf: [object(Object.fromEntries(Array.from({ length: 80 }, (_, index) => [`field${index}`, string])))],
          oneOf: [object({ margin: integer }), object({ salary: integer })],
          ...object({ id: integer, company_id: integer, updated_at: string, parent: deal, custom: { type: "object" } }),
        },
      },
    },
  },
);

const CONFIG = stringify({
  credentials: { key: { type: "bearer", token: { env: "KEY" } } },
  tenants: {
    company: {
      in: ["query.company_id"],
      reply: "[company_id, deals[].company_id]",
      list: [{ service: "shop", operation: "listCompanies", rows: "companies", id: "code" }],
    },
  },
  services: {
    shop: {
      spec: "api.json",
      credential: "key",
      tenancy: "company",
      serverVariables: { region: "eu" },
      drop: ["**.salary"],
      audit: ["body.amount", "body.tags.anything"],
      operations: {
        listDeals: {
          keep: ["deals.parent.parent.margin", "deals.field79", "deals.custom.anything", "meta.*"],
          rows: "deals",
          paging: {
            style: "cursor",
            parameter: "cursor",
            size: "limit",
            next: "meta.next_cursor",
            total: "meta.total_count",
          },
          atLeastOne: ["status"],
          checks: [{ that: "query.status != 'query.void'", otherwise: "No." }],
          parameters: { status: { default: "open" } },
        },
        getDeal: { source: { link: "https://example.com/{parent.id}" } },
        listNotes: { drop: ["undescribed"] },
        addDeal: {
          fileFields: ["body.receipt"],
          approval: {
            settle: {
              operation: "listDeals",
              bind: { "query.limit": "body.amount" },
              found: "deals[?margin == $body.amount] | length(@)",
            },
          },
        },
        putDeal: { approval: { ignore: ["updated_at"], precondition: { operation: "getDeal", value: "field7" } } },
      },
    },
  },
  narrowTools: {
    find: {
      service: "shop",
      operation: "listDeals",
      description: "Finds.",
      arguments: { state: string },
      bind: { "query.status": "state" },
      output: ["deals.id"],
    },
  },
  roles: { clerk: { services: ["shop"], scopes: ["deals:read"] } },
  servers: { default: {} },
});

async function unmatched(config) {
  const { warnings } = await compile(project({ "monban.yaml": config, "api.json": DOCUMENT }).configFile);
  return warnings.filter((warning) => /monban\.yaml:\d+: /.test(warning) && !/guard/.test(warning));
}

test("settings that match get no warning, however deep the field or vague the schema", async () => {
  expect(await unmatched(CONFIG)).toEqual([]);
});

test.each([
  ["**.salary", "**.salery", "salary"],
  ["deals.parent.parent.margin", "deals.parent.parent.margn", "margin"],
  ["deals.field79", "field79", "deals.field79"],
  ["rows: deals", "rows: deal", "deals"],
  ["meta.next_cursor", "meta.nextCursor", "next_cursor"],
  ["meta.total_count", "total_count", "meta.total_count"],
  ["parameter: cursor", "parameter: cursr", "query.cursor"],
  ["size: limit", "size: limt", "query.limit"],
  ["- body.amount", "- amount", "body.amount"],
  ["- status", "- statos", "query.status"],
  ["query.status !=", "query.statos !=", "query.status"],
  ["body.receipt", "body.reciept", "body.receipt"],
  ["{parent.id}", "{parnet.id}", "parent"],
  ["query.limit:", "query.limt:", "query.limit"],
  [": body.amount", ": body.amonut", "body.amount"],
  ["?margin", "?margni", "margin"],
  ["- updated_at", "- update_at", "updated_at"],
  ["value: field7", "value: feild7", "field7"],
  ["deals[].company_id", "deals[].companyid", "company_id"],
  ["- query.company_id", "- path.company_id\n      - query.company_id", "query.company_id"],
  ["rows: companies", "rows: company", "companies"],
  ["id: code", "id: cod", "code"],
  ["deals.id", "deals.ids", "id"],
  ["deals:read", "deal:read", "deals:read"],
  ["region: eu", "regoin: us\n      region: eu", "region"],
  ["default: {}", "defualt: false\n  default: {}", "default"],
])("%s written as %j gets one warning, with its line", async (right, wrong, suggestion) => {
  const line = CONFIG.slice(0, CONFIG.indexOf(right)).split("\n").length;
  const warnings = await unmatched(CONFIG.replace(right, wrong));
  expect(warnings).toEqual([expect.stringContaining(`monban.yaml:${line}: `)]);
  expect(warnings[0]).toContain(`Did you mean "${suggestion}"?`);
});

test("a rule is checked against its own operations, though another operation has the parameter", async () => {
  const config = CONFIG.replace("getDeal:\n", "getDeal:\n        parameters: { status: { hidden: true } }\n");
  expect(await unmatched(config)).toEqual([expect.stringContaining("getDeal.parameters.status: no operation")]);
});

test("a narrow tool's argument that is never sent gets a warning", async () => {
  expect(await unmatched(CONFIG.replace("query.status: state", "query.status: stat"))).toEqual([
    expect.stringContaining('no argument "stat"'),
    expect.stringContaining("never sent"),
  ]);
});

test("a rule reaches a field that only a branch of the body declares", async () => {
  const body = { oneOf: [object({ card: string }), object({ bank: string })] };
  const files = {
    "api.json": openApi("https://api.example.com", { "/payments": { post: operation({ body }) } }),
    "monban.yaml": { services: { shop: { spec: "api.json", parameters: { "body.bank": { enum: ["ours"] } } } } },
  };
  const { compilation } = await compile(project(files).configFile);
  expect(
    compilation.services.shop.operations[0].operation.body.schema.oneOf.map(({ properties }) => properties),
  ).toEqual([{ card: string }, { bank: { ...string, enum: ["ours"] } }]);
});

test("outcomes and xmlArrays are checked where the document says enough", async () => {
  const failure = { description: "", content: { "application/json": { schema: object({ code: string }) } } };
  const orders = object({ rows: list({ ...object({ id: string }), xml: { name: "order" } }) });
  const paths = {
    "/json": { get: { responses: { ...operation({ reply: object({ status: string }) }).responses, 400: failure } } },
    "/xml": { get: operation({ reply: orders, replyType: "application/xml" }) },
  };
  const rule = (status, when) => ({ status, when, outcome: "upstream_rejected" });
  const outcomes = [rule(400, "code == 'x'"), rule(500, "fault"), rule(undefined, "error")];
  const operations = {
    "/json": { outcomes: [...outcomes, rule(400, "reason"), rule(undefined, "staus == 'x'")], xmlArrays: ["row"] },
    "/xml": { outcomes: [rule(200, "r.error")], xmlArrays: ["order", "rows", "ordr"] },
  };
  const files = {
    "api.json": openApi("https://api.example.com", paths),
    "monban.yaml": { services: { shop: { spec: "api.json", operations } } },
  };
  const { warnings } = await compile(project(files).configFile);
  expect(warnings.filter((warning) => /outcomes|xmlArrays/.test(warning))).toEqual(
    ['"reason"', 'Did you mean "status"', "answers in XML", 'Did you mean "order"'].map((text) =>
      expect.stringContaining(text),
    ),
  );
});
