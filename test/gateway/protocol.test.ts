import * as fc from "fast-check";
import { afterAll, beforeAll, expect, test } from "vitest";
import { startGateway } from "../support/gateway.ts";
import { openApi } from "../support/project.ts";
import { startUpstream } from "../support/upstream.ts";

const VERSION = "io.modelcontextprotocol/protocolVersion";
const CAPABILITIES = "io.modelcontextprotocol/clientCapabilities";

let upstream;
let gateway;
let token;

beforeAll(async () => {
  upstream = await startUpstream(() => ({ body: { name: "lamp" } }));
  const paths = { "/items": { get: { responses: { 200: { description: "Items" } } } } };
  gateway = await startGateway({
    config: { limits: { callsPerMinute: 100_000 }, services: { shop: { spec: "shop.json" } } },
    files: { "shop.json": openApi(upstream.origin, paths) },
  });
  token = await gateway.token();
});

afterAll(async () => {
  await gateway?.stop();
  upstream?.stop();
});

const USUAL = { accept: "application/json, text/event-stream", "content-type": "application/json" };
const CALL = {
  jsonrpc: "2.0",
  id: 1,
  method: "tools/call",
  params: { name: "api_get", arguments: { path: "/items" } },
};

async function post(headers, body, init = {}) {
  const given = Object.entries({ authorization: `Bearer ${token}`, ...USUAL, ...headers }).filter(
    ([, value]) => value !== undefined,
  );
  const response = await fetch(gateway.url(), { method: "POST", headers: given, body, ...init });
  const text = (await response.text()).replace(/\d{4}-\d\d-\d\dT[\d:.]+Z/g, "now");
  return { status: response.status, message: text && JSON.parse(/^data: (.+)$/m.exec(text)?.[1] ?? text) };
}

const LEGACY = { headers: { "mcp-protocol-version": "2025-11-25" }, meta: {} };
const MODERN = {
  headers: { "mcp-protocol-version": "2026-07-28", "mcp-method": "tools/call", "mcp-name": "api_get" },
  meta: { [VERSION]: "2026-07-28", [CAPABILITIES]: {} },
};
const CHANGES = [
  ...[undefined, "2024-11-05", "2025-11-25", "2026-07-28", "2099-01-01"].map((version) => ({
    headers: { "mcp-protocol-version": version },
  })),
  ...["application/json", "*/*"].map((accept) => ({ headers: { accept } })),
  ...["text/plain", "application/json; charset=utf-8"].map((type) => ({ headers: { "content-type": type } })),
  ...[undefined, "search"].map((name) => ({ headers: { "mcp-name": name } })),
  ...[undefined, "tools/list"].map((method) => ({ headers: { "mcp-method": method } })),
  ...[undefined, null, "a", 1.5].map((id) => ({ message: { id } })),
  { message: { jsonrpc: "1.0" } },
  { message: { extra: true } },
  ...[undefined, null, [], { path: "/nowhere" }].map((args) => ({ params: { arguments: args } })),
  ...[7, "missing"].map((name) => ({ params: { name } })),
  ...[undefined, "2026-07-28", "2099-01-01"].map((version) => ({ meta: { [VERSION]: version } })),
  ...[undefined, "all", { elicitation: { url: {} } }].map((capabilities) => ({
    meta: { [CAPABILITIES]: capabilities },
  })),
  { meta: { progressToken: 1 } },
];

test("a call gets the same answer directly as through the SDK, which a charset in Content-Type selects", async () => {
  const requests = fc.tuple(fc.constantFrom(LEGACY, MODERN), fc.array(fc.constantFrom(...CHANGES), { maxLength: 2 }));
  const statuses = new Set();
  const property = fc.asyncProperty(requests, async ([era, changes]) => {
    const part = (name) => Object.assign({}, ...[era, ...changes].map((change) => change[name]));
    const body = JSON.stringify({
      ...CALL,
      params: { ...CALL.params, ...part("params"), _meta: part("meta") },
      ...part("message"),
    });
    const direct = await post(part("headers"), body);
    statuses.add(direct.status);
    expect(direct).toEqual(await post({ "content-type": "application/json; charset=utf-8", ...part("headers") }, body));
  });
  await fc.assert(property, { seed: 1, numRuns: 250 });
  expect([...statuses]).toEqual(expect.arrayContaining([200, 400]));
});

test("a page on another site cannot call a tool", async () => {
  const sent = upstream.requests.length;
  expect((await post({ origin: "https://elsewhere.example" }, JSON.stringify(CALL))).status).toBe(403);
  expect(upstream.requests).toHaveLength(sent);
});

test.each([
  ["is no JSON", "{", 400, -32700],
  ["is over 4 MiB", JSON.stringify({ ...CALL, padding: "x".repeat(4 * 2 ** 20) }), 413, -32600],
])("a body that %s is refused", async (_, body, status, code) => {
  expect(await post({}, body)).toMatchObject({ status, message: { error: { code } } });
});

test("a body of no declared length is held to the same limit", async () => {
  const body = ReadableStream.from(Array.from({ length: 5 }, () => new Uint8Array(2 ** 20).fill(32)));
  expect((await post({}, body, { duplex: "half" })).status).toBe(413);
});

test("a client that is still sending gets the refusal, and no broken connection", async () => {
  const body = " ".repeat(12 * 2 ** 20);
  for (let round = 0; round < 10; round++) {
    expect((await post({}, body)).status).toBe(413);
    expect((await fetch(`${gateway.origin}/register`, { method: "POST", body })).status).toBe(413);
  }
});
