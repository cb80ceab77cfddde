import { setTimeout as sleep } from "node:timers/promises";
import { startProvider } from "../support/provider.ts";

/** A repeatable stream of numbers from 0 to 1. It is also run inside the Worker, so it refers to nothing. */
export function seeded(seed) {
  let state = seed;
  return () => {
    state = (state * 48_271) % 2_147_483_647;
    return state / 2_147_483_647;
  };
}

/** KV only caches the catalog, and is seldom called, so every second call fails. */
export const FAILING_KV = `import { env as bindings } from "cloudflare:workers";
{
  const random = (${seeded})(3);
  const methods = Object.getPrototypeOf(bindings.OAUTH_KV);
  for (const name of ["get", "put", "list", "delete"]) {
    const real = methods[name];
    methods[name] = function (...args) {
      if (random() < 0.5) return real.apply(this, args);
      console.log("KV failed");
      return Promise.reject(new Error("KV failed: 500"));
    };
  }
}`;

export const tenantsOf = (user) => [Number(user) % 5, (Number(user) + 1) % 5].map((number) => `t${number}`);

const AFTER_ACTING = [
  (response) => void response.destroy(),
  (response) => sleep(1500).then(() => void response.destroy()),
  () => ({ status: 500, body: {} }),
  () => ({ body: '{"user":' }),
  () => ({ headers: { "content-type": "text/html" }, body: "<html>Maintenance</html>" }),
];
const THROTTLE = { status: 429, headers: { "retry-after": "0" }, body: {} };

/** An API and its token endpoint that fail in every way while `failing`. `writes` are those that it acted on. */
export async function startFaultyUpstream(random) {
  const fails = (share) => upstream.failing && random() < share;
  const anyFault = (response) => AFTER_ACTING[Math.floor(random() * AFTER_ACTING.length)](response);

  const upstream = await startProvider(({ method, url, headers, user }, response) => {
    if (fails(0.01)) return THROTTLE;
    if (url.pathname === "/tenants")
      return fails(0.05) ? anyFault(response) : { body: tenantsOf(user).map((id) => ({ id })) };
    const [mark, tenant] = [url.searchParams.get("mark"), url.searchParams.get("tenant")];
    if (method !== "GET") upstream.writes.push({ mark, user, tenant, correlationId: headers["x-correlation-id"] });
    if (fails(method === "GET" ? 0.03 : 0.2)) return anyFault(response);
    return { body: { user, tenant, echo: headers.authorization } };
  });

  const holders = new Map();
  upstream.fault = (form, response) => {
    for (const [token, user] of upstream.refresh) holders.set(token, user);
    const token = form.get("refresh_token");
    if (!token) return undefined;
    if (fails(0.05)) return THROTTLE;
    if (fails(0.15)) return Promise.resolve(anyFault(response)).then((reply) => reply ?? true);
    if (!upstream.refresh.has(token)) upstream.refused.push(holders.get(token));
    return undefined;
  };
  return Object.assign(upstream, { lifetime: 4, failing: false, writes: [], refused: [] });
}
