import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scriptBindingWarnings } from "../../src/cli/script-binding.ts";
import { compile } from "../../src/compile/compile.ts";
import { SCRIPT_EXAMPLES } from "../../src/discovery/skill/scripts.ts";
import { integer, list, object, operation, parameter, query, string } from "../support/document.ts";
import { eventually } from "../support/eventually.ts";
import { ADMIN_KEY, openApi, ROOT } from "../support/project.ts";
import { project, serve, upstreamServer } from "../support/suite.ts";

const STORES = [
  { id: 1, name: "North" },
  { id: 2, name: "South" },
];
const CUSTOMERS = ["Aoki", "Baba"].map((name, id) => ({ id, name }));
const ordersOf = (store) =>
  Array.from({ length: 25 * store }, (_, id) => ({
    id,
    customer_id: id % 2,
    amount: store * 100 + id,
    status: id < 2 ? "open" : "paid",
    cost: 1,
  }));
const sum = (orders) => orders.reduce((total, { amount }) => total + amount, 0);

function shop({ url }) {
  if (url.pathname === "/stores") return { body: STORES };
  if (url.pathname === "/customers") return { body: CUSTOMERS };
  if (url.pathname === "/colours") return { body: ["red"] };
  if (url.pathname !== "/orders") return { body: { id: 1 } };
  const { store, status, offset = 0, limit = 5 } = Object.fromEntries(url.searchParams);
  const orders = ordersOf(Number(store)).filter((order) => order.status === (status ?? order.status));
  return { body: { orders: orders.slice(Number(offset), Number(offset) + Number(limit)), total: orders.length } };
}

const upstream = await upstreamServer(shop);
const store = query("store", integer, { required: true });
const order = object({ id: integer, customer_id: integer, amount: integer, status: string, note: string });
const paging = [query("offset", integer), query("limit", { ...integer, default: 5, maximum: 10 })];
const document = openApi(upstream.origin, {
  "/stores": { get: operation() },
  "/customers": { get: operation({ parameters: [store] }) },
  "/orders": {
    get: operation({
      parameters: [store, query("status", { type: ["string", "null"] }), query("customer_id", integer), ...paging],
      reply: object({ orders: list(order), total: integer }),
    }),
    post: operation({ parameters: [store], body: order }),
  },
  "/orders/{id}": { get: operation({ parameters: [store, parameter("path", "id", integer)] }) },
  "/colours": { get: operation() },
  "/slow": { get: operation({ parameters: [store, query("n", integer)] }) },
  "/reports": { post: operation({ parameters: [store], body: object({ year: integer }) }) },
});
const operations = {
  "/stores": { tenantIn: false },
  "GET /orders": { drop: ["orders.cost"] },
  "/slow": { pace: { quotas: { slow: "2/s" } } },
  "POST /reports": { effect: "read" },
};
const config = {
  tenants: { shop: { in: ["query.store"], list: [{ service: "shop", operation: "/stores", rows: "@" }] } },
  services: { shop: { spec: "shop.json", tenancy: "shop", writes: "allow", retries: 0, operations } },
  roles: {
    scripter: { services: ["shop"], operations: ["GET /orders"], tools: ["run", "api_get"] },
    looker: { services: ["shop"], operations: ["GET /customers"], tools: ["api_get"] },
  },
  servers: { default: {}, plain: { scripts: false } },
};

// A call waits 45 s for its script. Here it waits until the script has asked for /orders/45.
const prelude = `{
  const { setTimeout: realTimeout, fetch: realFetch } = globalThis;
  let expired = false;
  globalThis.fetch = (input, init) => {
    if (String(input.url ?? input).includes("/orders/45?")) expired = true;
    return realFetch(input, init);
  };
  globalThis.setTimeout = (callback, ms) => {
    if (!(ms > 40000 && ms <= 45000)) return realTimeout(callback, ms);
    return setInterval(() => expired && callback((expired = false)), 20);
  };
}`;
const gateway = await serve({ config, files: { "shop.json": document }, prelude });
const agent = await gateway.client();
await agent.call("set_current_tenant", { tenant_id: 1 });

const run = (code, client = agent) => client.call("run", { code });
const asked = () => upstream.requests.filter(({ url }) => url.pathname !== "/stores");

/** Starts a script that is held in its first request until `release`, and returns its `next`. */
async function startHeld(rest, client = agent) {
  const held = Promise.withResolvers();
  upstream.answer = async (request) => {
    if (request.url.pathname === "/orders/45") await held.promise;
    return shop(request);
  };
  const { outcome, next } = await run(`await api.get("/orders/45"); ${rest}`, client);
  expect(outcome).toBe("partial");
  return { next, release: held.resolve };
}

