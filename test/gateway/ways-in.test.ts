// Every way in, against every restriction. A new way in is one more row of WAYS_IN.
// Each caller starts with every right and prepares what a way needs, such as a draft. Then its restriction comes into force.
import { describe, expect, test } from "vitest";
import { connect } from "../support/client.ts";
import { integer, object, operation, parameter, query, string } from "../support/document.ts";
import { eventually } from "../support/eventually.ts";
import { startPlainServer } from "../support/mcp-servers.ts";
import { adminJson, auditRecords, decide, ownerBrowser } from "../support/people.ts";
import { openApi } from "../support/project.ts";
import { serve, untilEnd, upstreamServer } from "../support/suite.ts";

const SECRET = "CONFIDENTIAL";
const NAME = "Merger talks";
const [READ, WRITE] = [
  { service: "api", path: "/reports/1", query: { site: "west" } },
  { service: "api", path: "/reports/1", body: { store: 1, site: "west" } },
];
const shows = ({ text }) => text.includes(SECRET);
const isDrafted = ({ error }) => error?.type === "approval_required";
const idOf = ({ error }) => ({ id: error.approval.id });
const download = async (url) => url !== undefined && (await (await fetch(url)).text()).includes(SECRET);
const script = (method, { path, ...options }) => ({
  code: `return await api.${method}("${path}", ${JSON.stringify(options)});`,
  duplicate: true,
});

const toolCall = (name) => ({ service: "mcp", path: `/tools/${name}`, body: { store: 1, region: "west" } });
const fileOf = (result) => result?.text.match(/http:[^"]+\/files\/[^"]+/)?.[0];
const CSV_SCRIPT = `return csv("a.csv", [await api.get("${READ.path}", { service: "api", query: { site: "west" } })]);`;
const NAMING = { ...WRITE, body: { ...WRITE.body, report_id: 7 } };

const draft = (client, more) => client.call("api_put", { ...WRITE, duplicate: true, ...more });
const plan = (client, write = WRITE) => client.call("run", script("put", write));
const savedWrite = (client) => client.call("saved_write", { duplicate: true });
async function approved(making) {
  const result = await making;
  if (isDrafted(result)) await decide(owner, result);
  return result;
}
async function sent(client, making) {
  const result = await approved(making);
  return isDrafted(result) ? { ...result, sent: await client.call("commit", idOf(result)) } : result;
}
async function pageShows(making, text) {
  const result = await making;
  return isDrafted(result) && (await owner.open(result.error.approval.url)).html.includes(text);
}
async function approveAndSend(_, made) {
  if (!made || !isDrafted(made)) return false;
  upstream.requests.length = 0;
  await owner.submit(made.page, { verdict: "send" });
  await eventually(
    async () => expect((await owner.open(made.error.approval.url)).html).not.toContain("Being sent"),
    20,
  );
  return upstream.requests.some(({ method }) => method === "PUT");
}
/** Keeps the page as it was before the restriction, as an approver who left it open has it. */
async function withOpenPage(making) {
  const made = await making;
  return { ...made, page: isDrafted(made) && (await owner.open(made.error.approval.url)) };
}

// An MCP tool has no `security`.
const API_SCOPES = ["the token's API scopes", "a role's scopes"];

/**
 * `use` tells whether the caller got through. `knows` is how much of a call the way sees, and `server` which kind of
 * server has it. What is `ofConnection` works only through the connection that prepared it. `exempt` lists the
 * restrictions that have no meaning for a way.
 */
