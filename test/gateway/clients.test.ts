// The habits of real MCP clients. Their origins and metadata URLs are only named, never contacted.
import * as current from "@modelcontextprotocol/client";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { expect, test } from "vitest";
import { oauthClient, signIn } from "../../examples/inventory/sign-in.ts";
import { connect, toolCaller } from "../support/client.ts";
import { operation } from "../support/document.ts";
import { acceptsToken, plainOAuthClient } from "../support/oauth-client.ts";
import { newBrowser } from "../support/people.ts";
import { ADMIN_KEY, openApi } from "../support/project.ts";
import { serve, upstreamServer } from "../support/suite.ts";

const upstream = await upstreamServer();
const gateway = await serve({
  config: {
    limits: { signInsPerMinute: 1000 },
    clients: { origins: ["https://chat.example.com"], metadataDocuments: false, stepUp: true },
    services: { api: { spec: "api.json", writes: "allow" } },
    servers: { default: { services: ["api"] }, other: { services: ["api"] } },
  },
  files: { "api.json": openApi(upstream.origin, { "/items": { get: operation(), post: operation() } }) },
});
const oauth = plainOAuthClient(gateway);
const agentToken = await gateway.token();

const call = (name) => ({ method: "tools/call", params: { name, arguments: { path: "/items" } } });
const post = (message, headers = {}, url = gateway.url()) =>
  fetch(url, {
    method: "POST",
    headers: {
      authorization: `Bearer ${agentToken}`,
      "content-type": "application/json",
      accept: "application/json, text/event-stream",
      ...headers,
    },
    body: JSON.stringify({ jsonrpc: "2.0", id: 1, ...message }),
  });
const serversOf = async ({ access_token }) => [
  await acceptsToken(gateway.url(), access_token),
  await acceptsToken(gateway.url("other"), access_token),
];

test.each(["https://claude.ai", "https://chatgpt.com", "https://chat.example.com", "http://localhost:6274"])(
  "a request from %s is admitted, and its call is answered without the SDK",
  async (origin) => {
    const preflight = await fetch(gateway.url(), { method: "OPTIONS", headers: { origin } });
    expect(preflight.headers.get("access-control-allow-headers")).toContain("Authorization");
    expect((await post({ method: "tools/list" }, { origin })).status).toBe(200);
    const { status, headers } = await post(call("api_get"), { origin });
    // The SDK would answer this protocol version with an event stream.
    expect([status, headers.get("content-type"), headers.get("access-control-allow-origin")]).toEqual([
      200,
      "application/json",
      "*",
    ]);
  },
);

test.each(["https://claude.ai.example.com", "http://claude.ai", "https://chat.example.com:8443", "null"])(
  "a request from %s is refused, and told of the setting",
  async (origin) => {
    const response = await post(call("api_get"), { origin });
    expect([response.status, await response.text()]).toEqual([403, expect.stringContaining("clients.origins")]);
    expect(upstream.requests).toEqual([]);
  },
);

test.each(["application/json", "*/*", ""])("a client that sends Accept: %s gets JSON", async (accept) => {
  const clientInfo = { name: "plain", version: "1" };
  const hello = { method: "initialize", params: { protocolVersion: "2025-11-25", capabilities: {}, clientInfo } };
  const resultOf = async (message) => (await (await post(message, { accept })).json()).result;
  expect((await resultOf(hello)).protocolVersion).toBe("2025-11-25");
  expect((await post({ id: undefined, method: "notifications/initialized" }, { accept })).status).toBe(202);
  expect((await resultOf({ method: "tools/list" })).tools.map(({ name }) => name)).toContain("api_get");
  expect((await resultOf(call("api_get"))).content[0].text).toContain('"outcome":"ok"');
});

test("a client that accepts only event streams gets one, and one that accepts neither type is refused", async () => {
  const response = await post(call("api_get"), { accept: "text/event-stream" });
  expect(await response.text()).toMatch(/^data: .*outcome/m);
  expect((await post(call("api_get"), { accept: "text/html" })).status).toBe(406);
});

test("the official client signs in at a URL with a final slash, which the metadata repeats as typed", async () => {
  const url = `${gateway.url("other")}/`;
  const { client, state } = await signIn(url, { admin_key: ADMIN_KEY });
  expect(state.discovery.resourceMetadata.resource).toBe(url);
  expect((await client.listTools()).tools.length).toBeGreaterThan(0);
  expect(await serversOf(state.tokens)).toEqual([false, true]);
});

test.each(["", "/", "/mcp/"])("the origin and %j as the resource give a token for /mcp alone", async (path) => {
  expect(await serversOf(await oauth.signIn({ resource: `${gateway.origin}${path}` }))).toEqual([true, false]);
});

test("where the resource names no server, the person can choose another", async () => {
  const client = await oauth.register();
  const open = async (resource) => (await newBrowser().open(oauth.authorizationUrl(client, { resource }))).html;
  const link = /href="(\/authorize[^"]+)">\/mcp\/other</;
  expect(await open(gateway.url())).not.toMatch(link);

  const chosen = link.exec(await open(gateway.origin))[1].replaceAll("&amp;", "&");
  const form = { ...(await oauth.consent(`${gateway.origin}${chosen}`)), client_id: client.client_id };
  expect(await oauth.token({ ...form, resource: gateway.url() })).toMatchObject({ error: "invalid_target" });
  expect(await serversOf(await oauth.token({ ...form, resource: gateway.origin }))).toEqual([false, true]);
});

