import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { compile } from "../../src/compile/compile.ts";
import { integer, list, object, operation, parameter, query, string } from "../support/document.ts";
import { openApi } from "../support/project.ts";
import { serve, upstreamServer } from "../support/suite.ts";

const KEY = "sk+live/AbCd1234efgh==";
const boolean = { type: "boolean" };
const date = { type: "string", format: "date" };
const id = parameter("path", "id", integer);
const upstream = await upstreamServer();

const options = object({ notify: boolean, force: { ...boolean, nullable: true }, memo: string, currency: string });
const filters = [
  query("ids", list(integer)),
  query("before", date),
  query("filter", object({ tags: list(string) })),
  query("where", { type: "object" }, { style: "deepObject" }),
];
const created = { description: "Made", headers: { "X-Job": {}, "Set-Cookie": {}, "X-Auth-Token": {} } };
const shop = {
  "/orders": {
    get: operation({ parameters: filters }),
    post: operation({
      body: object({ options, due: date, memo: string, note: { ...string, nullable: true } }),
      responses: { 201: created },
    }),
    delete: operation({ operationId: "deleteOrders", parameters: filters }),
  },
  "/orders/{id}": {
    delete: operation({ parameters: [id, query("before", date)] }),
    patch: operation({ body: object({ due: date, memo: string }), bodyType: "application/merge-patch+json" }),
    put: operation({
      body: object({ tags: list(string), memo: string }),
      bodyType: "application/x-www-form-urlencoded",
    }),
  },
  "/orders/bulk_cancel": { post: operation({ body: object({ before: date }) }) },
  "/orders/close": { post: operation({ body: object({ project_id: integer, due: date }) }) },
  "/loose": { post: operation({ body: { ...object({ is_admin: boolean }), additionalProperties: true } }) },
  "/files/{path}": {
    get: operation({
      operationId: "getFile",
      parameters: [parameter("path", "path", string, { "x-multi-segment": true })],
    }),
  },
  "/files/{path}/secrets": { get: operation() },
  "/branches/{name}": { get: operation() },
  "/export": { get: operation() },
  "/jobs": { get: operation({ responses: { 200: created } }) },
  "/private": { get: operation() },
};
const books = {
  "/deals": {
    get: operation({ parameters: [query("company_id", integer)] }),
    post: operation({ body: object({ company_id: integer, lines: list(object({ company_id: integer })) }) }),
  },
  "/search": { get: operation() },
  "/companies/{company_id}/taxes": { get: operation() },
};
const company = { in: ["query.company_id", "body.company_id"], reply: "[company_id, r.item[].company_id]" };
const rules = {
  "body.options.notify": { pin: false },
  "body.options.force": { hidden: true },
  "body.options.currency": { default: "JPY" },
};
const gateway = await serve({
  config: {
    credentials: { key: { type: "apiKey", in: "query", name: "key", key: { env: "KEY" } } },
    tenants: {
      company,
      strict: {
        in: [...company.in, "body.lines.company_id"],
        unguarded: "refuse",
        tools: { list: "list", current: "current", set: "set" },
      },
    },
    services: {
      shop: {
        spec: "shop.json",
        credential: "key",
        writes: "allow",
        retries: 0,
        exclude: ["/files/{path}/secrets"],
        operations: {
          "POST /orders": { parameters: rules },
          "/loose": { parameters: { "body.is_admin": { hidden: true } } },
          "/jobs": { cache: "1m" },
          "/private": { drop: ["**.cost"] },
        },
      },
      books: { spec: "books.json", tenancy: "company", writes: "allow" },
      strict: { spec: "books.json", tenancy: "strict", writes: "allow" },
    },
    servers: {
      default: { services: ["shop", "books", "strict"] },
      each: { services: ["shop"], tools: "operations" },
    },
  },
  files: { "shop.json": openApi(upstream.origin, shop), "books.json": openApi(upstream.origin, books) },
  secrets: { KEY },
});
const client = await gateway.client({ tenant: "1" });
const perOperation = await gateway.client({ server: "each" });

