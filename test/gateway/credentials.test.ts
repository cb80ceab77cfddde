import { expect, test } from "vitest";
import { connect } from "../support/client.ts";
import { operation, parameter, query } from "../support/document.ts";
import { openApi } from "../support/project.ts";
import { startProvider } from "../support/provider.ts";
import { serve, untilEnd, upstreamServer } from "../support/suite.ts";

const SECRET = "s3cret/with+marks";
const UUID = "3f2504e0-4f89-41d3-9a0c-0305e82c3301";
const key = { env: "API_KEY" };
const upstream = await upstreamServer(({ rawUrl, headers }) => ({ body: { rawUrl, headers } }));
const provider = untilEnd(await startProvider());
const credentials = {
  header: {
    type: "apiKey",
    name: "X-Key",
    key,
    prefix: "Token ",
    headers: { "CF-Access-Client-Secret": { env: "ACCESS" } },
  },
  query: { type: "apiKey", in: "query", name: "key", key },
  cookie: { type: "apiKey", in: "cookie", name: "sid", key },
  bearer: { type: "bearer", token: key },
  basic: { type: "basic", username: "reports", password: key },
  keyAsUser: { type: "basic", username: key, password: { env: "FILLER" } },
  uuid: { type: "bearer", token: { env: "UUID" } },
  unset: { type: "bearer", token: { env: "NOT_SET" } },
  machine: { type: "clientCredentials", tokenUrl: `${provider.origin}/token`, clientId: "gateway", clientSecret: key },
};
const services = Object.fromEntries(
  Object.keys(credentials).map((name) => [name, { spec: "api.json", credential: name }]),
);
services.machine.baseUrl = provider.origin;
const paths = {
  "/items": {
    get: operation({ parameters: [query("key"), parameter("header", "X-Key"), parameter("header", "Authorization")] }),
  },
};
const gateway = await serve({
  config: {
    credentials,
    services,
    limits: { callsPerMinute: 20, adminKeyFailuresPerHour: 3, registrationsPerHour: 2 },
  },
  files: { "api.json": openApi(upstream.origin, paths) },
  secrets: { API_KEY: SECRET, ACCESS: "access-secret", FILLER: "X", UUID },
});
const client = await gateway.client();
const read = (service, more) => client.call("api_get", { service, path: "/items", ...more });
const BASIC = btoa(`reports:${SECRET}`);

test("a key that stands as the user name is removed too", async () => {
  upstream.answer = () => ({ status: 401, body: { message: `Invalid key ${SECRET}` } });
  expect((await read("keyAsUser")).error.upstream).toEqual({ message: "Invalid key [redacted]" });
});

test("a key of hex digits is removed in the other case too", async () => {
  upstream.answer = () => ({ body: { key: UUID.toUpperCase() } });
  expect((await read("uuid")).data).toEqual({ key: "[redacted]" });
});

test.each([
  ["header", { headers: { "x-key": `Token ${SECRET}`, "cf-access-client-secret": "access-secret" } }],
  ["query", { rawUrl: "/items?key=s3cret%2Fwith%2Bmarks" }],
  ["cookie", { headers: { cookie: `sid=${SECRET}` } }],
  ["bearer", { headers: { authorization: `Bearer ${SECRET}` } }],
  ["basic", { headers: { authorization: `Basic ${BASIC}` } }],
])("a %s credential is sent, and removed where the upstream echoes it", async (service, sent) => {
  const { text } = await read(service);
  expect(upstream.requests).toMatchObject([sent]);
  expect(text).toContain("[redacted]");
  for (const secret of ["s3cret", "access-secret", BASIC, client.token]) expect(text).not.toContain(secret);
});

test("a secret that comes back in JSON escapes is removed too", async () => {
  upstream.answer = () => ({ body: '{"echo":"\\u00733cret\\/with+marks"}' });
  expect((await read("bearer")).data).toEqual({ echo: "[redacted]" });
});

test.each([
  ["header", { headers: { "x-key": "mine" } }],
  ["query", { query: { key: "mine" } }],
  ["bearer", { headers: { Authorization: "Bearer mine" } }],
])("an agent cannot set the place of a %s credential", async (service, args) => {
  expect([(await read(service, args)).error.type, upstream.requests]).toEqual(["schema_validation", []]);
});

test("a missing secret is named", async () => {
  expect((await read("unset")).error).toMatchObject({
    type: "not_configured",
    message: expect.stringContaining("NOT_SET"),
  });
});

test("a client-credentials token is fetched once for many calls, and again when it is refused", async () => {
  await Promise.all([read("machine"), read("machine"), read("machine")]);
  expect(provider.access.size).toBe(1);
  provider.access.clear();
  expect((await read("machine")).outcome).toBe("ok");
});

test("agent tokens are created, listed, revoked and expire", async () => {
  const monban = (...args) => gateway.project.monban(["token", ...args, "--url", gateway.origin]);
  const token = (await monban("create", "--user", "reports")).stdout.trim();
  await connect(gateway.url(), token);
  const listed = JSON.parse((await monban("list", "--json")).stdout).find(({ user }) => user === "reports");
  expect(listed).toMatchObject({ scopes: ["mcp:read"], lastUsedAt: expect.any(String) });
  expect(JSON.stringify(listed)).not.toContain(token.split("_").at(-1));

  await expect(connect(gateway.url(), `${token.slice(0, -4)}0000`)).rejects.toThrow();
  expect((await monban("revoke", listed.id)).code).toBe(0);
  await expect(connect(gateway.url(), token)).rejects.toThrow();
  const brief = await monban("create", "--user", "brief", "--expires", "1ms");
  expect([brief.code, brief.stdout.trim().length]).toEqual([0, token.length]);
  await expect(connect(gateway.url(), brief.stdout.trim())).rejects.toThrow();
  expect(await monban("create", "--user", "x", "--role", "nope")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("roles"),
  });
});

test("callsPerMinute holds for each user apart", async () => {
  const busy = await gateway.client({ user: "busy" });
  const results = await Promise.all(
    Array.from({ length: 22 }, () => busy.call("api_get", { service: "bearer", path: "/items" })),
  );
  expect(results.filter(({ error }) => error?.type === "rate_limited" && error.retryAfter > 0)).toHaveLength(2);
  expect(upstream.requests).toHaveLength(20);
  expect((await read("bearer")).outcome).toBe("ok");
});

test("registrations and wrong admin keys are limited", async () => {
  async function statuses(count, path, init) {
    const seen = [];
    while (seen.length < count) seen.push((await fetch(`${gateway.origin}${path}`, init)).status);
    return seen;
  }
  const body = JSON.stringify({ redirect_uris: ["http://127.0.0.1:1/"] });
  expect(
    await statuses(3, "/register", { method: "POST", headers: { "content-type": "application/json" }, body }),
  ).toEqual([201, 201, 429]);
  expect(await statuses(4, "/admin/status", { headers: { authorization: "Bearer wrong" } })).toEqual([
    401, 401, 401, 429,
  ]);
});
