import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { compile } from "../../src/compile/compile.ts";
import { connect } from "../support/client.ts";
import { integer, object, operation, parameter, query, string } from "../support/document.ts";
import { decide, ownerBrowser } from "../support/people.ts";
import { openApi, ROOT } from "../support/project.ts";
import { project, serve, upstreamServer } from "../support/suite.ts";

const SECRET = "CONFIDENTIAL";
const ORDERS = [100, 200, 400].map((amount, id) => ({ id, amount, status: id < 2 ? "open" : "paid", cost: SECRET }));
const upstream = await upstreamServer(({ method, url, text }) => {
  if (url.pathname === "/stores") return { body: [{ id: 1 }, { id: 2 }] };
  if (url.pathname.includes(SECRET) || text.includes("refuse")) return { status: 400, body: { message: SECRET } };
  if (method !== "GET") return { body: { id: 4242, cost: SECRET } };
  if (url.pathname !== "/orders") return { body: ORDERS[1] };
  return { body: ORDERS.filter(({ status }) => status === url.searchParams.get("status")) };
});
const store = query("store", integer);
const [id, body] = [
  parameter("path", "id"),
  object({ store: integer, amount: integer, status: string, parent: integer }),
];
const paths = {
  "/stores": { get: operation() },
  "/orders": { get: operation({ parameters: [store, query("status")] }), post: operation({ body }) },
  "/orders/{id}": { get: operation({ parameters: [id, store] }), put: operation({ parameters: [id], body }) },
  "/payroll": { get: operation() },
};
const document = openApi(upstream.origin, paths);
const [, SALES] = /^```js\n([\s\S]*?)^```/m.exec(readFileSync(join(ROOT, "docs/saved-scripts.md"), "utf8"));

const CASES = {
  log: "console.log(order); return 1;",
  throws: "throw new Error(order.cost);",
  mistake: "return JSON.parse(order.cost);",
  refused: 'return api.get("/orders/" + order.cost);',
  caught: 'await api.get("/orders/" + order.cost).catch(() => {}); return 1;',
  invalid: 'return api.get("/orders", { query: { [order.cost]: 1 } });',
  misspelt: "return order.costs ?? 1;",
  tenant: 'return api.get("/orders", { tenant: order.cost });',
  unawaited: 'api.get("/orders/" + order.cost); return 1;',
  undeclared: 'return api.get("/pay" + "roll");',
  write: 'return api.post("/ord" + "ers", { body: { store: 1 } });',
  tenants: "return api.tenants();",
};
const files = {
  "api.json": document,
  "sales.js": `\uFEFF${SALES.replaceAll("\n", "\r\n")}`,
  "cases.js": `const order = await api.get("/orders/1");\n${Object.entries(CASES)
    .map(([name, code]) => `if (input.name === "${name}") { ${code} }`)
    .join("\n")}`,
  "book.js": `const made = await api.post("/orders", { body: { store: 1, amount: 1 } });
    await api.put("/orders/1", { merge: true, tenant: 1, body: { parent: made.id, status: input.status } });
    return "booked";`,
};
const status = { type: "string", enum: ["open", "paid"], default: "paid" };
const savedScripts = {
  sales: { file: "sales.js", description: "Sales", inputs: { status }, operations: { shop: ["GET /orders"] } },
  cases: { file: "cases.js", description: "Cases", inputs: { name: string }, operations: { shop: ["/orders*"] } },
  book: {
    file: "book.js",
    description: "Book",
    inputs: { status: string },
    operations: { shop: ["/orders*"] },
    effects: ["read", "write"],
  },
};
const names = Object.keys(savedScripts);
const gateway = await serve({
  files,
  config: {
    tenants: {
      store: { in: ["query.store", "body.store"], list: [{ service: "shop", operation: "/stores", rows: "@" }] },
    },
    services: {
      shop: { spec: "api.json", tenancy: "store", operations: { "/stores": { tenantIn: false } } },
      other: { spec: "api.json" },
    },
    savedScripts,
    roles: { clerk: { tools: names }, opener: { tools: ["sales"], arguments: { status: ["open"] } } },
    servers: { default: {}, narrow: { narrowTools: names }, reading: { narrowTools: names, readOnly: true } },
  },
});
const clientOf = async (server, grant) => connect(gateway.url(server), await gateway.token({ tenant: "1", ...grant }));
const clerk = await clientOf("narrow", { roles: ["clerk"] });
const owner = await ownerBrowser(gateway);
const typeOf = ({ outcome, error }) => error?.type ?? outcome;
const toolsOf = async (client) => (await client.tools()).map(({ name }) => name);