const call = (method, path, args = {}) => client.call(`api_${method}`, { service: "shop", path, ...args });
const sentBody = () => JSON.parse(upstream.requests[0].text);
const sentQuery = () => [...upstream.requests[0].url.searchParams.keys()].filter((name) => name !== "key");
const answer = (type, body, headers = {}, status = 200) => {
  upstream.answer = () => ({ status, headers: { "content-type": type, ...headers }, body });
};
function expectRefusal({ error }, path, code) {
  expect([error?.issues, upstream.requests]).toMatchObject([[{ path, code }], []]);
}

describe("the request is what was meant", () => {
  test.each([
    [{ memo: "keep" }, { memo: "keep", notify: false, currency: "JPY" }],
    [{ currency: "USD" }, { notify: false, currency: "USD" }],
    [
      { force: null, notify: null, currency: null },
      { notify: false, currency: "JPY" },
    ],
  ])("rules treat %j alike as an object and as JSON text", async (given, sent) => {
    for (const options of [given, JSON.stringify(given)]) await call("post", "/orders", { body: { options } });
    expect(upstream.requests.map(({ text }) => JSON.parse(text).options)).toEqual([sent, sent]);
  });

  test("a hidden field is refused inside JSON text", async () => {
    expectRefusal(
      await call("post", "/orders", { body: { options: '{"force":true}' } }),
      "body.options.force",
      "fixed",
    );
  });

  test.each(["Is_Admin", "isAdmin", "is-admin", "is_admin[]", "ｉｓ_admin"])(
    "a hidden field is refused as %s",
    async (name) => {
      expectRefusal(await call("post", "/loose", { body: { [name]: true } }), `body.${name}`, "fixed");
    },
  );

  test("null and empty text are left out only where the schema does not admit them", async () => {
    await call("post", "/orders", { body: { due: "", memo: "", note: null, options: null } });
    expect(sentBody()).toEqual({ memo: "", note: null, options: { notify: false, currency: "JPY" } });
  });

  test.each([
    ["get", "/orders", { ids: "", before: null, filter: null }],
    ["delete", "/orders/7", { before: "" }],
  ])("%s %s leaves out %j", async (method, path, query) => {
    const { outcome, warnings } = await call(method, path, { query });
    expect([outcome, warnings, sentQuery()]).toEqual(["ok", undefined, []]);
  });

  test.each([
    [{ ids: [] }, "query.ids"],
    [{ ids: "[]" }, "query.ids"],
    [{ ids: null }, "query.ids"],
    [{ before: "" }, "query.before"],
    [{ filter: {} }, "query.filter"],
    [{ filter: { tags: [] } }, "query.filter.tags"],
    [{ filter: { tags: null } }, "query.filter.tags"],
    [{ where: { type: "sale", status: null } }, "query.where.status"],
  ])("a DELETE of many does not lose the filter %j", async (query, place) => {
    expectRefusal(await call("delete", "/orders", { query }), place, "empty");
  });

  test("neither does a bulk action, or a per-operation tool", async () => {
    expectRefusal(await call("post", "/orders/bulk_cancel", { body: { before: null } }), "body.before", "empty");
    expectRefusal(await perOperation.call("delete_orders", { before: null }), "before", "empty");
  });

  test("an action on a collection keeps what chooses its records, and leaves out other blanks", async () => {
    expectRefusal(await call("post", "/orders/close", { body: { project_id: null } }), "body.project_id", "empty");
    await call("post", "/orders/close", { body: { project_id: 7, due: null } });
    expect(upstream.requests.map(({ text }) => text)).toEqual(['{"project_id":7}']);
  });

  test("null is left out of a URL also inside an object that admits it", async () => {
    await call("get", "/orders", { query: { where: { type: "sale", status: null } } });
    expect(sentQuery()).toEqual(["where[type]"]);
    const code = 'return api.get("/orders", { service: "shop", query: { where: { status: null } } })';
    expect((await client.call("run", { code })).error.issues).toMatchObject([{ path: "query.where.status" }]);
  });

  test("null in a merge patch is not left out, because it means to delete the field", async () => {
    const { error } = await call("patch", "/orders/7", { body: { due: null, memo: "m" } });
    expect([error.issues, upstream.requests]).toMatchObject([[{ path: "body.due" }], []]);
    expect(error.issues[0].expected).toContain("would delete");
  });

  test("an update in a form says that an empty list cleared nothing", async () => {
    const { warnings } = await call("put", "/orders/7", { body: { tags: [], memo: "m" } });
    expect([warnings, upstream.requests[0].text]).toEqual([[expect.stringContaining("body.tags")], "memo=m"]);
  });

  test("a read says that an empty list filtered nothing", async () => {
    expect((await call("get", "/orders", { query: { ids: [] } })).warnings).toEqual([
      expect.stringContaining("query.ids"),
    ]);
  });

  test("a path value keeps its slashes where the document says so", async () => {
    await call("get", "/files/docs/a%20b.md");
    await perOperation.call("get_file", { path: "docs/a b.md" });
    expect(upstream.requests.map(({ url }) => url.pathname)).toEqual(["/files/docs/a%20b.md", "/files/docs/a%20b.md"]);
  });

  test.each(["/files/a/secrets", "/files/a/b/secrets", "/files/a//b"])(
    "such a value does not reach %s",
    async (path) => {
      expect([(await call("get", path)).error.type, upstream.requests]).toEqual(["unknown_operation", []]);
    },
  );

  test("elsewhere the error says to write %2F", async () => {
    expect((await call("get", "/branches/fix/tax")).error.message).toContain("%2F");
  });
});