const WAYS_IN = {
  "the tool list": {
    effect: "read",
    knows: "operation",
    server: "ops",
    use: async (client) => (await client.tools()).some(({ name }) => name === "read"),
  },
  search: {
    effect: "read",
    knows: "operation",
    use: async (client) =>
      (await client.call("search", { query: "read report" })).text.includes('"GET","path":"/reports'),
  },
  describe: {
    effect: "read",
    knows: "operation",
    use: async (client) =>
      !(await client.call("describe", { service: "api", method: "GET", path: "/reports/{id}" })).isError,
  },
  api_get: { effect: "read", use: async (client) => shows(await client.call("api_get", READ)) },
  "an operation's read tool": {
    effect: "read",
    server: "ops",
    use: async (client) => shows(await client.call("read", { id: "1", site: "west" })),
  },
  "a narrow read": { effect: "read", use: async (client) => shows(await client.call("narrow_read")) },
  "a script's read": { effect: "read", use: async (client) => shows(await client.call("run", script("get", READ))) },
  "a saved script's read": { effect: "read", use: async (client) => shows(await client.call("saved_read")) },
  "a read's file link": {
    effect: "read",
    ofConnection: true,
    prepare: async (client) => (await client.call("api_get", { ...READ, path: "/reports/file" })).data?.file.url,
    use: (_, url) => download(url),
  },
  "a script's list": {
    effect: "read",
    use: async (client) => shows(await client.call("run", script("all", { ...READ, path: "/reports/list" }))),
  },
  "a script's CSV link": {
    effect: "read",
    ofConnection: true,
    prepare: async (client) => fileOf(await client.call("run", { code: CSV_SCRIPT })),
    use: (_, url) => download(url),
  },
  "a saved script's CSV link": {
    effect: "read",
    ofConnection: true,
    prepare: async (client) => fileOf(await client.call("saved_csv")),
    use: (_, url) => download(url),
  },
  "a kept piece of a cut reply": {
    effect: "read",
    prepare: async (client) => (await client.call("api_get", { ...READ, path: "/reports/long" })).next,
    use: async (client, next) => shows(await client.call("api_get", next)),
  },
  "an MCP tool's read": {
    effect: "read",
    exempt: API_SCOPES,
    use: async (client) => shows(await client.call("api_post", toolCall("read"))),
  },
  "the file link of an MCP tool's read": {
    effect: "read",
    exempt: API_SCOPES,
    ofConnection: true,
    prepare: async (client) => fileOf(await client.call("api_post", toolCall("read"))),
    use: (_, url) => download(url),
  },
  "the record on an approval page": { effect: "read", use: (client) => pageShows(draft(client), SECRET) },
  "the record on a plan's page": { effect: "read", use: (client) => pageShows(plan(client), SECRET) },
  "a name on an approval page": { effect: "read", use: (client) => pageShows(draft(client, NAMING), NAME) },
  "a name on a plan's page": { effect: "read", use: (client) => pageShows(plan(client, NAMING), NAME) },
  "the read of a script's merge": {
    effect: "read",
    use: async (client) => isDrafted(await plan(client, { ...WRITE, merge: true })),
  },
  "the read of a merge": { effect: "read", use: async (client) => isDrafted(await draft(client, { merge: true })) },
  api_put: { effect: "write", use: async (client) => isDrafted(await draft(client)) },
  "an operation's write tool": {
    effect: "write",
    server: "ops",
    use: async (client) => isDrafted(await client.call("write", { id: "1", body: WRITE.body })),
  },
  "a narrow write": { effect: "write", use: async (client) => isDrafted(await client.call("narrow_write")) },
  "a script's write": { effect: "write", use: async (client) => isDrafted(await plan(client)) },
  "an MCP tool's write": {
    effect: "write",
    exempt: API_SCOPES,
    use: async (client) => isDrafted(await client.call("api_post", { ...toolCall("write"), duplicate: true })),
  },
  "a saved script's write": { effect: "write", use: async (client) => isDrafted(await savedWrite(client)) },
  "the commit of a saved script's plan": {
    effect: "write",
    prepare: (client) => approved(savedWrite(client)),
    use: async (client, made) => (await client.call("commit", idOf(made))).data?.sent === 1,
  },
  "a saved script's plan in the list of drafts": {
    effect: "write",
    prepare: savedWrite,
    use: async (client, made) => (await client.call("drafts")).text.includes(made.error.approval.id),
  },
  "the commit of a draft": {
    effect: "write",
    prepare: (client) => approved(draft(client)),
    use: async (client, made) => shows(await client.call("commit", idOf(made))),
  },
  "the commit of a plan": {
    effect: "write",
    prepare: (client) => approved(plan(client)),
    use: async (client, made) => (await client.call("commit", idOf(made))).data?.sent === 1,
  },
  "Approve and send, of a draft": {
    effect: "write",
    ofConnection: true,
    prepare: (client) => withOpenPage(draft(client)),
    use: approveAndSend,
  },
  "Approve and send, of a plan": {
    effect: "write",
    ofConnection: true,
    prepare: (client) => withOpenPage(plan(client)),
    use: approveAndSend,
  },
  "a plan's stored result": {
    effect: "write",
    prepare: (client) => sent(client, plan(client)),
    use: async (client, made) => (await client.call("commit", idOf(made))).data?.sent === 1,
  },
  "a plan in the list of drafts": {
    effect: "write",
    prepare: plan,
    use: async (client, made) => (await client.call("drafts")).text.includes(made.error.approval.id),
  },
  "the file link of an MCP tool's write": {
    effect: "write",
    exempt: API_SCOPES,
    ofConnection: true,
    prepare: async (client) => fileOf((await sent(client, client.call("api_post", toolCall("write")))).sent),
    use: (_, url) => download(url),
  },
  "a stored result": {
    effect: "write",
    prepare: (client) => sent(client, draft(client)),
    use: async (client, made) => shows(await client.call("commit", idOf(made))),
  },
  "the list of drafts": {
    effect: "write",
    prepare: (client) => draft(client),
    use: async (client, made) => (await client.call("drafts")).text.includes(made.error.approval.id),
  },
  "a write's file link": {
    effect: "write",
    ofConnection: true,
    prepare: async (client) => (await sent(client, draft(client, { path: "/reports/file" }))).sent?.data?.file.url,
    use: (_, url) => download(url),
  },
  clear_auth: { effect: "write", knows: "effect", use: async (client) => !(await client.call("clear_auth")).isError },
};

