import { rmSync } from "node:fs";
import { join } from "node:path";
import { UnauthorizedError } from "@modelcontextprotocol/sdk/client/auth.js";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { expect, test } from "vitest";
import { oauthClient, REDIRECT_URL } from "../../examples/inventory/sign-in.ts";
import { connect, toolCaller } from "../support/client.ts";
import { newBrowser, signedIn, textOf } from "../support/people.ts";
import { ADMIN_KEY } from "../support/project.ts";
import { serveDemo } from "../support/suite.ts";

const { gateway, config } = await serveDemo();
const STOCK = { path: "/warehouses/WH-EAST/stock/SKU-100" };

const form = (path, fields) => fetch(`${gateway.origin}${path}`, { method: "POST", body: new URLSearchParams(fields) });
const statusFor = async (token, url = gateway.url()) =>
  (await fetch(url, { method: "DELETE", headers: { authorization: `Bearer ${token}` } })).status;

async function authorizationUrl(client = {}, more = {}) {
  const body = JSON.stringify({ redirect_uris: [REDIRECT_URL], token_endpoint_auth_method: "none", ...client });
  const { client_id } = await (
    await fetch(`${gateway.origin}/register`, { method: "POST", headers: { "content-type": "application/json" }, body })
  ).json();
  const fields = {
    client_id,
    redirect_uri: REDIRECT_URL,
    response_type: "code",
    code_challenge: "A".repeat(43),
    code_challenge_method: "S256",
    ...more,
  };
  return new URL(`${gateway.origin}/authorize?${new URLSearchParams(fields)}`);
}

test("the 2.x client signs in through the upstream's OIDC provider, and calls on protocol 2026-07-28", async () => {
  const client = await signedIn(gateway.url(), { account: "manager" });
  expect(client.mcp.getNegotiatedProtocolVersion()).toBe("2026-07-28");
  expect((await client.tools()).map(({ name }) => name)).toEqual(expect.arrayContaining(["api_get", "api_patch"]));
  expect(await client.call("api_get", STOCK)).toMatchObject({
    outcome: "ok",
    data: { onHand: 120 },
    tenant: { id: "hardware", label: "Example Hardware" },
  });
  expect((await client.call("current_user")).data).toMatchObject({ email: "manager@example.com", roles: ["manager"] });
});

test("the 1.x client does the same on protocol 2025-11-25", async () => {
  const { provider, state } = oauthClient({ account: "manager" });
  const transport = () => new StreamableHTTPClientTransport(new URL(gateway.url()), { authProvider: provider });
  const [first, second] = [transport(), transport()];
  await expect(new Client({ name: "old", version: "1" }).connect(first)).rejects.toThrow(UnauthorizedError);
  await first.finishAuth(state.answer.get("code"));
  const mcp = new Client({ name: "old", version: "1" });
  await mcp.connect(second);

  expect(second.protocolVersion).toBe("2025-11-25");
  expect((await toolCaller(mcp).tools()).map(({ name }) => name)).toContain("api_get");
  expect((await toolCaller(mcp).call("api_get", STOCK)).data.onHand).toBe(120);
});

test("the challenge leads to metadata that every client's way of registering can use", async () => {
  const challenge = await fetch(gateway.url("stock"), { method: "POST" });
  expect(challenge.status).toBe(401);
  const resource = await (
    await fetch(/resource_metadata="([^"]+)"/.exec(challenge.headers.get("www-authenticate"))[1])
  ).json();
  expect(resource).toMatchObject({ resource: gateway.url("stock"), authorization_servers: [gateway.origin] });
  expect(await (await fetch(`${gateway.origin}/.well-known/oauth-authorization-server`)).json()).toMatchObject({
    registration_endpoint: `${gateway.origin}/register`,
    client_id_metadata_document_supported: true,
    code_challenge_methods_supported: ["S256"],
    token_endpoint_auth_methods_supported: expect.arrayContaining(["none"]),
  });
});

test("consent names the client and its redirect as text, and can be denied", async () => {
  const browser = newBrowser();
  const page = await browser.open(await authorizationUrl({ client_name: "<b>Desk</b>\u202e" }));
  expect(page.html).toContain("&lt;b&gt;Desk&lt;/b&gt;");
  expect(textOf(page)).toContain("U+202E");
  expect(textOf(page)).toContain(REDIRECT_URL);
  expect(page.headers.get("content-security-policy")).toMatch(/default-src 'none'.*frame-ancestors 'none'/);
  expect((await browser.submit(page, { decision: "deny" })).url.searchParams.get("error")).toBe("access_denied");
});

