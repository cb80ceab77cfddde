import { setTimeout as sleep } from "node:timers/promises";
import { plainOAuthClient } from "../test/support/oauth-client.ts";
import { decide } from "../test/support/people.ts";
import { reading, writing } from "./support/api.ts";
import { envelopeOf, startGateway } from "./support/gateway.ts";
import { repeat, rounded } from "./support/timing.ts";

export const title = "What Cloudflare counts for one of each, how many fit in a free day, and dollars for a million";

/** The free plan's daily allowance, and the paid plan's dollars for a million beyond what it includes. */
const METERS = {
  requests: [100_000, 0.3],
  "KV reads": [100_000, 0.5],
  "KV writes": [1000, 5],
  "DO requests": [100_000, 0.15],
  "rows read": [5_000_000, 0.001],
  "rows written": [100_000, 1],
};

const COUNTING = `import { env as bindings } from "cloudflare:workers";
{
  const count = (meter, amount = 1) => amount && console.log("meter " + JSON.stringify([meter, amount]));
  const watch = (methods, name, note) => {
    const real = methods[name];
    methods[name] = function (...args) {
      const result = real.apply(this, args);
      note(result);
      return result;
    };
  };
  const kv = Object.getPrototypeOf(bindings.OAUTH_KV);
  watch(kv, "get", () => count("KV reads"));
  for (const name of ["put", "delete", "list"]) watch(kv, name, () => count("KV writes"));
  watch(Object.getPrototypeOf(bindings.USERS), "getByName", () => count("DO requests"));
  // The classes of storage can be reached only from inside an object.
  const { loadAccount } = UserState.prototype;
  UserState.prototype.loadAccount = function (...args) {
    UserState.prototype.loadAccount = loadAccount;
    const { storage } = this.ctx;
    watch(Object.getPrototypeOf(storage), "setAlarm", () => count("rows written"));
    watch(Object.getPrototypeOf(storage.kv), "put", () => count("rows written"));
    watch(Object.getPrototypeOf(storage.sql), "exec", (cursor) =>
      queueMicrotask(() => (count("rows read", cursor.rowsRead), count("rows written", cursor.rowsWritten))));
    return loadAccount.apply(this, args);
  };
}`;

const CONNECTIONS = 300;
const AUDIT_DELAY_MS = 1500;
// Longer than an isolate trusts what it has read of a user.
const PAUSE_MS = 31_000;

export async function measure() {
  let counts = {};
  const count = (meter, amount) => Object.assign(counts, { [meter]: (counts[meter] ?? 0) + amount });
  const log = (line) => line.startsWith("meter ") && count(...JSON.parse(line.slice("meter ".length)));
  const gateway = await startGateway({ appended: COUNTING, log });
  const { fetch } = globalThis;
  globalThis.fetch = (url, init) => {
    if (String(url).startsWith(gateway.origin)) count("requests", 1);
    return fetch(url, init);
  };

  const rows = [];
  async function meter(what, times, work) {
    await sleep(AUDIT_DELAY_MS);
    counts = {};
    await repeat(times, work);
    await sleep(AUDIT_DELAY_MS);
    const meters = Object.entries(METERS).map(([name, [free, price]]) => ({
      name,
      free,
      price,
      used: (counts[name] ?? 0) / times,
    }));
    rows.push({
      what,
      ...Object.fromEntries(meters.map(({ name, used }) => [name, rounded(used)])),
      "a free day": rounded(Math.min(...meters.map(({ free, used }) => free / used))),
      dollars: rounded(meters.reduce((sum, { used, price }) => sum + used * price, 0)),
    });
  }

  const { call, browser } = await gateway.person();
  const read = () => call("api_get", reading());
  await read();
  await meter("read in a burst", 200, read);
  await meter("read every 2 s", 10, () => read().then(() => sleep(2000)));
  await sleep(PAUSE_MS);
  await meter("read after a pause", 1, read);
  await meter("approved write", 10, async (amount) => {
    const draft = envelopeOf(await call("api_post", writing(amount), "approval_required"));
    await decide(browser, draft);
    await call("commit", { id: draft.error.approval.id });
  });
  await meter("first sign-in", 5, (at) => gateway.person(`user-${at}`));

  const oauth = plainOAuthClient(gateway);
  const connections = [];
  await repeat(CONNECTIONS, async () => connections.push(await oauth.signIn()));
  async function refresh(index) {
    connections[index] = await oauth.refresh(connections[index]);
    if (connections[index].status !== 200) throw new Error(`A refresh failed: ${connections[index].error}`);
  }
  const refreshesPerDay = Math.ceil(86_400 / connections[0].expires_in);
  await meter("refresh", 10, () => refresh(0));
  await meter(`a day's refreshes of ${CONNECTIONS} connections`, 1, () =>
    repeat(CONNECTIONS * refreshesPerDay, (count) => refresh(count % CONNECTIONS)),
  );
  globalThis.fetch = fetch;
  await gateway.stop();
  return rows;
}