test.each(["client_secret_basic", "client_secret_post"])(
  "a client that registered %s may send its secret in the header, the form or both, but never a wrong one",
  async (token_endpoint_auth_method) => {
    const { client_id, client_secret } = await oauth.register({ token_endpoint_auth_method });
    const basic = (secret) => ({ authorization: `Basic ${btoa(`${client_id}:${secret}`)}` });
    const code = await oauth.consent(oauth.authorizationUrl({ client_id }));
    const { refresh_token } = await oauth.token({ ...code, client_id, client_secret });
    const succeeds = async ([form, headers]) =>
      (await oauth.token({ grant_type: "refresh_token", refresh_token, ...form }, headers)).status === 200;

    for (const way of [
      [{ client_id, client_secret }],
      [{}, basic(client_secret)],
      [{ client_id }, basic(client_secret)],
      [{ client_id, client_secret }, basic(client_secret)],
    ])
      expect(await succeeds(way), JSON.stringify(way)).toBe(true);
    for (const way of [
      [{ client_id }],
      [{ client_id, client_secret: "wrong" }],
      [{}, basic("wrong")],
      [{}, basic("")],
      [{ client_secret: "wrong" }, basic(client_secret)],
      [{ client_id: "another" }, basic(client_secret)],
      [{ client_id, client_secret }, { authorization: "Basic !" }],
    ])
      expect(await succeeds(way), JSON.stringify(way)).toBe(false);
  },
);

test("an id or a token of any shape is refused as unknown, and an oversized registration as too large", async () => {
  const { client_id } = await oauth.register();
  for (const refresh_token of [":a:b", "nobody:a:b", `${"0".repeat(32)}:a:b`, `owner:${"あ".repeat(400)}:b`])
    expect(await oauth.refresh({ client_id, refresh_token })).toMatchObject({ error: "invalid_grant" });
  expect(await oauth.refresh({ client_id: "x".repeat(600), refresh_token: "a" })).toMatchObject({ status: 401 });
  expect(await oauth.register({ client_name: "x".repeat(20_000) })).toMatchObject({ status: 413 });
});

test("with metadata documents switched off, only registration is offered", async () => {
  expect(await (await fetch(`${gateway.origin}/.well-known/oauth-authorization-server`)).json()).toMatchObject({
    client_id_metadata_document_supported: false,
    registration_endpoint: `${gateway.origin}/register`,
  });
});

test("with stepUp, a read-only OAuth connection that tries a write is challenged for the scope", async () => {
  const { access_token } = await oauth.signIn({ scope: "mcp:read" });
  const authorization = `Bearer ${access_token}`;
  const script = { method: "tools/call", params: { name: "run", arguments: { code: 'await api.post("/items")' } } };
  for (const [message, type] of [
    [call("api_post"), "application/json"],
    [call("api_post"), "application/json; charset=utf-8"],
    [script, "application/json"],
  ]) {
    const { status, headers } = await post(message, { authorization, "content-type": type });
    expect([status, headers.get("www-authenticate")]).toEqual([
      403,
      expect.stringMatching(/^Bearer error="insufficient_scope", resource_metadata=".+", scope="mcp:read mcp:write"$/),
    ]);
  }
  expect(upstream.requests).toEqual([]);
  expect((await post(call("api_get"), { authorization })).status).toBe(200);
});

test.each([
  ["1.x", { Client, StreamableHTTPClientTransport }, (answer) => answer.get("code")],
  ["2.x", current, (answer) => answer],
])("the %s client steps up through consent, and its read-only connection lives on", async (_, sdk, codeOf) => {
  const fields = { admin_key: ADMIN_KEY, scope: "mcp:read" };
  const { provider, state } = oauthClient(fields);
  const newTransport = () => new sdk.StreamableHTTPClientTransport(new URL(gateway.url()), { authProvider: provider });
  const [first, transport] = [newTransport(), newTransport()];
  await expect(new sdk.Client({ name: "a", version: "1" }).connect(first)).rejects.toThrow("Unauthorized");
  await first.finishAuth(codeOf(state.answer));
  const mcp = new sdk.Client({ name: "a", version: "1" });
  await mcp.connect(transport);
  const readOnly = { ...state.client, ...state.tokens };
  const write = () => toolCaller(mcp).call("api_post", { path: "/items" });

  delete fields.scope;
  await expect(write()).rejects.toThrow("Unauthorized");
  expect((await toolCaller(mcp).call("api_get", { path: "/items" })).outcome).toBe("ok");
  await transport.finishAuth(codeOf(state.answer));
  expect((await write()).outcome).toBe("ok");
  expect(upstream.requests.map(({ method }) => method)).toEqual(["GET", "POST"]);
  // Only one refresh is refused, and the 2.x client has made none.
  if (sdk === current) expect(await oauth.refresh(readOnly)).toMatchObject({ error: "consent_required" });
  expect(await oauth.refresh(readOnly)).toMatchObject({ status: 200, scope: "mcp:read" });
});

test("an agent token cannot step up, so its result says how to get the scope", async () => {
  const client = await connect(gateway.url(), await gateway.token({ scopes: ["mcp:read"] }));
  expect((await client.call("api_post", { path: "/items" })).error).toMatchObject({
    type: "forbidden",
    missingScope: "mcp:write",
    message: expect.stringMatching(/connect it again.*agent token/),
  });
});
