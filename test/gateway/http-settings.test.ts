import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { operation, query } from "../support/document.ts";
import { openApi } from "../support/project.ts";
import { serve, upstreamServer } from "../support/suite.ts";

const upstream = await upstreamServer(() => ({ body: { count: upstream.requests.length } }));
const [allowed, unnamed] = [await upstreamServer(), await upstreamServer()];
const paths = { "/items": { get: operation({ parameters: [query("q")] }), post: operation() } };
const services = {
  plain: {},
  impatient: { timeout: "200ms", retries: 0 },
  serial: { pace: { gap: "100ms" } },
  hourly: { pace: { rate: "2/h" } },
  perTenant: { tenancy: "shop", pace: { rate: "1/h", per: "tenant" } },
  shared: { pace: { rate: "100/s" }, retries: 0 },
  cached: { cache: "1h", tenancy: "shop", retries: 0 },
  brief: { cache: "100ms" },
  moving: { redirects: ["self", allowed.origin], credential: "key" },
  withPassword: { redirects: [allowed.origin], credential: "password" },
  withoutPassword: { redirects: [allowed.origin], credential: "keyAsUser" },
};
const gateway = await serve({
  config: {
    credentials: {
      key: { type: "apiKey", name: "X-Key", key: { env: "API_KEY" } },
      password: { type: "basic", username: "reports", password: { env: "API_KEY" } },
      keyAsUser: { type: "basic", username: { env: "API_KEY" } },
    },
    tenants: { shop: { header: "X-Shop" } },
    services: Object.fromEntries(
      Object.entries(services).map(([name, more]) => [name, { spec: "api.json", writes: "allow", ...more }]),
    ),
  },
  files: { "api.json": openApi(upstream.origin, paths) },
  secrets: { API_KEY: "the-key" },
});
const [client, sameUser, other] = [
  await gateway.client({ tenant: "a" }),
  await gateway.client({ tenant: "b" }),
  await gateway.client({ user: "other", tenant: "a" }),
];
const read = (service, caller = client, q = undefined) =>
  caller.call("api_get", { service, path: "/items", query: { q } });
const write = (service) => client.call("api_post", { service, path: "/items" });
const failing = (times, reply) => () => (upstream.requests.length <= times ? reply : { body: {} });

test("a read is retried twice, and a write never", async () => {
  upstream.answer = failing(2, { status: 503, body: {} });
  expect([(await read("plain")).outcome, upstream.requests.length]).toEqual(["ok", 3]);
  upstream.answer = () => ({ status: 503, body: {} });
  expect([(await write("plain")).error.type, upstream.requests.length]).toEqual(["outcome_unknown", 4]);
});

test("a short Retry-After is waited for", async () => {
  const times = [];
  upstream.answer = () =>
    times.push(Date.now()) === 1 ? { status: 429, headers: { "retry-after": "1" }, body: {} } : { body: {} };
  expect((await read("plain")).outcome).toBe("ok");
  expect(times[1] - times[0]).toBeGreaterThanOrEqual(1000);
});

test.each([
  [429, { "retry-after": "120" }],
  [503, { "retry-after": "120" }],
  [403, { "x-ratelimit-remaining": "0", "x-ratelimit-reset": "120" }],
])("a long wait (%i %j) is returned", async (status, headers) => {
  upstream.answer = () => ({ status, headers, body: {} });
  expect([(await read("plain")).error, upstream.requests.length]).toMatchObject([
    { type: "rate_limited", retryAfter: 120 },
    1,
  ]);
});

test("a request times out, before its headers or within its body", async () => {
  upstream.answer = () => undefined;
  expect([(await read("impatient")).error.type, (await write("impatient")).error.type]).toEqual([
    "upstream_failure",
    "outcome_unknown",
  ]);
  upstream.answer = (_, response) => void response.writeHead(200, { "content-type": "application/json" }).write("[1]");
  expect((await read("impatient")).error.type).toBe("upstream_failure");
});

test("with a gap, all users' requests go one at a time, counted from the end of each reply", async () => {
  const [gaps, ends] = [[], []];
  upstream.answer = async () => {
    gaps.push(Date.now() - (ends[gaps.length - 1] ?? (gaps.length ? Number.NaN : 0)));
    await sleep(60);
    ends.push(Date.now());
    return { body: {} };
  };
  await Promise.all([read("serial"), read("serial", other), read("serial"), read("serial", other)]);
  expect(gaps.map((gap) => gap >= 99)).toEqual([true, true, true, true]);
});

