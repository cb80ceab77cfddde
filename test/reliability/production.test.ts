// The main flows under Cloudflare's rules, which test/support/production.ts describes.
import { expect, test } from "vitest";
import { connect } from "../support/client.ts";
import { integer, list, object, operation, query } from "../support/document.ts";
import { acceptsToken, plainOAuthClient } from "../support/oauth-client.ts";
import { adminJson, decide, signedIn } from "../support/people.ts";
import { refusalsIn, underProductionRules } from "../support/production.ts";
import { OWN_SECRETS, openApi } from "../support/project.ts";
import { startProvider } from "../support/provider.ts";
import { serve, untilEnd } from "../support/suite.ts";

const ROWS = Array.from({ length: 120 }, (_, id) => ({ id }));
const SECRETS = { CLIENT_SECRET: "the-machine-client-secret" };
const written = [];
let beforeCachedReply = async () => {};

const upstream = untilEnd(
  await startProvider(async ({ method, url, text }) => {
    if (method === "POST") return { body: { id: written.push(JSON.parse(text).number) } };
    if (url.pathname === "/cached") {
      const body = { writes: written.length };
      await beforeCachedReply();
      return { body };
    }
    const offset = Number(url.searchParams.get("offset"));
    return { body: { rows: ROWS.slice(offset, offset + 2), total: ROWS.length } };
  }),
);
const requestsTo = (path) => upstream.requests.filter(({ url }) => url.pathname === path).length;

/** Runs inside the Worker. It adds routes that use the platform directly, and two switches. */
function addProbes({ bundle, bindings }) {
  const switches = {};
  const kv = bindings.OAUTH_KV;
  const user = () => bindings.USERS.getByName("owner");
  async function successesOf(times, attempt) {
    let done = 0;
    try {
      for (; done < times; done++) await attempt();
    } catch {} // the limit
    return done;
  }
  const probes = {
    set: (values) => Object.assign(switches, values),
    outside: ({ url }) => successesOf(60, async () => (await fetch(url)).text()),
    internal: () => successesOf(1100, () => user().links),
    kv: async () => ({
      writes: await successesOf(2, () => kv.put("probe:key", "1")),
      value: await kv.get("probe:key"),
      listed: (await kv.list({ prefix: "probe:" })).keys,
    }),
    // Earlier versions let the OAuth library write these same keys and values to KV.
    async moveToKv({ clientId, grantId }) {
      const directory = () => bindings.DIRECTORY.getByName("directory");
      const prefixes = [`client:${clientId}`, `grant:owner:${grantId}`, `token:owner:${grantId}`];
      let moved = 0;
      for (const prefix of prefixes) {
        const holder = prefix.startsWith("client:") ? directory : user;
        for (const key of await holder().oauthRecords.keys(prefix)) {
          await kv.put(key, await holder().oauthRecords.get(key));
          await holder().oauthRecords.put(key, null, 0);
          moved++;
        }
      }
      return moved;
    },
  };
  const { fetch: serveRequest } = bundle.default;
  bundle.default.fetch = async (request, ...rest) => {
    const name = new URL(request.url).pathname.split("/probe/")[1];
    return name ? Response.json(await probes[name](await request.json())) : serveRequest(request, ...rest);
  };

  // `staleClass`: its objects still run with the secret from before the last deploy.
  const entrances = { UserState: "reseal", ScriptRunner: "reseal", UpstreamState: "discardClientToken" };
  for (const [className, name] of Object.entries(entrances)) {
    const { prototype } = bundle[className];
    const real = prototype[name];
    prototype[name] = function (...args) {
      if (switches.staleClass === className) this.env = { ...this.env, MONBAN_SECRET: this.env.MONBAN_SECRET_PREVIOUS };
      return real.apply(this, args);
    };
  }

  // `shortWait`: a call waits a moment for its script, and not 45 s.
  const { setTimeout: realTimeout } = globalThis;
  globalThis.setTimeout = (callback, ms, ...rest) =>
    realTimeout(callback, switches.shortWait && ms > 40_000 && ms <= 45_000 ? 1 : ms, ...rest);
}