test("the skill's examples give the right answers", async () => {
  const totalOf = (customer) => sum(ordersOf(1).filter(({ customer_id }) => customer_id === customer));
  expect(await run(SCRIPT_EXAMPLES.join)).toMatchObject({
    outcome: "ok",
    data: CUSTOMERS.map(({ id, name }) => ({ name, total: totalOf(id) })),
    tenant: { id: 1 },
  });
  const across = await run(SCRIPT_EXAMPLES.tenants);
  expect([across.data, across.tenant, across.warnings]).toEqual([
    STORES.map(({ id, name }) => ({ tenant: name, total: sum(ordersOf(id)) })),
    undefined,
    undefined,
  ]);
  const { url } = (await run(SCRIPT_EXAMPLES.csv)).data;
  expect(await (await fetch(url)).text()).toBe("id,amount\r\n0,100\r\n1,101\r\n");

  const { resources } = await agent.mcp.listResources();
  const { contents } = await agent.mcp.readResource(resources.find(({ uri }) => uri.endsWith("SKILL.md")));
  for (const example of Object.values(SCRIPT_EXAMPLES)) expect(contents[0].text).toContain(example);
});

test("the manual's scripts run", async () => {
  const manual = readFileSync(join(ROOT, "docs/scripts.md"), "utf8");
  const results = [];
  for (const [, code] of manual.matchAll(/^```js\n([\s\S]*?)^```/gm)) results.push(await run(code));
  expect(results.map(({ outcome }) => outcome)).toEqual(["ok", "ok", "ok"]);
  expect(manual).toContain(`"data":${JSON.stringify(results[0].data)}`);
});

test("a CSV file keeps text as text, and every column and digit", async () => {
  const rows = `[{ a: "=1+1", b: -5 }, { a: 'x,"y"\\nz', c: 2n ** 60n }, { a: "＠x", b: null, c: [1] }, { a: "-1.50", b: "-1+1" }]`;
  const response = await fetch((await run(`return csv("../売上", ${rows});`)).data.url);
  expect(Buffer.from(await response.arrayBuffer()).toString()).toBe(
    `\uFEFFa,b,c\r\n'=1+1,-5,\r\n"x,""y""\nz",,1152921504606846976\r\n'＠x,,[1]\r\n-1.50,'-1+1,\r\n`,
  );
  expect(decodeURIComponent(response.headers.get("content-disposition"))).toContain(".._売上.csv");
});

test.each([
  ["to its end", "offset += 10", (body) => body, "ok"],
  ["to its end, with no total", "offset += 10", ({ orders }) => ({ orders }), "ok"],
  ["past a page", "offset += 20", (body) => body, "partial"],
  ["while it changes", "offset += 10", (body) => ({ ...body, total: body.total + asked().length - 1 }), "partial"],
  [
    "while its rows move",
    "offset += 10",
    ({ orders }) => ({ orders: asked().length > 3 ? orders.toReversed() : orders }),
    "partial",
  ],
])("a list that is paged by hand %s is judged like any other", async (_, step, change, outcome) => {
  upstream.answer = (request) => ({
    body: request.url.pathname === "/orders" ? change(shop(request).body) : shop(request).body,
  });
  const result = await run(
    `for (let offset = 0; offset < 25; ${step}) await api.get("/orders", { query: { offset, limit: 10 } }); return 1;`,
  );
  expect([result.outcome, result.warnings === undefined]).toEqual([outcome, outcome === "ok"]);
});

test.each([
  ["[0, 10, 20]", "ok"],
  ["[0, 20]", "partial"],
])("the pages %s, asked for side by side, are %s", async (offsets, outcome) => {
  const result = await run(
    `await Promise.all(${offsets}.map((offset) => api.get("/orders", { query: { offset, limit: 10 } }))); return 1;`,
  );
  expect([result.outcome, result.warnings === undefined]).toEqual([outcome, outcome === "ok"]);
});

test.each([
  ["await add({ amount: 11, note: String(100 * 1.1) });", "not rounded"],
  ["const made = await add({ amount: 12 }); if (made.errors) return;", "read `errors` of a write's reply"],
  ["for (const amount of [13, 14]) { await api.all('/orders'); await add({ amount }); }", "gets the old data"],
  [
    `await api.all('/orders');
    const { id, note } = await add({ amount: 15 });
    await api.all('/orders', { query: { status: 'open' } });
    await api.all('/orders', { tenant: 2 });
    return (await add({ note })).status;`,
    undefined,
  ],
])("the plan of %s warns of %s", async (code, warning) => {
  const { error, warnings = [] } = await run(
    `const add = (body) => api.post("/orders", { tenant: 1, body });\n${code}`,
  );
  expect([error.type, warnings]).toEqual(["commit_required", warning ? [expect.stringContaining(warning)] : []]);
});