test("a queue too long for the deadline refuses, across users or for each tenant", async () => {
  const types = async (service, callers) => {
    const seen = [];
    for (const caller of callers) seen.push((await read(service, caller)).error?.type);
    return seen;
  };
  expect(await types("hourly", [client, other, sameUser])).toEqual([undefined, undefined, "rate_limited"]);
  expect(await types("perTenant", [client, sameUser, other])).toEqual([undefined, undefined, "rate_limited"]);
  expect(upstream.requests).toHaveLength(4);
});

test("one caller's throttling makes everyone wait", async () => {
  upstream.answer = () => ({ status: 429, headers: { "retry-after": "600" }, body: {} });
  await read("shared");
  expect([(await read("shared", other)).error.type, upstream.requests.length]).toEqual(["rate_limited", 1]);
});

test("a cached reply keeps its time, never crosses users or tenants, and goes with a write", async () => {
  const first = await read("cached");
  expect((await read("cached")).text).toBe(first.text);
  expect([(await read("cached", sameUser)).data, (await read("cached", other)).data]).toEqual([
    { count: 2 },
    { count: 3 },
  ]);
  await write("cached");
  expect((await read("cached")).data).toEqual({ count: 5 });
});

test("an error is not cached, and a reply only for its lifetime", async () => {
  upstream.answer = failing(1, { status: 500, body: {} });
  expect([(await read("cached", client, "error")).outcome, (await read("cached", client, "error")).outcome]).toEqual([
    "error",
    "ok",
  ]);
  await read("brief");
  await sleep(150);
  await read("brief");
  expect(upstream.requests).toHaveLength(4);
});

test("identical reads in flight share one request", async () => {
  upstream.answer = () => sleep(200, { body: { slow: true } });
  const results = await Promise.all(Array.from({ length: 5 }, () => read("cached", client, "shared")));
  expect([results.map(({ data }) => data.slow), upstream.requests.length]).toEqual([Array(5).fill(true), 1]);
});

test("a read's redirect is followed only to named origins, and no credential crosses", async () => {
  const to =
    (location) =>
    ({ url }) =>
      url.pathname === "/items" ? { status: 307, headers: { location } } : { body: {} };
  upstream.answer = to("/moved");
  await read("moving");
  expect(upstream.requests[1]).toMatchObject({ rawUrl: "/moved", headers: { "x-key": "the-key" } });

  upstream.answer = to(`${allowed.origin}/%93%8C`);
  expect([(await read("moving")).outcome, (await write("moving")).outcome]).toEqual(["ok", "error"]);
  expect(allowed.requests.map(({ headers }) => headers["x-key"])).toEqual([undefined]);

  upstream.answer = to(`${unnamed.origin}/file`);
  expect([(await read("moving")).outcome, unnamed.requests]).toEqual(["error", []]);
});

test.each(["withPassword", "withoutPassword"])(
  "a basic credential %s stops only a redirect that holds it",
  async (service) => {
    upstream.answer = () => ({ status: 307, headers: { location: `${allowed.origin}/file?key=the-key` } });
    expect([(await read(service)).outcome, allowed.requests]).toEqual(["error", []]);

    upstream.answer = () => ({ status: 307, headers: { location: `${allowed.origin}/file` } });
    expect((await read(service)).outcome).toBe("ok");
    expect(allowed.requests.map(({ headers }) => headers.authorization)).toEqual([undefined]);
  },
);

test.each([
  [301, "/items/", "error"],
  [308, "/v2/items", "error"],
  [301, "/items/?q=open", "ok"],
  [302, "/exports/7", "ok"],
])("a filtered read that gets a %i to %s is %s", async (status, location, outcome) => {
  upstream.answer = ({ url }) => (url.pathname === "/items" ? { status, headers: { location } } : { body: { id: 1 } });
  expect((await read("moving", client, "open")).outcome).toBe(outcome);
});

test("an error inside a 200 does not answer the next read from the cache", async () => {
  upstream.answer = failing(1, { body: { success: false, message: "Busy" } });
  expect((await read("cached", client, "busy")).warnings).toHaveLength(1);
  expect([(await read("cached", client, "busy")).warnings, upstream.requests.length]).toEqual([undefined, 2]);
});