const paths = {
  "/rows": {
    get: operation({
      parameters: [query("offset", integer), query("limit", { ...integer, default: 2, maximum: 2 })],
      reply: object({ rows: list(object({ id: integer })), total: integer }),
    }),
    post: operation({ body: object({ number: integer }) }),
  },
  "/cached": { get: operation({ parameters: [query("key")] }) },
};
const operations = { "/cached": { cache: "1h" } };
const gateway = await serve({
  config: {
    limits: { callsPerMinute: 100_000, signInsPerMinute: 1000 },
    signIn: { allow: ["anyone"] },
    credentials: {
      api: upstream.credential,
      machine: {
        type: "clientCredentials",
        tokenUrl: `${upstream.origin}/token`,
        clientId: "gateway",
        clientSecret: { env: "CLIENT_SECRET" },
      },
    },
    services: {
      api: { spec: "api.json", credential: "api", approval: { record: false }, operations },
      machine: { spec: "api.json", credential: "machine" },
    },
    servers: { default: { services: ["api"] }, machine: { services: ["machine"] } },
  },
  files: { "api.json": openApi(upstream.origin, paths) },
  secrets: SECRETS,
  prelude: underProductionRules(addProbes),
});
const probe = async (name, values = {}) =>
  (await fetch(`${gateway.origin}/probe/${name}`, { method: "POST", body: JSON.stringify(values) })).json();

const oauth = plainOAuthClient(gateway);
const resource = gateway.url("machine");
const works = ({ access_token }) => acceptsToken(resource, access_token);
const person = await signedIn(gateway.url());

async function approveAndCommit(draft) {
  await decide(person.browser, draft);
  let result = await person.call("commit", { id: draft.error.approval.id });
  while (result.next) result = await person.call("commit", result.next);
  return result;
}
const write = async (number) => approveAndCommit(await person.call("api_post", { path: "/rows", body: { number } }));

test("a client signs in and refreshes several times within a second, and each token works at once", async () => {
  let tokens = await oauth.signIn({ resource });
  for (let round = 0; round < 3; round++) {
    tokens = await oauth.refresh(tokens);
    expect([tokens.status, await works(tokens)]).toEqual([200, true]);
  }
});

test("revoking an access token ends that token at once, and revoking the refresh token ends the connection", async () => {
  const first = await oauth.signIn({ resource });
  const second = await oauth.refresh(first);
  const revoke = (token) => oauth.token({ client_id: first.client_id, token });
  expect([await works(first), await works(second)]).toEqual([true, true]);
  await revoke(first.access_token);
  expect([await works(first), await works(second)]).toEqual([false, true]);

  await revoke(second.refresh_token);
  expect([await works(second), (await oauth.refresh(second)).error]).toEqual([false, "invalid_grant"]);
  const { records } = await adminJson(gateway, "/users/owner/audit?event=connection_revoked");
  expect(records).toHaveLength(1);
});

test("a revocation with a wrong token ends nothing, and a code that is used twice ends its connection", async () => {
  const { client_id } = await oauth.register();
  const exchange = { ...(await oauth.consent(oauth.authorizationUrl({ client_id }, { resource }))), client_id };
  const tokens = await oauth.token(exchange);
  await oauth.token({ client_id, token: `${tokens.refresh_token}x` });
  expect(await works(tokens)).toBe(true);
  expect([(await oauth.token(exchange)).error, await works(tokens)]).toEqual(["invalid_grant", false]);
});

test("a list of more pages than one invocation may fetch is read whole, by calls and by a script", async () => {
  const rows = [];
  for (let args = { path: "/rows", pages: 50 }; args; ) {
    const { data, next } = await person.call("api_get", args);
    rows.push(...data.rows);
    args = next;
  }
  expect(rows).toEqual(ROWS);
  expect(await person.call("run", { code: 'return await api.all("/rows")' })).toMatchObject({
    outcome: "ok",
    data: ROWS,
  });
});

test("a draft is sent once, and so is each step of a plan that is longer than one invocation may send", async () => {
  expect((await write(-1)).outcome).toBe("ok");
  const code = 'for (let number = 0; number < 60; number++) await api.post("/rows", { body: { number } });';
  expect(await approveAndCommit(await person.call("run", { code }))).toMatchObject({
    outcome: "ok",
    data: { sent: 60 },
  });
  expect(written).toEqual(Array.from({ length: 61 }, (_, index) => index - 1));
});