test("a list that no tenant confines is not labelled with one", async () => {
  expect(await run(`return api.all("/colours");`)).toSatisfy(({ data, tenant }) => data.length === 1 && !tenant);
});

test("a script waits for its service's pacing", async () => {
  const [start, times] = [Date.now(), []];
  upstream.answer = (request) => {
    if (request.url.pathname === "/slow") times.push(Date.now());
    return shop(request);
  };
  const { outcome, warnings } = await run(
    `await Promise.all([1, 2, 3].map((n) => api.get("/slow", { query: { n } }))); return 1;`,
  );
  expect([outcome, warnings, times.length]).toEqual(["ok", undefined, 3]);
  expect(times[2] - start).toBeGreaterThan(950);
});

test("a connection that may only read can download its CSV file", async () => {
  const { data } = await run(`return csv("a", [[1]]);`, await gateway.client({ scopes: ["mcp:read"] }));
  expect(await (await fetch(data.url)).text()).toBe("1\r\n");
});

test.each([
  ["api.get('/orders', { query: { store: 2 } })", "tenant_mismatch"],
  ["api.all('/orders', { tenant: 3 })", "tenant_mismatch"],
  ["api.get('/stores', { tenant: 2 })", "tenant_mismatch"],
  ["api.all('/orders', { query: { customer_id: null } })", "schema_validation"],
  ["api.all('/orders', { query: { customer_id: '' } })", "schema_validation"],
  ["api.all('/orders', { query: { status: null } })", "schema_validation"],
  ["api.post('/orders', { body: { amount: 1 } })", "tenant_mismatch"],
  ["api.post('/orders', { tenant: 1, body: { amount: 'x' } })", "schema_validation"],
  ["api.all('/orders', { tenant: 1, method: 'POST', body: { amount: 1 } })", "script_error"],
])("%s is %s, and sends nothing", async (call, type) => {
  expect([(await run(`\nreturn ${call};`)).error, asked()]).toMatchObject([{ type, line: 2 }, []]);
});

test("a write is never sent, and a POST that reads is", async () => {
  await run("await api.post('/orders', { tenant: 1, body: { amount: 1 } });");
  expect(asked()).toEqual([]);
  expect((await run("return api.post('/reports', { body: { year: 2026 } });")).data).toEqual({ id: 1 });
});

test("logs come with the result, unless the return value leaves no room", async () => {
  expect(await run("console.log('at', 1); throw 2;")).toMatchObject({ isError: true, logs: ["at 1"] });
  const { outcome, logs, text } = await run("console.log('x'.repeat(3000)); return 'y'.repeat(59000);");
  expect([outcome, logs, text.length <= 60_000]).toEqual(["ok", undefined, true]);
});

test("rows lack the fields that configuration drops", async () => {
  const { data } = await run("return Object.keys((await api.all('/orders'))[0]);");
  expect(data).toEqual(["id", "customer_id", "amount", "status"]);
});

test("only roles that allow the tool count in a script, and a server can go without it", async () => {
  const both = await gateway.client({ user: "both", roles: ["scripter", "looker"], tenant: "1" });
  expect((await run("return (await api.all('/orders')).length;", both)).data).toBe(25);
  expect((await both.call("api_get", { path: "/customers" })).outcome).toBe("ok");
  expect((await run("return api.get('/customers');", both)).error.type).toBe("forbidden");

  const looker = await gateway.client({ user: "looker", roles: ["looker"], tenant: "1" });
  const plain = await gateway.client({ user: "plain", server: "plain", tenant: "1" });
  for (const client of [looker, plain]) {
    expect((await client.tools()).map(({ name }) => name)).not.toContain("run");
    expect((await run("return 1;", client)).isError).toBe(true);
  }
  expect((await plain.call("api_get", { path: "/orders" })).text).not.toMatch(/\brun\b/);
});

test("a switch, a partial list and a select that cannot do the job point to the tool", async () => {
  const results = [
    await agent.call("set_current_tenant", { tenant_id: 1 }),
    await agent.call("api_get", { path: "/orders" }),
    await agent.call("api_get", { path: "/customers", select: "no_such_function(@)" }),
  ];
  for (const { text } of results) expect(text).toMatch(/\brun\b/);
});

test("an unfinished list makes the result partial, even when only rows of its last page are left", async () => {
  for (const id of [0, 24]) {
    const result = await run(`for await (const order of api.rows("/orders")) if (order.id === ${id}) return order.id;`);
    expect(result).toMatchObject({ outcome: "partial", data: id, warnings: [expect.stringContaining("GET /orders")] });
  }
});

test("a list that is cut short throws, and catching that shows in the result", async () => {
  upstream.answer = (request) => (request.url.searchParams.get("offset") > 10 ? { status: 500 } : shop(request));
  expect(await run("try { return await api.all('/orders'); } catch (error) { return error.type; }")).toMatchObject({
    outcome: "partial",
    data: "upstream_failure",
    warnings: [expect.stringContaining("not read to its end"), expect.stringContaining("upstream_failure")],
  });
});