describe("a saved script", () => {
  test("is a tool with typed inputs, for a role that has nothing else", async () => {
    expect(await toolsOf(clerk)).toEqual(expect.arrayContaining([...names, "commit", "drafts"]));
    expect((await clerk.call("sales", { status: "open" })).data.total).toBe(300);
    const { data } = await clerk.call("sales", { status: null });
    expect(await (await fetch(data.file.url)).text()).toBe("id,amount\r\n2,400\r\n");
    for (const args of [{ status: "lost" }, { code: "return 1" }])
      expect(typeOf(await clerk.call("sales", args))).toBe("schema_validation");
  });

  test("gives its role no generic tool and no script of its own", async () => {
    const client = await clientOf("default", { roles: ["clerk"] });
    expect(typeOf(await client.call("sales"))).toBe("ok");
    expect(typeOf(await client.call("api_get", { service: "shop", path: "/orders" }))).toBe("forbidden");
    expect(typeOf(await client.call("run", { code: "return 1" }))).toBe("forbidden");
  });

  test("is held to a role's arguments and tools, the scopes and readOnly", async () => {
    const opener = await clientOf("narrow", { roles: ["opener"] });
    const results = [
      opener.call("sales", { status: "open" }),
      opener.call("sales"),
      opener.call("cases", { name: "log" }),
    ];
    expect((await Promise.all(results)).map(typeOf)).toEqual(["ok", "forbidden", "forbidden"]);
    for (const client of [
      await clientOf("reading", { roles: ["clerk"] }),
      await clientOf("narrow", { roles: ["clerk"], scopes: ["mcp:read"] }),
    ]) {
      expect((await toolsOf(client)).filter((name) => names.includes(name))).toEqual(["sales", "cases"]);
      expect(typeOf(await client.call("book", { status: "paid" }))).toBe("forbidden");
    }
    expect((await clerk.call("cases", { name: "tenants" })).data).toMatchObject([{ id: 1 }]);
  });

  test.each([
    ["log", "ok", 0],
    ["throws", "script_error", 0],
    ["mistake", "script_error", 0],
    ["refused", "upstream_rejected", 0],
    ["caught", "ok", 1],
    ["invalid", "schema_validation", 0],
    ["misspelt", "ok", 1],
    ["tenant", "tenant_mismatch", 0],
    ["unawaited", "partial", 1],
    ["undeclared", "forbidden", 0],
    ["write", "forbidden", 0],
  ])("shows nothing of what it read in the case %s, which is %s", async (name, type, warnings) => {
    const result = await clerk.call("cases", { name });
    expect([typeOf(result), result.warnings?.length ?? 0]).toEqual([type, warnings]);
    expect(result.text).not.toMatch(/CONFID|cost/);
    expect(upstream.requests.filter(({ method, url }) => method !== "GET" || url.pathname === "/payroll")).toEqual([]);
  });

  test.each([
    ["paid", "ok"],
    ["refuse", "upstream_rejected"],
  ])("makes a plan that its caller lists and commits, without seeing a reply (%s)", async (status, type) => {
    const plan = await clerk.call("book", { status });
    const { id, url } = plan.error.approval;
    expect([plan.data, (await clerk.call("drafts")).data[0].id]).toEqual(["booked", id]);
    await decide(owner, plan);
    const result = await clerk.call("commit", { id, select: "@" });
    expect(typeOf(result)).toBe(type);
    expect(result.text.replaceAll(id, "")).not.toMatch(/CONFID|4242/);
    expect((await owner.open(url)).html).not.toContain(SECRET);
    expect(JSON.parse(upstream.requests.at(-1).text)).toEqual({ store: 1, amount: 200, status, parent: 4242 });
  });
});

