import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { connect } from "../support/client.ts";
import { operation, query } from "../support/document.ts";
import { auditRecords, decide, signedIn } from "../support/people.ts";
import { refusalsIn, underProductionRules } from "../support/production.ts";
import { openApi } from "../support/project.ts";
import { serve, untilEnd } from "../support/suite.ts";
import { FAILING_KV, seeded, startFaultyUpstream, tenantsOf } from "./faulty-upstream.ts";

const CALLS = Number(process.env.FAULT_CALLS ?? 2000);
const CALLS_BETWEEN_CRASHES = Math.min(CALLS / 4, 4000);
const USERS = 12;
const PLAN_STEPS = 5;

const upstream = untilEnd(await startFaultyUpstream(seeded(2)));
const marked = operation({ parameters: [query("tenant"), query("mark")] });
const paths = {
  "/tenants": { get: operation() },
  "/kept": { get: marked },
  "/rows": { get: marked, post: marked, put: marked, delete: marked },
};
const operations = { "/tenants": { tenantIn: false }, "/kept": { cache: "1m" }, "PUT /rows": { writes: "allow" } };
const gateway = await serve({
  config: {
    limits: { callsPerMinute: 1_000_000, signInsPerMinute: 10_000, registrationsPerHour: 10_000 },
    signIn: { allow: ["anyone"] },
    credentials: { api: upstream.credential },
    tenants: { api: { in: ["query.tenant"], list: [{ service: "api", operation: "/tenants", rows: "@" }] } },
    services: {
      api: {
        spec: "api.json",
        credential: "api",
        tenancy: "api",
        timeout: "1s",
        approval: { record: false },
        operations,
      },
    },
  },
  files: { "api.json": openApi(upstream.origin, paths) },
  prelude: `${FAILING_KV}\n${underProductionRules()}`,
});

const run = { plans: [], calls: 0, crashes: 0, outcomes: {}, texts: [], crossed: [], relinked: [], allowed: new Map() };

async function persist(attempt) {
  for (let tries = 1; ; tries++) {
    try {
      return await attempt();
    } catch (error) {
      if (tries === 200) throw error;
      await sleep(100);
    }
  }
}

// The upstream signs in whoever is its `user`, so one person goes there at a time.
let signingIn = Promise.resolve();
function asUser(user, attempt) {
  signingIn = signingIn.then(() => persist(() => attempt(Object.assign(upstream, { user }))));
  return signingIn;
}

async function newPerson(user) {
  const { token, browser } = await asUser(user, () => signedIn(gateway.url()));
  return { user, browser, links: 0, client: await persist(() => connect(gateway.url(), token)) };
}

async function relink(person, url) {
  Object.assign(person, { links: person.links + 1, linking: true });
  run.relinked.push(person.user);
  await asUser(person.user, async () => {
    const { html } = await person.browser.submit(await person.browser.open(url));
    if (!html.includes("Account linked")) throw new Error("Not linked");
  });
  person.linking = false;
}

let restarting;
async function call(person, tool, args, tenant) {
  await restarting;
  await signingIn;
  // A call that overlaps a new link says nothing of that link.
  const links = person.linking ? undefined : person.links;
  if (++run.calls % CALLS_BETWEEN_CRASHES === 0 && upstream.failing) {
    run.crashes++;
    restarting = gateway.restart();
  }
  const result = await person.client.call(tool, args).catch(() => ({ outcome: "no answer" }));
  const outcome = result.error?.type ?? result.outcome;
  run.outcomes[outcome] = (run.outcomes[outcome] ?? 0) + 1;
  run.texts.push(result.text);
  if (result.data?.user && (result.data.user !== person.user || result.data.tenant !== tenant))
    run.crossed.push(result);
  if (outcome === "auth_required" && links === person.links) await relink(person, result.error.url);
  return result;
}

/** A script's writes, of which the person approves some, under commits that race the approval and each other. */
async function actOnPlan(person, tenant, random) {
  const marks = Array.from({ length: PLAN_STEPS }, () => crypto.randomUUID());
  const code = `for (const mark of ${JSON.stringify(marks)}) await api.post("/rows", { tenant: "${tenant}", query: { mark } });`;
  const plan = await call(person, "run", { code });
  if (!plan.error?.approval) return;
  const ticked = marks.filter((_, index) => index === 0 || random() < 0.8);
  for (const mark of ticked) run.allowed.set(mark, `${person.user} ${tenant}`);
  const entry = { marks, reported: 0 };
  run.plans.push(entry);
  async function commit(skipFailed) {
    const { data } = await call(person, "commit", { id: plan.error.approval.id, skipFailed });
    entry.reported = Math.max(entry.reported, data?.sent ?? 0);
  }
  const step = ticked.map((mark) => String(marks.indexOf(mark) + 1));
  await Promise.all([commit(), decide(person.browser, plan, "approve", { step }).catch(() => {})]);
  await Promise.all([commit(), commit()]);
  await Promise.all([commit(true), commit(true)]);
}