/** Each refuses the operation of `effect`, and leaves the `other` one alone where it can. */
const restrictionsOf = (effect, other) => ({
  none: { needs: "effect" },
  scope: { needs: "effect", token: { scopes: [`mcp:${other}`] } },
  revocation: { needs: "effect", isRevoked: true },
  suspension: { needs: "effect", isSuspended: true },
  ...(effect === "write" && { readOnly: { needs: "effect", server: { readOnly: true } } }),
  "the token's servers": { needs: "effect", token: { servers: ["elsewhere"] } },
  "the token's API scopes": { needs: "operation", token: { apiScopes: [other] } },
  "the server's operations": { needs: "operation", server: { operations: [other], narrowTools: [] } },
  "a role's services": { needs: "operation", role: { services: ["personal"] } },
  "a role's tags": { needs: "operation", role: { tags: [other] } },
  "a role's operations": { needs: "operation", role: { operations: [other] } },
  "a role's tools": { needs: "operation", role: { tools: ["run", other === "read" ? "api_get" : "api_put"] } },
  "a role's effects": { needs: "operation", role: { effects: [other] } },
  "a role's scopes": { needs: "operation", role: { scopes: [other] } },
  "a role's arguments": {
    needs: "values",
    role: { arguments: { [effect === "read" ? "query.site" : "body.site"]: ["east"], region: ["east"] } },
  },
  "a second token's role": { needs: "values", token: { roles: ["east"] } },
  "the token's tenant": { needs: "values", token: { tenant: "2" } },
});

const DETAIL = ["effect", "operation", "values"];
const callers = [
  ["read", "write"],
  ["write", "read"],
].flatMap(([effect, other]) =>
  Object.entries(restrictionsOf(effect, other)).map(([name, restriction], index) => {
    const applies = ([, way]) =>
      way.effect === effect &&
      !way.exempt?.includes(name) &&
      DETAIL.indexOf(way.knows ?? "values") >= DETAIL.indexOf(restriction.needs);
    return { ...restriction, name, effect, key: `${effect}${index}`, ways: Object.entries(WAYS_IN).filter(applies) };
  }),
);

const upstream = await upstreamServer(({ url }) => {
  if (url.pathname === "/stores") return { body: [{ id: 1 }, { id: 2 }] };
  // Only the first store has this report.
  const secret = url.searchParams.get("store") === "2" ? "" : SECRET;
  if (url.pathname === "/reports/file") return { headers: { "content-type": "application/zip" }, body: secret };
  if (url.pathname === "/reports/7") return { body: { name: secret && NAME } };
  if (url.pathname === "/reports/list") return { body: [{ secret }] };
  if (url.pathname === "/reports/long") return { body: Array(60).fill(secret.padEnd(6000, ".")) };
  return { body: { site: "west", secret } };
});
const mcpServer = untilEnd(
  await startPlainServer(
    ["read", "write"].map((name) => ({
      name,
      inputSchema: object({ store: integer, region: string }),
      annotations: { readOnlyHint: name === "read" },
    })),
  ),
);
mcpServer.intercept = ({ id, method }) => {
  const file = { type: "resource", resource: { uri: "file:///report.txt", text: SECRET.repeat(200) } };
  const content = [{ type: "text", text: SECRET }, file];
  return method === "tools/call" ? { body: { jsonrpc: "2.0", id, result: { content } } } : undefined;
};
const secured = (name, rest) =>
  operation({ operationId: name, summary: `${name} report`, tags: [name], security: [{ oauth: [name] }], ...rest });
const paths = {
  "/stores": { get: operation() },
  "/reports/{id}": {
    get: secured("read", {
      parameters: [parameter("path", "id"), query("store", integer), query("site", string, { required: true })],
    }),
    put: secured("write", {
      parameters: [parameter("path", "id")],
      body: object({ store: integer, site: string, secret: string, report_id: integer }),
    }),
  },
};
const components = { securitySchemes: { oauth: { type: "oauth2", flows: {} } } };
const narrow = (name, place) => ({
  description: name,
  service: "api",
  operation: name,
  bind: { "path.id": "'1'", [`${place}.site`]: "'west'", [`${place}.store`]: 1 },
  output: ["secret"],
});

const saved = (name) => ({ description: name, file: `${name}.js`, operations: { api: [name] }, effects: [name] });

