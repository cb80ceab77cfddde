import { expect, test } from "vitest";
import { compile } from "../../src/compile/compile.ts";
import { integer, list, object, operation, parameter, query, string } from "../support/document.ts";
import { decide, signedIn, textOf } from "../support/people.ts";
import { swapped } from "../support/presets.ts";
import { openApi } from "../support/project.ts";
import { startProvider } from "../support/provider.ts";
import { project, serve, untilEnd } from "../support/suite.ts";

const company = query("company_id", integer, { required: true });
const id = parameter("path", "id", integer);
const upload = object({ company_id: integer, receipt: { ...string, format: "binary" } }, ["company_id", "receipt"]);
const DOCUMENTS = {
  v2020_06_15: {
    "/api/1/companies": { get: operation() },
    "/api/1/companies/{id}": { get: operation({ parameters: [id] }) },
    "/api/1/deals": {
      get: operation({
        summary: "取引一覧の取得",
        parameters: [company, query("offset", integer), query("limit", integer)],
        reply: object({ deals: list(object({ id: integer })), meta: object({ total_count: integer }) }),
      }),
      post: operation({
        summary: "取引の作成",
        body: object({ company_id: integer, amount: integer }, ["company_id"]),
      }),
    },
    "/api/1/deals/{id}": {
      get: operation({ parameters: [id, company] }),
      put: operation({ parameters: [id], body: object({ company_id: integer, amount: integer }) }),
    },
    "/api/1/receipts": { post: operation({ body: upload, bodyType: "multipart/form-data" }) },
    "/api/1/journals/reports/{id}/download": { get: operation({ parameters: [id, company], replyType: "text/csv" }) },
  },
  hr: { "/api/v1/users/me": { get: operation() } },
  iv: {
    "/invoices": {
      get: operation({ parameters: [company] }),
      post: operation({ body: object({ company_id: integer, partner_id: integer }) }),
    },
  },
  sm: { "/sales": { get: operation({ parameters: [company] }) } },
};
const COMPANIES = [1, 2].map((number) => ({ id: number, display_name: `見本${number}` }));

let reply;
const freee = untilEnd(
  await startProvider(({ url: { pathname }, user }) => {
    const refused = { status: 401, body: { code: "user_do_not_have_permission" } };
    if (pathname === "/hr/api/v1/users/me") return { body: { id: 9, companies: [{ id: 3, name: "人事のみ" }] } };
    if (pathname === "/api/1/users/me") return user === "hr" ? refused : { body: { user: { id: user } } };
    if (pathname === "/api/1/companies") return user === "hr" ? refused : { body: { companies: COMPANIES } };
    return reply;
  }),
);
freee.open = ({ url, headers }) => {
  if (headers.authorization) return undefined;
  const paths = DOCUMENTS[url.pathname.split("/")[4]];
  return paths ? { body: openApi("https://api.freee.co.jp", paths) } : { status: 404, body: {} };
};
const gateway = await serve({
  config: { extends: ["freee"], origins: swapped(["freee"], freee), signIn: { allow: ["freee:*"] } },
  secrets: { FREEE_CLIENT_ID: "an-app", FREEE_CLIENT_SECRET: "the-app's-secret" },
});

function person(user, grant = {}) {
  Object.assign(freee, { user, grant });
  return signedIn(gateway.url("freee"));
}
const accountant = await person("1");
await accountant.call("freee_set_current_company", { company_id: "1", name: "ignored" });

function call(tool, args, answer = { body: {} }) {
  reply = answer;
  return accountant.call(`freee_${tool}`, { ...(tool.startsWith("api") && { service: "accounting" }), ...args });
}
async function approve(draft, answer) {
  await decide(accountant.browser, draft);
  return call("commit", { id: draft.error.approval.id }, answer);
}

test("its tools are freee-mcp's and more, and an optional service that is missing is only a warning", async () => {
  expect((await accountant.tools()).map(({ name }) => name.replace("freee_", ""))).toEqual([
    ...["search", "describe", "api_list_paths", "api_get", "api_post", "api_put", "run", "file_upload"],
    ...["list_companies", "get_current_company", "set_current_company", "upload_link", "commit", "drafts"],
    ...["current_user", "auth_status", "authenticate", "clear_auth", "server_info"],
  ]);
  expect(gateway.output()).toContain("The optional service pm is left out");
  expect((await call("search", { query: "記帳する" })).data[0].path).toBe("/api/1/deals");
});