test("a script waits out a rate limit in the middle of a list", async () => {
  let refusals = 2;
  upstream.answer = (request) =>
    request.url.searchParams.get("offset") > 25 && refusals-- > 0
      ? { status: 429, headers: { "retry-after": "0" } }
      : shop(request);
  const { outcome, data, warnings } = await run(
    "return (await api.all('/orders', { tenant: 2 })).map(({ id }) => id);",
  );
  expect([outcome, data, warnings, refusals < 0]).toEqual(["ok", ordersOf(2).map(({ id }) => id), undefined, true]);
});

test("`next` waits for the same script, in its first tenant, while later scripts queue", async () => {
  const { next, release } = await startHeld("return (await api.all('/orders')).length;");
  await agent.call("set_current_tenant", { tenant_id: 2 });
  const queued = run("return (await api.all('/orders')).length;");
  expect((await (await gateway.client()).call("run", next)).error.type).toBe("conflict");
  expect(asked()).toHaveLength(1);
  release();
  expect((await queued).data).toBe(50);
  expect(await agent.call("run", { code: "return 'again';", ...next })).toMatchObject({ outcome: "ok", data: 25 });
  await agent.call("set_current_tenant", { tenant_id: 1 });
});

test("revoking a token stops its script, which cannot catch that", async () => {
  const client = await gateway.client({ user: "leaver", tenant: "1" });
  const { release } = await startHeld("for (;;) await api.get('/orders/1').catch(() => {});", client);
  const headers = { authorization: `Bearer ${ADMIN_KEY}` };
  const tokens = await (await fetch(`${gateway.origin}/admin/tokens`, { headers })).json();
  const { id } = (tokens.tokens ?? tokens).find(({ user }) => user === "leaver");
  expect((await fetch(`${gateway.origin}/admin/tokens/${id}`, { method: "DELETE", headers })).ok).toBe(true);
  release();
  expect([(await run("return 1;")).data, asked().length]).toEqual([1, 1]);
});

test("a script may make 1,000 requests, and no invocation makes more than 50", async () => {
  const logStart = gateway.output().length;
  const code = "await Promise.allSettled(Array.from({ length: 1010 }, () => api.get('/orders/1')));";
  expect((await run(code)).error).toMatchObject({ type: "too_large", message: expect.stringContaining("1000") });
  expect(asked().length).toBeGreaterThan(995);
  expect(asked().length).toBeLessThanOrEqual(1000);
  await eventually(() => {
    const lines = gateway.output().slice(logStart).split("\n");
    const batches = lines.filter((line) => line.includes("script_batch")).map((line) => JSON.parse(line).upstream);
    expect(batches.flat().filter(({ route }) => route === "GET /orders/{id}")).toHaveLength(asked().length);
    expect(Math.max(...batches.map(({ length }) => length))).toBeLessThan(50);
    // Each batch is one call to another object, of which the script's own invocation may make 1,000.
    expect(batches.length).toBeLessThan(100);
  });
});

test("a script that was lost fails its `next`, and does not start again", async () => {
  const { next, release } = await startHeld("return 1;");
  await gateway.restart();
  release();
  expect((await agent.call("run", next)).error).toMatchObject({
    type: "conflict",
    message: expect.stringContaining("lost"),
  });
  expect(asked()).toHaveLength(1);
});

test("a user's own tool named run keeps its name", async () => {
  const narrowTools = { run: { service: "shop", operation: "GET /stores", description: "Stores.", output: "@" } };
  const { configFile } = project({ "shop.json": document, "monban.yaml": { ...config, narrowTools } });
  const { manifest, warnings } = await compile(configFile);
  expect(manifest.servers.default).toMatchObject({ scripts: false, narrowTools: { run: "run" } });
  expect(warnings).toContainEqual(expect.stringContaining("/mcp has a tool of yours named run"));
});

test("a wrangler.toml without the binding is told the lines that this checkout has", async () => {
  const current = readFileSync(join(ROOT, "wrangler.toml"), "utf8");
  const added = current.match(/ {2}\{ name = "SCRIPTS".*\n|\[\[migrations\]\]\ntag = "v2"\n.*\n/g);
  const older = added.reduce((text, lines) => text.replace(lines, ""), current);
  const user = project({ "shop.json": document, "monban.yaml": config, "wrangler.toml": older });
  const compiled = await compile(user.configFile);
  expect(added).toHaveLength(2);
  for (const lines of added) expect(scriptBindingWarnings(compiled)[0]).toContain(lines);
  user.write({ "wrangler.toml": current });
  expect(scriptBindingWarnings(compiled)).toEqual([]);
});