test.each([
  ["\uFEFFconst a = 1;\r\nreturn a +;\r\n", {}, /s\.js:2: Unexpected token/],
  ['import x from "y";', {}, /s\.js:1: /],
  ['\nreturn api.all("/order");', {}, /s\.js:2: GET \/order is no operation. The nearest is GET \/orders/],
  ['return api.get("/payroll");', {}, /s\.js:1: the script may not call GET \/payroll/],
  ['await api.post("/orders");', { operations: { shop: ["/orders"] } }, /`write` among its `effects`/],
  ['return api.get("/orders", { service: "hr" });', {}, /may not use the service hr/],
  ["\n\nreturn input.stauts;", {}, /s\.js:3: .*Did you mean input.status/],
  ["const { month } = input;", {}, /reads input.month/],
  ["return 1;", { inputs: { a: { type: "integer", default: "many" } } }, /default does not fit.*input.a/],
  ["return 1;", { inputs: { a: { type: "strng" } } }, /strng/],
  ["return 1;", { inputs: { cursor: string } }, /monban uses this name/],
  ["return 1;", { operations: { shop: ["POST /orders"] } }, /add `write` to `effects`/],
  ["return 1;", { operations: { shp: ["*"] } }, /Did you mean "shop"/],
  ["return 1;", { file: "lost.js" }, /lost.js cannot be read/],
  ["return [1].map((input) => input.other);", {}, /^$/],
  ["return api.get(`/order/$" + "{input.status}`);", {}, /^warning: .*s\.js:1: GET \/order\/\{…\} is no operation/],
])("the build judges %j with %j", async (code, settings, verdict) => {
  const config = {
    services: { shop: { spec: "api.json" } },
    savedScripts: { s: { ...savedScripts.sales, file: "s.js", ...settings } },
  };
  const { configFile } = project({ "monban.yaml": config, "api.json": document, "s.js": code });
  const said = await compile(configFile).then(
    ({ warnings }) => warnings.map((warning) => `warning: ${warning}`).join(),
    (error) => error.message,
  );
  expect(said).toMatch(verdict);
});

describe("monban run", () => {
  test("runs a saved script's file locally, and saves its CSV beside an older one", async () => {
    const config = {
      services: { shop: { spec: "api.json" }, other: { spec: "api.json" } },
      savedScripts: { sales: savedScripts.sales },
    };
    const { monban, folder } = project({ ...files, "monban.yaml": config, "reports/sales.csv": "older" });
    const { code, stdout, stderr } = await monban(["run", "sales.js", "--input", "status=open", "--save", "reports"]);
    expect([code, stdout], stderr).toEqual([0, expect.stringContaining('{"outcome":"ok","data":{"total":300,')]);
    const saved = readdirSync(join(folder, "reports")).map((name) =>
      readFileSync(join(folder, "reports", name), "utf8"),
    );
    expect(saved.sort()).toEqual(["older", "\uFEFFid,amount\r\n0,100\r\n1,200\r\n"]);
  });

  test("calls a saved script by name at --url, and fails where a call did", async () => {
    const MONBAN_TOKEN = await gateway.token({ roles: ["clerk"], tenant: "1" });
    const args = ["run", "cases", "-i", "name=caught", "--url", gateway.origin, "--server", "narrow"];
    const { code, stdout } = await project().monban(args, { MONBAN_TOKEN });
    expect([code, JSON.parse(stdout).data]).toEqual([3, 1]);
  });

  test("fails on a misspelt field, and still prints the result", async () => {
    const MONBAN_TOKEN = await gateway.token({ user: "monthly", tenant: "1" });
    const code = `return (await api.all("/orders", { service: "shop", query: { status: "open" } })).filter((row) => row.amout > 0).length;`;
    const result = await project({ "a.js": code }).monban(["run", "a.js", "--url", gateway.origin], { MONBAN_TOKEN });
    expect([result.code, JSON.parse(result.stdout).data, result.stderr], result.stdout).toEqual([
      3,
      0,
      expect.stringContaining("amout"),
    ]);
  });

  test("follows next, with progress, and fails on a partial result", async () => {
    const answers = [
      {
        outcome: "partial",
        warnings: ["The script is still running, after 7 requests. Call again."],
        next: { cursor: "c" },
      },
      { outcome: "partial", data: 5 },
    ];
    upstream.answer = ({ text }) => {
      const { id, method } = JSON.parse(text);
      const result =
        method === "tools/list"
          ? { tools: [{ name: "x_run", title: "Run a script" }] }
          : { content: [{ type: "text", text: JSON.stringify(answers.shift()) }] };
      return { body: { jsonrpc: "2.0", id, result } };
    };
    const { monban } = project({ "a.js": "return input.n;" });
    const { code, stdout, stderr } = await monban(["run", "a.js", "-i", "n=1=2", "--url", upstream.origin], {
      MONBAN_TOKEN: "t",
    });
    expect([code, JSON.parse(stdout).data, stderr]).toEqual([3, 5, expect.stringContaining("after 7 requests\n")]);
    expect(upstream.requests.slice(1).map(({ text }) => JSON.parse(text).params)).toMatchObject([
      { name: "x_run", arguments: { code: "return input.n;", input: { n: "1=2" } } },
      { name: "x_run", arguments: { cursor: "c" } },
    ]);
  });
});