async function act(person, random) {
  const pick = (values) => values[Math.floor(random() * values.length)];
  const [tenant, mark] = [(random() < 0.9 && person.tenant) || pick(tenantsOf(person.user)), crypto.randomUUID()];
  const args = { path: "/rows", query: { tenant, mark } };
  const allow = () => run.allowed.set(mark, `${person.user} ${tenant}`);
  const kind = random();
  if (kind < 0.05) {
    person.tenant = tenant;
    return call(person, "set_current_tenant", { tenant_id: tenant });
  }
  if (kind < 0.08) return actOnPlan(person, tenant, random);
  if (kind < 0.8) return call(person, "api_get", { path: pick(["/rows", "/kept"]), query: { tenant } }, tenant);
  if (kind < 0.87) return allow() && call(person, "api_put", args, tenant);
  const draft = await call(person, pick(["api_post", "api_delete"]), args);
  if (!draft.error?.approval) return undefined;
  const verdict = pick(["approve", "approve", "approve", "reject"]);
  if (verdict === "approve") allow();
  const commit = () => call(person, "commit", { id: draft.error.approval.id }, tenant);
  await Promise.all([commit(), decide(person.browser, draft, verdict).catch(() => {})]);
  await Promise.all([commit(), commit()]);
  return commit();
}

/** Every run of 36 characters that could be one of the upstream's tokens. */
const tokensIn = (text = "") => text.match(/[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}/g) ?? [];

test(`${CALLS} calls under faults and crashes lose and repeat nothing`, { timeout: 120_000 + CALLS * 50 }, async () => {
  const people = [];
  for (let user = 1; user <= USERS; user++) people.push(await newPerson(String(user)));
  upstream.failing = true;
  await Promise.all(
    [...people, ...people].map(async (person, at) => {
      for (const random = seeded(1_000_003 * (at + 1)); run.calls < CALLS; ) await act(person, random);
    }),
  );
  upstream.failing = false;
  await restarting;
  const { writes, refused, issued } = upstream;
  console.log({
    ...run.outcomes,
    crashes: run.crashes,
    writes: writes.length,
    plans: run.plans.length,
    relinked: run.relinked.length,
  });

  expect([writes.length > CALLS / 100, gateway.output().includes("KV failed")]).toEqual([true, true]);
  expect(new Set(writes.map(({ mark }) => mark)).size).toBe(writes.length);
  expect(writes.filter(({ mark, user, tenant }) => run.allowed.get(mark) !== `${user} ${tenant}`)).toEqual([]);
  expect(run.crashes).toBeGreaterThan(0);
  expect([refusalsIn(gateway), gateway.output().includes("production: evicted UserState")]).toEqual([[], true]);

  const arrival = new Map(writes.map(({ mark }, index) => [mark, index]));
  const plans = run.plans.map(({ marks, reported }) => ({
    reported,
    order: marks.flatMap((mark) => arrival.get(mark) ?? []),
  }));
  expect(plans.filter(({ order }) => order.length > 1).length).toBeGreaterThan(CALLS / 500);
  for (const { order, reported } of plans) {
    expect(order).toEqual(order.toSorted((a, b) => a - b));
    expect(reported).toBeLessThanOrEqual(order.length);
  }
  expect(run.texts.filter((text) => text?.includes('"data":{"user":')).length).toBeGreaterThan(CALLS / 10);
  expect([run.crossed, run.outcomes.internal]).toEqual([[], undefined]);

  const secrets = new Set(issued);
  expect(tokensIn(issued[0])).toEqual([issued[0]]);
  expect([...run.texts, gateway.output()].flatMap(tokensIn).filter((token) => secrets.has(token))).toEqual([]);

  const times = (users, user) => users.filter((each) => each === user).length;
  for (const { user } of people) expect(times(run.relinked, user)).toBeLessThanOrEqual(times(refused, user));

  const records = await auditRecords(gateway, { event: "write_sending" });
  // The steps of one batch share a correlation id, so each id must have as many records as writes.
  const recorded = Map.groupBy(records, ({ correlationId }) => correlationId);
  const sent = [...Map.groupBy(writes, ({ correlationId }) => correlationId)];
  expect(sent.filter(([id, { length }]) => (recorded.get(id)?.length ?? 0) < length)).toEqual([]);
});