test("a read carries the company and freee's headers, and pages", async () => {
  const { outcome, next, tenant } = await call(
    "api_get",
    { path: "/api/1/deals" },
    { body: { deals: [{ id: 1 }], meta: { total_count: 2 } } },
  );
  expect([outcome, next.query, tenant]).toEqual(["partial", { company_id: 1, offset: 1 }, { id: 1, label: "見本1" }]);
  expect(freee.requests.at(-1).headers).toMatchObject({ "x-freee-company-id": "1", "freee-using-beta": "true" });
});

test.each([
  ["api_get", { path: "/api/1/deals", query: { company_id: 2 } }],
  ["api_get", { path: "/api/1/companies/2" }],
  ["api_get", { service: "invoice", path: "/invoices", query: '{"company_id":"2"}' }],
  ["api_post", { path: "/api/1/deals", body: { company_id: 2 } }],
  ["api_post", { path: "/api/1/deals", body: { amount: 1 } }],
  ["file_upload", { company_id: 2, file: { text: "a" } }],
])("%s %j is not for the current company", async (tool, args) => {
  const before = freee.requests.length;
  expect([(await call(tool, args)).error.type, freee.requests.length]).toEqual(["tenant_mismatch", before]);
});

test("a deal and a receipt are approved, sent, and linked in the web app", async () => {
  const deal = await call("api_post", { path: "/api/1/deals", body: { company_id: 1, amount: 1100 } });
  expect(textOf(await accountant.browser.open(deal.error.approval.url))).toMatch(/取引の作成.*見本1.*1100/);
  expect((await approve(deal, { body: { deal: { id: 7 } } })).source.link).toBe(
    "https://secure.freee.co.jp/deals#deal_id=7",
  );

  const { handle, url } = (await call("upload_link")).data;
  await fetch(`${url}?name=receipt.pdf`, { method: "PUT", body: "%PDF-1.7" });
  const receipt = await call("file_upload", { company_id: "1", file: { handle } });
  expect((await approve(receipt, { body: { receipt: { id: 8 } } })).data).toEqual({ receipt: { id: 8 } });
  expect(freee.requests.at(-1).text).toMatch(/name="receipt"; filename="receipt.pdf"[\s\S]*%PDF-1.7/);
});

test("only a 401 about the token spends a refresh, and the others get advice in Japanese", async () => {
  const read = (answer) => call("api_get", { path: "/api/1/deals" }, answer);
  const { error } = await read({ status: 401, body: { code: "freee_plan_limit" } });
  expect([error.type, error.advice, freee.refreshes]).toEqual(["upstream_auth", expect.stringContaining("プラン"), 0]);
  freee.access.clear();
  expect([(await read({ body: { deals: [] } })).outcome, freee.refreshes]).toEqual(["empty", 1]);
});

test("a journal in Shift_JIS is read", async () => {
  const journal = { headers: { "content-type": "text/csv" }, body: Buffer.from([0x8e, 0x64, 0x96, 0xf3]) };
  expect((await call("api_get", { path: "/api/1/journals/reports/1/download" }, journal)).data).toBe("仕訳");
});

test("a company from freee's picker, or the only one of an HR user, is current at once", async () => {
  const current = async (client) => (await client.call("freee_get_current_company")).data.id;
  const picked = await person("2", { company_id: "2" });
  expect([await current(picked), await current(await person("hr"))]).toEqual([2, 3]);
  expect((await picked.call("freee_set_current_company", { company_id: 1 })).error.type).toBe("tenant_mismatch");
});

test("a project can give one service its own tenancy, which drops the names that it took from another", async () => {
  const { configFile } = project({
    "monban.yaml": {
      extends: ["freee"],
      origins: swapped(["freee"], freee),
      services: { invoice: { tenancy: "own" } },
      tenants: { own: { in: ["body.company_id"], claim: "companies" } },
    },
  });
  expect((await compile(configFile)).manifest.services.invoice.tenancy).toBe("own");
});