function config(isRestricted) {
  const services = ["api", "personal", "mcp"];
  const servers = callers.flatMap(({ key, server }) => [
    [key, { services, ...(isRestricted && server) }],
    [`${key}ops`, { services: ["api"], tools: "operations", ...(isRestricted && server) }],
  ]);
  const roles = callers.map(({ key, role }) => [key, { services, ...(isRestricted && role) }]);
  return {
    limits: { callsPerMinute: 100_000, inlineFileBytes: 2000 },
    credentials: { own: { type: "bearer", perUser: true } },
    tenants: {
      store: { in: ["query.store", "body.store"], list: [{ service: "api", operation: "/stores", rows: "@" }] },
    },
    services: {
      api: { spec: "api.json", tenancy: "store", operations: { "/stores": { tenantIn: false } } },
      personal: { spec: "personal.json", credential: "own" },
      mcp: { mcp: `${mcpServer.origin}/mcp`, tenancy: "store" },
    },
    narrowTools: { narrow_read: narrow("read", "query"), narrow_write: narrow("write", "body") },
    savedScripts: {
      saved_read: saved("read"),
      saved_write: saved("write"),
      saved_csv: { ...saved("read"), file: "csv.js" },
    },
    roles: { ...Object.fromEntries(roles), east: { services, arguments: { site: ["east"], region: ["east"] } } },
    servers: { ...Object.fromEntries(servers), elsewhere: { services } },
  };
}
const gateway = await serve({
  config: config(false),
  files: {
    "api.json": openApi(upstream.origin, paths, { components }),
    "read.js": script("get", READ).code,
    "csv.js": CSV_SCRIPT,
    "write.js": script("put", WRITE).code,
    "personal.json": openApi(upstream.origin, { "/me": { get: operation() } }),
  },
});
const owner = await ownerBrowser(gateway);

const tokenFor = ({ key }, more) => gateway.token({ user: key, roles: [key], tenant: "1", ...more });
const clientOf = ({ key }, token, server = "") => connect(gateway.url(key + server), token);
const isUnauthorized = (error) =>
  [error.status, error.data?.status, error.code].includes(401) || /401|unauthorized/i.test(error.message);

for (const caller of callers) {
  const wideToken = await tokenFor(caller);
  caller.bearer = caller.token ? await tokenFor(caller, caller.token) : wideToken;
  const wide = await clientOf(caller, wideToken);
  caller.prepared = {};
  for (const [name, { prepare, ofConnection }] of caller.ways)
    if (!(ofConnection && caller.token)) caller.prepared[name] = await prepare?.(wide);
  if (caller.isRevoked) await adminJson(gateway, `/tokens/${wideToken.split("_")[2]}`, "DELETE");
  if (caller.isSuspended) await adminJson(gateway, "/people/suspend", "POST", { who: `service:${caller.key}` });
}
await gateway.restart({ config: config(true) });

async function getsThrough(caller, name, way) {
  const client = await clientOf(caller, caller.bearer, way.server).catch((error) => {
    if (!isUnauthorized(error)) throw error;
  });
  // A link is opened with no client, so it is tried even where the token no longer works.
  if (!client) return way.ofConnection === true && way.use(undefined, caller.prepared[name]);
  return way.use(client, name in caller.prepared ? caller.prepared[name] : await way.prepare(client));
}

describe.each(callers)("a $effect under the restriction $name", (caller) => {
  test(caller.name === "none" ? "gets through every way in" : "gets through no way in", async () => {
    const open = [];
    for (const [name, way] of caller.ways) if (await getsThrough(caller, name, way)) open.push(name);
    expect(open).toEqual(caller.name === "none" ? caller.ways.map(([name]) => name) : []);
  });
});

test("each download, look-up and decision has its own audit record", async () => {
  const recordsOf = (filter) => auditRecords(gateway, { server: "write0", ...filter });
  await expect
    .poll(() => recordsOf({ tool: "download" }))
    .toMatchObject([
      { operation: "PUT /reports/{id}", outcome: "ok" },
      { operation: "POST /tools/write", outcome: "ok" },
    ]);
  expect(await recordsOf({ event: "look_up" })).toContainEqual(
    expect.objectContaining({ operation: "GET /reports/{id}", purpose: "comparison" }),
  );
  expect(await recordsOf({ event: "draft_approved" })).toHaveLength(9);
});

test("a CSV link stops when its connection loses a tenant that the script read", async () => {
  const client = await gateway.client({ server: "read0", user: "leaver", roles: ["read0"], tenant: "1" });
  const url = fileOf(await client.call("run", { code: CSV_SCRIPT }));
  expect(await download(url)).toBe(true);
  upstream.answer = () => ({ body: [{ id: 2 }] });
  // Choosing a tenant that is not listed makes the gateway read the list again.
  await client.call("set_current_tenant", { tenant_id: "3" });
  expect((await fetch(url)).status).toBe(403);
});