test("consent is refused without its CSRF token, and for a redirect that was not registered", async () => {
  const browser = newBrowser();
  expect((await browser.submit(await browser.open(await authorizationUrl()), { csrf: "other" })).status).toBe(403);
  expect((await browser.open(await authorizationUrl({}, { redirect_uri: "http://127.0.0.1:1/other" }))).status).toBe(
    400,
  );
});

test("a code is useless without its PKCE verifier", async () => {
  const url = await authorizationUrl();
  const code = (await newBrowser().walk(url, { account: "manager" })).url.searchParams.get("code");
  expect(code).toEqual(expect.any(String));
  const fields = {
    grant_type: "authorization_code",
    code,
    client_id: url.searchParams.get("client_id"),
    redirect_uri: REDIRECT_URL,
  };
  expect(await (await form("/token", { ...fields, code_verifier: "B".repeat(43) })).json()).toMatchObject({
    error: "invalid_grant",
  });
});

test("a token serves one server, opens no page, can be refreshed, and ends with its revocation", async () => {
  const { state, token } = await signedIn(gateway.url(), { account: "manager" });
  expect(await statusFor(token)).not.toBe(401);
  expect(await statusFor(token, gateway.url("stock"))).toBe(401);
  expect(
    (await fetch(`${gateway.origin}/approvals`, { headers: { authorization: `Bearer ${token}` }, redirect: "manual" }))
      .status,
  ).toBe(303);

  const { client_id } = state.client;
  const fresh = await (
    await form("/token", { grant_type: "refresh_token", refresh_token: state.tokens.refresh_token, client_id })
  ).json();
  expect((await (await connect(gateway.url(), fresh.access_token)).call("api_get", STOCK)).outcome).toBe("ok");
  await form("/token", { token: fresh.refresh_token, client_id });
  expect(await statusFor(fresh.access_token)).toBe(401);
});

test("a scope that was unticked at consent is not granted", async () => {
  const client = await signedIn(gateway.url(), { account: "manager", scope: "mcp:read" });
  expect((await client.tools()).map(({ name }) => name)).not.toContain("api_patch");
  expect((await client.call("api_patch", { ...STOCK, body: { onHand: 1 } })).error.type).toBe("forbidden");
});

test("the admin key signs in the owner, and a wrong one nobody", async () => {
  const browser = newBrowser();
  expect((await browser.submit(await browser.open(await authorizationUrl()), { admin_key: "wrong" })).status).toBe(400);
  const owner = await signedIn(gateway.url(), { admin_key: ADMIN_KEY });
  expect((await owner.call("current_user")).data).toMatchObject({ name: "owner", roles: ["manager", "east-clerk"] });
});

test("sign-in survives a crash, and losing the catalog's cache changes no result", async () => {
  const client = await signedIn(gateway.url(), { account: "manager" });
  const results = async () => [
    (await client.call("api_get", STOCK)).data,
    (await client.call("search", { query: "reserve" })).data,
  ];
  const before = await results();
  expect(before).toMatchObject([{ onHand: 120 }, expect.arrayContaining([expect.any(Object)])]);
  await gateway.restart();
  expect(await results()).toEqual(before);

  await gateway.kill();
  rmSync(join(gateway.stateFolder, "kv", "CATALOG_KV"), { recursive: true });
  await gateway.restart();
  expect(await results()).toEqual(before);
});

test("leaving a role or the allow list takes effect on tokens already issued", async () => {
  const client = await signedIn(gateway.url(), { account: "manager" });
  await gateway.restart({ config: { ...config, roles: { manager: { members: [] } } } });
  expect((await client.call("api_get", STOCK)).error.type).toBe("forbidden");

  await gateway.restart({ config: { ...config, signIn: { allow: ["east-clerk@example.com"] } } });
  expect(await statusFor(client.token)).toBe(401);
  const refusal = await newBrowser().walk(await authorizationUrl(), { account: "manager" });
  expect([refusal.status, textOf(refusal)]).toEqual([403, expect.stringContaining("manager@example.com")]);
});
