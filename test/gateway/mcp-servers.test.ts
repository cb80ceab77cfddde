import { randomBytes, randomUUID } from "node:crypto";
import { McpServer as LegacyServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { EmptyResultSchema } from "@modelcontextprotocol/sdk/types.js";
import { inputRequired, McpServer } from "@modelcontextprotocol/server";
import { beforeEach, describe, expect, test } from "vitest";
import { z } from "zod";
import { integer, object, operation, string } from "../support/document.ts";
import {
  messagesOf,
  startLegacyServer,
  startModernServer,
  startPlainServer,
  toolCallsOf,
} from "../support/mcp-servers.ts";
import { decide, ownerBrowser } from "../support/people.ts";
import { openApi } from "../support/project.ts";
import { serve, untilEnd, upstreamServer } from "../support/suite.ts";

const KEY = "a-key-of-the-plain-server";
const READS = { readOnlyHint: true };
const IMAGE = { type: "image", data: "iVBORw0KGgo=", mimeType: "image/png" };
const text = (value) => ({
  content: [{ type: "text", text: typeof value === "string" ? value : JSON.stringify(value) }],
});

const textBlocks = (value) => text(value).content;
/** What the Python SDK makes of a tool that returns JSON as a string. */
const wrapped = (value) => ({ ...text(value), structuredContent: { result: JSON.stringify(value) } });

/** Both generations of the SDK take these. */
function withSharedTools(server, label) {
  const find = { annotations: READS, inputSchema: z.object({ name: z.string() }) };
  server.registerTool("find", find, ({ name }) => text({ from: label, contacts: [{ id: 7, name }] }));
  server.registerTool(`${label}Note`, { inputSchema: z.object({ text: z.string() }) }, (note) => {
    if (note.text === "fail") throw new Error("The disk is full.");
    return text({ id: 1 });
  });
  const chart = { annotations: READS, outputSchema: z.object({ sum: z.number() }) };
  server.registerTool(`${label}Chart`, chart, () => ({
    structuredContent: { sum: 3 },
    content: [...text({ sum: 3 }).content, IMAGE],
  }));
  return server;
}

const legacy = untilEnd(
  await startLegacyServer(() => {
    const server = withSharedTools(new LegacyServer({ name: "old", version: "1" }), "old");
    server.registerTool("oldAsk", { annotations: READS }, async ({ sendRequest }) => {
      await sendRequest(
        { method: "sampling/createMessage", params: { messages: [], maxTokens: 1 } },
        EmptyResultSchema,
      );
      return text("never");
    });
    return server;
  }),
);
const modern = untilEnd(
  await startModernServer(() => {
    const server = withSharedTools(new McpServer({ name: "new", version: "1" }), "new");
    const ask = inputRequired.elicitUrl({ message: "Confirm", url: "https://example.com" });
    server.registerTool("newAsk", { annotations: READS }, () => inputRequired({ inputRequests: { ask } }));
    const region = z.object({ region: z.string().meta({ "x-mcp-header": "Region" }) });
    server.registerTool("search", { annotations: READS, inputSchema: region }, (given) => text(given));
    return server;
  }),
);
const node = { type: "object", properties: { name: string, child: { $ref: "#/$defs/Node" } } };
const plain = untilEnd(
  await startPlainServer([
    { name: "read", annotations: READS, inputSchema: object({ cursor: string, company_id: integer, id: integer }) },
    { name: "list", annotations: READS, inputSchema: object({ offset: integer, limit: { ...integer, default: 2 } }) },
    { name: "write", inputSchema: object({ note: string, company_id: integer }) },
    {
      name: "tree.get",
      annotations: READS,
      inputSchema: { ...object({ root: { $ref: "#/$defs/Node" } }), $defs: { Node: node } },
    },
  ]),
);
const billing = await upstreamServer(({ headers }) => ({ body: { due: 5, user: headers["x-monban-user"] } }));
const spellings = ["X-Monban-User", "x_monban_user"].map((name) => ({ name, in: "header", schema: string }));
const companies = await upstreamServer(({ url }) =>
  url.pathname === "/token"
    ? { body: { access_token: `token-${companies.requests.length}-of-client` } }
    : { body: [{ id: 1 }, { id: 2 }] },
);

/** An authorization server that gives each client a secret, and answers a code with the `issuer` that is set. */
const accounts = await upstreamServer(({ url, text, headers }) => {
  const [query, form] = [url.searchParams, new URLSearchParams(text)];
  if (url.pathname === "/register") {
    accounts.client = { client_id: randomUUID(), client_secret: randomUUID() };
    return { status: 201, body: accounts.client };
  }
  if (url.pathname === "/authorize") {
    const answer = new URLSearchParams({ code: "code", state: query.get("state"), iss: accounts.issuer });
    return { status: 302, headers: { location: `${query.get("redirect_uri")}?${answer}` }, body: "" };
  }
  if (headers.authorization !== `Basic ${btoa(Object.values(accounts.client).join(":"))}`)
    return { status: 401, body: { error: "invalid_client" } };
  if (form.get("resource") !== plain.origin) return { status: 400, body: { error: "invalid_target" } };
  return { body: { access_token: randomUUID(), refresh_token: randomUUID() } };
});
const linked = {
  url: `${plain.origin}/mcp`,
  authorization: {
    issuer: accounts.origin,
    resource: plain.origin,
    authorizeUrl: `${accounts.origin}/authorize`,
    tokenUrl: `${accounts.origin}/token`,
    registerUrl: `${accounts.origin}/register`,
  },
  protocolVersion: "2025-11-25",
  alsoOffers: [],
  tools: plain.tools,
};

const atPlain = { mcp: `${plain.origin}/mcp/?set=all`, retries: 0, writes: "allow" };
const project = {
  secrets: { KEY, CLIENT_SECRET: "a-client-secret" },
  files: {
    "monban.lock": { version: 2, documents: {}, mcpServers: { linked, manual: linked } },
    "billing.json": openApi(billing.origin, {
      "/due": { get: operation({ operationId: "getDue", parameters: spellings }) },
    }),
    "companies.json": openApi(companies.origin, { "/companies": { get: operation({ operationId: "listCompanies" }) } }),
  },
  config: {
    limits: { inlineFileBytes: 1000, replyBytes: 100_000, resultBytes: 3000 },
    credentials: {
      linked: { type: "oauth2", discover: true },
      manual: { type: "oauth2", discover: true, clientId: "manual", clientSecret: { env: "CLIENT_SECRET" } },
      key: { type: "apiKey", name: "X-Key", key: { env: "KEY" } },
      client: {
        type: "clientCredentials",
        tokenUrl: `${companies.origin}/token`,
        clientId: "id",
        clientSecret: { env: "CLIENT_SECRET" },
      },
    },
    tenants: {
      company: {
        in: ["body.company_id"],
        reply: "company_id",
        list: [{ service: "companies", operation: "listCompanies", rows: "@", id: "id" }],
      },
    },
    services: {
      linked: { mcp: linked.url, credential: "linked" },
      manual: { mcp: linked.url, credential: "manual" },
      old: { mcp: `${legacy.origin}/mcp` },
      new: { mcp: `${modern.origin}/mcp`, callerHeader: "X-Monban-User" },
      plain: { ...atPlain, credential: "key", outcomes: [{ text: "No such contact", outcome: "upstream_rejected" }] },
      renewed: { ...atPlain, credential: "client", writes: "approve" },
      filtered: { ...atPlain, drop: ["salary"], cache: "1m" },
      books: { ...atPlain, tenancy: "company" },
      companies: { spec: "companies.json" },
      billing: { spec: "billing.json", callerHeader: "X-Monban-User", cache: "1m" },
    },
    servers: { default: {}, desk: { services: ["old", "new", "plain", "billing"], tools: "operations" } },
  },
};
const gateway = await serve(project);
const [agent, desk, owner] = await Promise.all([
  gateway.client(),
  gateway.client({ server: "desk" }),
  ownerBrowser(gateway),
]);
const post = (service, tool, body, client = agent) =>
  client.call("api_post", { service, path: `/tools/${tool}`, body });

/** Makes the plain server answer each tool call with these JSON-RPC fields. */
function answerCalls(fields) {
  plain.intercept = ({ id, method }) =>
    method === "tools/call" ? { body: { jsonrpc: "2.0", id, ...fields } } : undefined;
}

beforeEach(() => {
  plain.intercept = undefined;
  for (const server of [legacy, modern, plain]) server.requests.length = 0;
});

describe.each([
  ["old", legacy, "2025-11-25"],
  ["new", modern, "2026-07-28"],
])("the %s SDK's server", (label, server, version) => {
  test("is called in its own era, under a name that tells it from the other's tool", async () => {
    const { outcome, data } = await desk.call(`${label}_find`, { name: "Ito" });
    expect([outcome, data]).toEqual(["ok", { from: label, contacts: [{ id: 7, name: "Ito" }] }]);
    expect(toolCallsOf(server).map(({ headers }) => headers["mcp-protocol-version"])).toEqual([version]);
  });

  test("passes on structured content and images", async () => {
    const { data, blocks } = await desk.call(`${label}Chart`);
    expect([data, blocks]).toEqual([{ sum: 3 }, [IMAGE]]);
  });

  test("is refused sampling and input", async () => {
    const { error } = await desk.call(`${label}Ask`);
    expect(error).toMatchObject({ type: "upstream_rejected", advice: expect.stringContaining("does not pass on") });
    expect(toolCallsOf(server)).toHaveLength(1);
  });

  test.each([
    ["hello", { outcome: "ok", data: { id: 1 } }],
    ["fail", { error: { type: "outcome_unknown", upstream: "The disk is full." } }],
  ])("gets the approved write %s once, although every session has ended", async (note, expected) => {
    const draft = await desk.call(`${label}Note`, { text: note });
    await decide(owner, draft);
    expect(toolCallsOf(server)).toEqual([]);
    legacy.sessions.clear();
    const commit = () => desk.call("commit", { id: draft.error.approval.id });
    expect(await commit()).toMatchObject(expected);
    await commit();
    expect(toolCallsOf(server).map(({ params }) => params.arguments)).toEqual([{ text: note }]);
  });
});

test("a script joins an MCP tool's result with an HTTP API's", async () => {
  const code = `const { contacts } = await api.post("/tools/find", { service: "old", body: { name: "Ito" } });
    const { due } = await api.get("/due", { service: "billing" });
    return contacts.map(({ name }) => ({ name, due }));`;
  expect(await agent.call("run", { code })).toMatchObject({ outcome: "ok", data: [{ name: "Ito", due: 5 }] });
});

describe("arguments", () => {
  test("keep their names, and the gateway's give way", async () => {
    const tools = new Map(
      (await desk.tools()).map(({ name, inputSchema }) => [name, Object.keys(inputSchema.properties)]),
    );
    expect(tools.get("read")).toEqual(["cursor", "company_id", "id", "select", "monban_cursor"]);
    expect((await desk.call("read", { cursor: "abc", select: "cursor" })).data).toBe("abc");

    const rows = Array.from({ length: 400 }, (_, id) => ({ id }));
    answerCalls({ result: { content: [...text(rows).content, IMAGE] } });
    const first = await desk.call("read", { cursor: "abc" });
    expect(first).toMatchObject({ outcome: "partial", next: { cursor: "abc" }, blocks: [IMAGE] });
    const second = await desk.call("read", first.next);
    expect(second.data[0]).toEqual({ id: first.data.length });
  });

  test("are checked through the schema's own references", async () => {
    expect((await desk.call("tree_get", { root: { child: { name: "a" } } })).outcome).toBe("ok");
    const { error } = await desk.call("tree_get", { root: { child: { nme: "a" } } });
    expect(error.issues).toMatchObject([{ path: "root.child.nme" }]);
    expect(toolCallsOf(plain).map(({ params }) => params.name)).toEqual(["tree.get"]);
  });

  test("are refused by a tool that takes none", async () => {
    for (const tool of ["oldChart", "newChart"])
      expect((await desk.call(tool, { dry_run: true })).error?.type).toBe("schema_validation");
  });

  test("go in a header too where the tool asks for that", async () => {
    expect((await desk.call("new_search", { region: "東京\r\nx: y" })).data).toEqual({ region: "東京\r\nx: y" });
  });

  test("and replies keep every digit, at the exact endpoint", async () => {
    answerCalls({ result: text('{"id":9007199254740993}') });
    expect((await post("plain", "read", '{"id":9007199254740995}')).text).toContain('"id":9007199254740993');
    expect(plain.requests.at(-1)).toMatchObject({
      rawUrl: "/mcp/?set=all",
      text: expect.stringContaining("9007199254740995"),
    });
  });
});

describe("sessions", () => {
  const sessionsUsed = () => toolCallsOf(plain).map(({ headers }) => headers["mcp-session-id"]);

  test("are kept, but not shared between users or tenants", async () => {
    const other = await gateway.client({ user: "other" });
    for (const client of [agent, agent, other]) await post("plain", "read", {}, client);
    const code = `for (const tenant of [1, 2]) await api.post("/tools/read", { service: "books", tenant })`;
    expect((await agent.call("run", { code })).isError).toBe(false);
    const used = sessionsUsed();
    expect([used.length, new Set(used).size, used[0]]).toEqual([5, 4, used[1]]);
    expect(
      toolCallsOf(plain)
        .slice(3)
        .map(({ params }) => params.arguments.company_id),
    ).toEqual([1, 2]);
  });

  test.each([404, 400])("that ended with %i are opened again for a read", async (status) => {
    await post("plain", "read");
    const [ended] = sessionsUsed();
    const gone = { status, body: { error: { code: -32000, message: "No valid session ID provided" } } };
    plain.intercept = (_, { headers }) => (headers["mcp-session-id"] === ended ? gone : undefined);
    expect((await post("plain", "read", { id: 1 })).data).toEqual({ id: 1 });
  });

  test("that cannot be opened leave a draft approved, and a token refused there is renewed before the one write", async () => {
    const draft = await post("renewed", "write", { note: "a" });
    await decide(owner, draft);
    const commit = () => agent.call("commit", { id: draft.error.approval.id });
    for (const status of [500, 404]) {
      plain.intercept = () => ({ status, body: {} });
      expect((await commit()).error.type).toBe("upstream_failure");
    }
    const refused = plain.requests[0].headers.authorization;
    plain.intercept = (_, { headers }) => (headers.authorization === refused ? { status: 401, body: {} } : undefined);
    const results = await Promise.all([commit(), commit(), commit()]);
    expect(results.map(({ outcome }) => outcome)).toContain("ok");
    expect(toolCallsOf(plain)).toHaveLength(1);
  });
});

/** The links to the large files of a read and of a write. */
const links = [];

describe("results", () => {
  const error = (code, message = "No") => ({ error: { code, message } });
  test.each([
    ["isError", { result: { ...text("Busy"), isError: true } }, "upstream_rejected", "outcome_unknown"],
    [
      "a configured rule",
      { result: { ...text("No such contact"), isError: true } },
      "upstream_rejected",
      "upstream_rejected",
    ],
    ["invalid params", error(-32602), "upstream_rejected", "upstream_rejected"],
    ["an invalid result", error(-32602, "Output validation error"), "upstream_rejected", "outcome_unknown"],
    ["an internal error", error(-32603), "upstream_failure", "outcome_unknown"],
    ["another request's response", { id: "other", result: text("Done") }, "upstream_failure", "outcome_unknown"],
    ["too much", { result: text("x".repeat(100_000)) }, "too_large", "outcome_unknown"],
  ])("with %s fail truthfully", async (_, fields, ofRead, ofWrite) => {
    answerCalls(fields);
    const types = [(await post("plain", "read")).error?.type, (await post("plain", "write")).error?.type];
    expect([types, toolCallsOf(plain).length]).toEqual([[ofRead, ofWrite], 2]);
  });

  test.each([
    [text("[INFO] done"), "[INFO] done"],
    [text("<html>a page</html>"), "<html>a page</html>"],
    [{ content: [...text({ id: 1 }).content, ...text({ id: 2 }).content] }, [{ id: 1 }, { id: 2 }]],
    [wrapped({ items: [{ id: 1 }], nextCursor: null }), { items: [{ id: 1 }], nextCursor: null }],
    [wrapped(12), { result: "12" }],
    [text(`The key is ${KEY}`), "The key is [redacted]"],
  ])("give their text as data: %j", async (result, data) => {
    answerCalls({ result });
    expect(await post("plain", "read")).toMatchObject({ outcome: "ok", data });
  });

  test.each([
    ["a sign of more", text({ items: [{ id: 1 }], nextCursor: "b" })],
    ["another gateway's partial result", text({ outcome: "partial", data: { a: 1 } })],
    [
      "a sign of more beside an empty text",
      { content: [...text("").content, ...text({ items: [{ id: 1 }], nextCursor: "b" }).content] },
    ],
    ["a sign of more in wrapped JSON", wrapped({ items: [{ id: 1 }], nextCursor: "b" })],
    ["a sign of more in _meta", { ...text([{ id: 1 }]), _meta: { "crm/nextCursor": "b" } }],
    ["a sign of more in a block of its own", { content: [[{ id: 1 }], { has_more: true }].flatMap(textBlocks) }],
    ["a sign of more beside structured content", { ...text({ nextCursor: "b" }), structuredContent: { items: [] } }],
    ["a large file that holds the credential", { content: [{ ...IMAGE, data: btoa(`${"a".repeat(2000)}${KEY}`) }] }],
    [
      "the credential in base64 with line breaks",
      { content: [{ ...IMAGE, data: btoa(KEY).replace(/.{8}/g, "$&\n") }] },
    ],
    ["a file that holds the credential", { content: [{ ...IMAGE, data: btoa(`a ${KEY}`) }] }],
    ["a malformed block", { content: [{ type: "image" }] }],
  ])("with %s are partial", async (_, result) => {
    answerCalls({ result });
    const { outcome, blocks, source } = await post("plain", "read");
    expect([outcome, blocks.filter(({ type }) => type !== "text"), source.files]).toEqual(["partial", [], undefined]);
  });

  const rows = [{ id: 1 }, { id: 2 }];
  test.each([
    ["copies of the data", { result: rows }, [{ result: rows }, rows, ...rows], { result: rows }, [], 0],
    ["every note", { rows }, ["Found:", { cached: true }], { rows }, ["Found:", '{"cached":true}'], 0],
    ["a long text", { rows }, ["a".repeat(1001)], { rows }, [], 1],
    ["a sentence beside JSON", undefined, ["Found:", { rows }], { rows }, ["Found:"], 0],
  ])("lose no text unsaid: %s", async (_, structuredContent, texts, data, notes, warnings) => {
    answerCalls({ result: { structuredContent, content: texts.flatMap((each) => text(each).content) } });
    const result = await post("plain", "read");
    expect([result.data, result.blocks.map((block) => block.text), result.warnings?.length ?? 0]).toEqual([
      data,
      notes,
      warnings,
    ]);
  });

  test.each(["read", "write"])("of a %s offer large files by link", async (tool) => {
    const [picture, table] = [randomBytes(1500), "名,額\n".repeat(200)];
    const file = { type: "resource", resource: { uri: "crm:///out/%E5%A3%B2%E4%B8%8A.csv?v=1", text: table } };
    answerCalls({ result: { content: [{ ...IMAGE, data: picture.toString("base64") }, IMAGE, file] } });
    const { outcome, warnings, blocks, source } = await post("plain", tool);
    expect([outcome, warnings, blocks]).toEqual(["ok", undefined, [IMAGE]]);
    expect(source.files).toMatchObject([
      { name: "image.png", mediaType: "image/png", size: 1500 },
      { name: "売上.csv", mediaType: "text/plain", size: 1600 },
    ]);
    const saved = await Promise.all(source.files.map(async ({ url }) => (await fetch(url)).arrayBuffer()));
    expect(saved.map((bytes) => Buffer.from(bytes))).toEqual([picture, Buffer.from(table)]);
    expect(toolCallsOf(plain)).toHaveLength(1);
    links.push(source.files[0].url);
  });

  test.each([0, 1, 2, 5])("with a block for each of %i rows are one list", async (length) => {
    const all = Array.from({ length }, (_, id) => ({ id }));
    plain.intercept = ({ id, method, params }) => {
      if (method !== "tools/call") return undefined;
      const { offset = 0, limit = 2 } = params.arguments;
      return {
        body: { jsonrpc: "2.0", id, result: { content: all.slice(offset, offset + limit).flatMap(textBlocks) } },
      };
    };
    const code = `return api.all("/tools/list", { service: "plain", method: "POST" })`;
    const { data, warnings } = await agent.call("run", { code });
    expect([data, warnings]).toEqual([all, undefined]);
    if (length > 1) expect((await post("plain", "list", { limit: 1 })).outcome).toBe("partial");
  });

  test("pass their notes on to the result of a script", async () => {
    answerCalls({ result: { content: ["Only the first 2 are shown.", { rows }].flatMap(textBlocks) } });
    for (const call of [`post("/tools/read", {`, `all("/tools/read", { method: "POST",`]) {
      const { warnings } = await agent.call("run", { code: `return api.${call} service: "plain" })` });
      expect(warnings).toEqual([expect.stringContaining("Only the first 2")]);
    }
  });

  test.each([text({ outcome: "partial", data: [{ id: 1 }] }), { ...text([{ id: 1 }]), nextCursor: "b" }])(
    "that say they are partial are no whole list to a script: %j",
    async (result) => {
      answerCalls({ result });
      const code = `return api.all("/tools/read", { service: "plain", method: "POST" })`;
      expect((await agent.call("run", { code })).error?.type).toBe("upstream_failure");
    },
  );

  test("of an approved write keep their images", async () => {
    answerCalls({ result: { content: [IMAGE] } });
    const draft = await post("renewed", "write", { note: "with a picture" });
    await decide(owner, draft);
    expect(await agent.call("commit", { id: draft.error.approval.id })).toMatchObject({
      outcome: "ok",
      blocks: [IMAGE],
    });
  });

  test("bring no dropped field back in text, in a file or from the cache", async () => {
    const row = { name: "Ito", salary: 918273 };
    const file = { type: "resource", resource: { uri: "crm:///ito", text: JSON.stringify(row) } };
    answerCalls({ result: { structuredContent: row, content: [...text("Salary: 918273").content, file, IMAGE] } });
    for (const result of [await post("filtered", "read"), await post("filtered", "read")]) {
      expect(result).toMatchObject({ data: { name: "Ito" }, blocks: [IMAGE] });
      expect(JSON.stringify(result.raw)).not.toContain("918273");
    }
    answerCalls({ result: text("Salary: 918273") });
    expect((await post("filtered", "read")).error.type).toBe("forbidden");
    answerCalls({ result: { ...text(row), structuredContent: { result: JSON.stringify(row) } } });
    expect((await post("filtered", "read", { id: 1 })).data).toEqual({ name: "Ito" });
  });

  test("show no other tenant's record in wrapped text, or after a sentence", async () => {
    const row = JSON.stringify({ company_id: 2, name: "Ito" });
    const code = `return api.post("/tools/read", { service: "books", tenant: 1 })`;
    for (const result of [
      { ...text(row), structuredContent: { result: row } },
      { content: [...text("Found:").content, ...text(row).content] },
    ]) {
      answerCalls({ result });
      expect((await agent.call("run", { code })).error?.type).toBe("tenant_mismatch");
    }
  });

  test("are taken from a stream that stays open, whose ping is answered", async () => {
    plain.intercept = ({ id, method }, _, response) => {
      if (method !== "tools/call") return undefined;
      const events = [{ method: "notifications/progress" }, { id: 1, method: "ping" }, { id, result: text("Done") }];
      response.writeHead(200, { "content-type": "text/event-stream" });
      response.write(events.map((event) => `data: ${JSON.stringify(event)}\r\n\r\n`).join(""));
      return null;
    };
    expect((await post("plain", "read")).data).toBe("Done");
    expect(messagesOf(plain).at(-1)).toMatchObject({ id: 1, result: {} });
  });
});

test("both kinds of service are told who is calling, whatever the agent says or the cache holds", async () => {
  const other = await gateway.client({ user: "other" });
  const due = (client, headers) => client.call("api_get", { service: "billing", path: "/due", headers });
  expect([(await due(agent)).data.user, (await due(other)).data.user]).toEqual(["service:agent", "service:other"]);
  for (const { name } of spellings) expect((await due(agent, { [name]: "boss" })).error.type).toBe("schema_validation");
  await post("new", "find", { name: "Ito" }, other);
  expect(toolCallsOf(modern)[0].headers["x-monban-user"]).toBe("service:other");
});

test("a link is made only through the pinned issuer, and is refreshed with its own client until that is forgotten", async () => {
  const read = () => post("linked", "read");
  async function link(issuer) {
    accounts.issuer = issuer;
    await owner.submit(await owner.open((await read()).error.url));
  }
  function expireToken() {
    const { authorization } = plain.requests.at(-1).headers;
    plain.intercept = (_, { headers }) =>
      headers.authorization === authorization ? { status: 401, body: {} } : undefined;
  }
  await link("https://other.example.com");
  expect(accounts.requests.map(({ url }) => url.pathname)).toEqual(["/register", "/authorize"]);

  await link(accounts.origin);
  for (let round = 0; round < 3; round++) {
    expect((await read()).outcome).toBe("ok");
    expireToken();
  }
  expect(accounts.requests.filter(({ text }) => text.includes("grant_type=refresh_token"))).toHaveLength(2);

  accounts.client = {};
  await link(accounts.origin);
  expect((await read()).outcome).toBe("ok");
});

test("a client that was registered by hand links an account without registering", async () => {
  Object.assign(accounts, { issuer: accounts.origin, client: { id: "manual", secret: "a-client-secret" } });
  await owner.submit(await owner.open((await post("manual", "read")).error.url));
  expect((await post("manual", "read")).outcome).toBe("ok");
  expect(accounts.requests.map(({ url }) => url.pathname)).toEqual(["/authorize", "/token"]);
});

test("a tool's large file is withheld once its caller may no longer call the tool", async () => {
  const servers = { default: { services: ["billing"] } };
  await gateway.restart({ config: { ...project.config, servers } });
  expect(await Promise.all(links.map(async (url) => (await fetch(url)).status))).toEqual([403, 403]);
});