describe("the reply is whole", () => {
  test("Location and declared headers are shown, and credentials are not", async () => {
    const location = `/orders/9?key=${encodeURIComponent(KEY)}`;
    answer("text/plain", "", { location, "x-job": "4", "set-cookie": "s=1", "x-auth-token": "t", "x-other": "o" }, 201);
    const { source } = await call("post", "/orders", { body: {} });
    expect(source.headers).toEqual({ location: "/orders/9?key=[redacted]", "x-job": "4" });
  });

  test("a cached reply keeps its headers", async () => {
    answer("application/json", { id: 1 }, { "x-job": "5" });
    await call("get", "/jobs");
    expect([(await call("get", "/jobs")).source.headers, upstream.requests.length]).toEqual([{ "x-job": "5" }, 1]);
  });

  test("XML is read in its prolog's encoding, with mixed text in order", async () => {
    const xml = '<?xml version="1.0" encoding="ISO-8859-1"?>\n<p n="1">\n Café <b>not</b> open <i>today</i>. </p>';
    answer("application/xml", Buffer.from(xml, "latin1"));
    const { data, warnings } = await call("get", "/export");
    expect([data, warnings]).toEqual([
      { p: { b: "not", i: "today", "#text": "Café not open today.", "@n": "1" } },
      undefined,
    ]);
  });

  test("a dropped element stays out of its parent's text", async () => {
    answer("application/xml", "<p>for <cost>90</cost> yen</p>");
    expect((await call("get", "/private")).data).toEqual({ p: { "#text": "for  yen" } });
  });

  test.each(["length(r.item)", "r.item | length(@)", "r.item[].a"])(
    "%s warns of one XML row, and not of two",
    async (select) => {
      const item = "<item><a>1</a><b>2</b><c>3</c></item>";
      answer("application/xml", `<r>${item}</r>`);
      expect((await call("get", "/export", { select })).warnings.join()).toContain("single item element");
      answer("application/xml", `<r>${item}${item}</r>`);
      expect((await call("get", "/export", { select })).warnings).toBeUndefined();
    },
  );

  test.each([
    ["text/html", Buffer.from("<html>Invoice</html>"), 'filename="a;b.html"', "a;b.html"],
    ["text/csv; charset=shift_jis", Buffer.from("8be08a7a0d0a", "hex"), "filename*=UTF-8''%E5%B8%B3.csv", "帳.csv"],
    ["application/json", Buffer.from('{ "a": 1.0 }'), "filename=\"a.txt\"; filename*=UTF-8''b.json", "b.json"],
  ])("an attachment of %s is offered with its exact bytes", async (type, bytes, names, name) => {
    answer(type, bytes, { "content-disposition": `attachment; ${names}` });
    const { data, source, warnings } = await call("get", "/export");
    const file = source.file ?? data.file;
    expect([file.name, warnings]).toEqual([name, undefined]);
    expect(Buffer.from(await (await fetch(file.url)).arrayBuffer())).toEqual(bytes);
  });

  test("an attachment is not offered where it holds a dropped field", async () => {
    answer("application/json", { a: 1, cost: 2 }, { "content-disposition": "attachment" });
    const { data, source } = await call("get", "/private");
    expect([data, source.file]).toEqual([{ a: 1 }, undefined]);
  });

  test("tools that call an upstream declare their result size", async () => {
    const tool = (await client.tools()).find(({ name }) => name === "api_get");
    expect(tool._meta).toEqual({ "anthropic/maxResultSizeChars": 60_000 });
  });
});