test("a reply is cached although its object was evicted during the request, unless a write came between", async () => {
  const read = async (key) => (await person.call("api_get", { path: "/cached", query: { key } })).data.writes;
  await read("a");
  await read("a");
  expect(requestsTo("/cached")).toBe(1);

  beforeCachedReply = () => write(-2);
  const before = await read("b");
  beforeCachedReply = async () => {};
  expect(await read("b")).toBe(before + 1);
});

test("none of that met a limit, although the rules are in force", async () => {
  expect(refusalsIn(gateway)).toEqual([]);
  for (const name of ["UserState", "Directory", "UpstreamState", "ScriptRunner"])
    expect(gateway.output()).toContain(`production: evicted ${name}`);
  expect([await probe("outside", { url: upstream.origin }), await probe("internal")]).toEqual([50, 1000]);
  expect(await probe("kv")).toEqual({ writes: 1, value: null, listed: [] });
  await expect.poll(() => refusalsIn(gateway)).toHaveLength(3);
});

test("rotate succeeds only once every object has the new secret, and then nothing is lost", async () => {
  const machine = await gateway.client({ server: "machine" });
  expect((await machine.call("api_get", { path: "/cached" })).outcome).toBe("ok");
  await probe("set", { shortWait: true });
  const { next } = await person.call("run", { code: 'return (await api.all("/rows")).length' });
  await probe("set", { shortWait: false });
  expect((await person.call("run", next)).data).toBe(ROWS.length);

  const MONBAN_SECRET = "another-secret-of-at-least-32-characters";
  await gateway.restart({ secrets: { ...SECRETS, MONBAN_SECRET, MONBAN_SECRET_PREVIOUS: OWN_SECRETS.MONBAN_SECRET } });
  const rotate = () => gateway.project.monban(["rotate", "--url", gateway.origin]);
  const advice = expect.stringContaining("Keep MONBAN_SECRET_PREVIOUS");
  for (const [staleClass, path] of [
    ["ScriptRunner", "/users/owner/reseal"],
    ["UpstreamState", "/credentials/reseal"],
    [null, "/users/owner/reseal?secretId=another"],
  ]) {
    await probe("set", { staleClass });
    expect(await adminJson(gateway, path, "POST")).toEqual({ message: advice });
  }
  await probe("set", { staleClass: "UserState" });
  expect(await rotate()).toMatchObject({ code: 1, stdout: "", stderr: advice });
  await probe("set", { staleClass: null });
  expect(await rotate()).toMatchObject({ code: 0, stdout: expect.stringContaining("1 links and 1 script results") });

  await gateway.restart({ secrets: { ...SECRETS, MONBAN_SECRET } });
  expect((await person.call("api_get", { path: "/cached" })).outcome).toBe("ok");
  expect((await person.call("run", next)).data).toBe(ROWS.length);
  expect((await machine.call("api_get", { path: "/cached" })).outcome).toBe("ok");
});

test("a client, a grant and a token that an earlier version left in KV work, and stay revoked", async () => {
  const old = await oauth.signIn({ resource });
  expect(await probe("moveToKv", { clientId: old.client_id, grantId: old.access_token.split(":")[1] })).toBe(3);
  // A restart ends KV's lag. With the secret back at step 1 of a rotation, `rotate` must not begin.
  await gateway.restart({ secrets: { ...SECRETS, MONBAN_SECRET_PREVIOUS: OWN_SECRETS.MONBAN_SECRET } });
  expect(await adminJson(gateway, "/status")).toMatchObject({ rotating: true, secretChanged: false });

  expect((await (await connect(resource, old.access_token)).tools()).length).toBeGreaterThan(0);
  const fresh = await oauth.refresh(await oauth.refresh(old));
  expect([await works(fresh), (await oauth.refresh(old)).error]).toEqual([true, "invalid_grant"]);
  await oauth.token({ client_id: old.client_id, token: fresh.refresh_token });
  expect([await works(old), await works(fresh), (await oauth.refresh(old)).error]).toEqual([
    false,
    false,
    "invalid_grant",
  ]);
});