describe("tenants", () => {
  const books = (method, path, args = {}) => call(method, path, { service: "books", ...args });

  test("only a request that was checked is labelled", async () => {
    expect([(await books("get", "/deals")).tenant, (await books("get", "/search")).tenant]).toEqual([
      { id: "1" },
      undefined,
    ]);
  });

  test("a script is labelled only if each of its reads was checked", async () => {
    const tenantOf = async (...paths) => {
      const code = `for (const path of ${JSON.stringify(paths)}) await api.get(path, { service: "books" }); return 1`;
      return (await client.call("run", { code })).tenant;
    };
    expect([await tenantOf("/deals"), await tenantOf("/deals", "/search")]).toEqual([{ id: "1" }, undefined]);
  });

  test("the build names what nothing guards", async () => {
    const { warnings } = await compile(join(gateway.project.folder, "monban.yaml"));
    expect(warnings.filter((warning) => warning.includes("tenant"))).toEqual([
      expect.stringMatching(/^books: body.lines.company_id .* POST \/deals\./),
      expect.stringMatching(/^books: path.company_id /),
      expect.stringMatching(/^books: .*: GET \/search, GET \/companies\/\{company_id\}\/taxes\./),
      expect.stringMatching(/^strict: path.company_id /),
    ]);
  });

  test("unguarded: refuse sends none of those", async () => {
    const { error } = await call("get", "/search", { service: "strict" });
    expect([error.type, upstream.requests]).toEqual(["forbidden", []]);
  });

  test("the id is filled in over null, and inside JSON text", async () => {
    await call("post", "/deals", { service: "strict", body: { company_id: null, lines: "[{}]" } });
    expect(sentBody()).toEqual({ company_id: 1, lines: [{ company_id: 1 }] });
  });

  test("another tenant's id is refused in camel case too", async () => {
    const { error } = await call("post", "/deals", { service: "strict", body: { company_id: 1, companyId: 2 } });
    expect(error.type).toBe("tenant_mismatch");
  });

  const record = (owner) => ({ company_id: owner, memo: "MEMO" });
  test.each([
    [
      "one XML row",
      "application/xml",
      200,
      (owner) => `<r><item><company_id>${owner}</company_id><m>MEMO</m></item></r>`,
      "tenant_mismatch",
    ],
    ["an error", "application/json", 409, record, "upstream_rejected"],
    [
      "an error that nests it",
      "application/json",
      422,
      (owner) => ({ errors: [{ existing: record(owner) }] }),
      "upstream_rejected",
    ],
  ])("another tenant's record is withheld from %s", async (_, type, status, bodyOf, errorType) => {
    answer(type, bodyOf(2), {}, status);
    const { text, error } = await books("get", "/deals");
    expect([text.includes("MEMO"), error.type]).toEqual([false, errorType]);
    answer(type, bodyOf(1), {}, status);
    expect((await books("get", "/deals")).text).toContain("MEMO");
  });
});

test.each([
  KEY,
  encodeURIComponent(KEY).replace("%2F", "/"),
  encodeURIComponent(encodeURIComponent(KEY)).toLowerCase().replace("abcd", "AbCd"),
  KEY.replace("/", "\\/").replaceAll("=", "\\u003d"),
  KEY.replace("A", "\\u0041"),
  KEY.replace("+", "&#43;").replace("/", "&#x2F;"),
  KEY.replace("+", " "),
  KEY.replaceAll("=", ""),
  Buffer.from(KEY).toString("hex"),
  Buffer.from(KEY).toString("hex").toUpperCase(),
  ...["", "k", "k="].map((prefix) => Buffer.from(prefix + KEY).toString("base64url")),
])("a key echoed as %s is removed, with a warning", async (echo) => {
  answer("application/json", `{"echo":"${echo}"}`);
  const { data, warnings } = await call("get", "/export");
  expect([data.echo, warnings]).toEqual([
    expect.stringMatching(/^.{0,3}\[redacted\].?$/),
    [expect.stringContaining("[redacted]")],
  ]);
});
