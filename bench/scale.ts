import { randomUUID } from "node:crypto";
import { auditRecords, decide, ownerBrowser } from "../test/support/people.ts";
import { reading, writing } from "./support/api.ts";
import { envelopeOf, startGateway } from "./support/gateway.ts";
import { percentile, repeat, rounded, timed } from "./support/timing.ts";

export const title = "The usual amount and ten times as much: milliseconds, and the isolate's megabytes";

async function open(browser, url) {
  const { status } = await browser.open(url);
  if (status !== 200) throw new Error(`${url} answered ${status}`);
}

async function makePlan({ person }, steps) {
  const code = `for (let amount = 1; amount <= ${steps}; amount++)
    await api.post("/order", { query: { tenant: 1 }, body: { name: "${randomUUID()}", amount } });`;
  return envelopeOf(await person.call("run", { code }, "approval_required"));
}

async function approvedPlan(given, steps) {
  const plan = await makePlan(given, steps);
  await decide(given.person.browser, plan);
  return plan;
}

async function sendPlan({ person }, steps, plan) {
  const commit = async (args) => envelopeOf(await person.send("tools/call", { name: "commit", arguments: args }));
  let result = await commit({ id: plan.error.approval.id });
  while (result.next) result = await commit(result.next);
  if (result.data.sent !== steps) throw new Error(`Not all sent: ${JSON.stringify(result).slice(0, 500)}`);
}

/**
 * `add` makes one more of a thing, and `use` is the request that goes through the most of them. `prepare` runs before
 * each `use`, is not timed, and gives it its last argument.
 */
const CASES = [
  {
    name: "rows of a reply, totalled",
    usual: 1000,
    use: ({ person }, count) => person.call("api_get", reading(count, { select: "sum(items[].amount)" })),
  },
  {
    name: "rows of a reply near the cap, cut",
    usual: 9500,
    use: ({ person }, count) => person.call("api_get", reading(count), "partial"),
  },
  {
    name: "users, on the activity page",
    usual: 20,
    add: ({ gateway }, at) => gateway.person(`user-${at}`),
    use: ({ gateway, owner }) => open(owner, `${gateway.origin}/activity`),
  },
  {
    name: "users, on the people page",
    usual: 100,
    add: ({ gateway }, at) => gateway.person(`user-${at}`),
    use: ({ gateway, owner }) => open(owner, `${gateway.origin}/people`),
  },
  {
    name: "rows in a script, totalled",
    usual: 5000,
    use: ({ person }, rows) =>
      person.call("run", {
        code: `const { items } = await api.get("/order", { query: { length: ${rows} } });
          return items.reduce((sum, item) => sum + item.amount, 0);`,
      }),
  },
  { name: "steps of a plan, drafted", usual: 50, rounds: 3, use: makePlan },
  {
    name: "steps of a plan, on its page",
    usual: 50,
    rounds: 3,
    prepare: makePlan,
    use: ({ person }, _, plan) => open(person.browser, plan.error.approval.url),
  },
  { name: "steps of a plan, sent", usual: 50, rounds: 3, prepare: approvedPlan, use: sendPlan },
  {
    name: "drafts, in the inbox",
    usual: 50,
    add: ({ person }, at) => person.call("api_post", writing(at), "approval_required"),
    use: ({ gateway, person }) => open(person.browser, `${gateway.origin}/approvals`),
  },
  {
    name: "audit records, exported",
    usual: 2000,
    add: ({ person }) => person.call("api_get", reading()),
    use: ({ gateway }) => auditRecords(gateway),
  },
  {
    name: "audit records, searched for a record's id",
    usual: 2000,
    add: ({ person }) => person.call("api_get", reading()),
    use: ({ gateway, owner }) => open(owner, `${gateway.origin}/activity?record=47`),
  },
];

export async function measure() {
  const rows = [];
  for (const { name, usual, rounds = 15, add, prepare, use } of CASES) {
    const gateway = await startGateway({ inspected: true });
    const given = { gateway, person: await gateway.person(), owner: await ownerBrowser(gateway) };
    let made = 0;
    for (const count of [usual, usual * 10]) {
      while (add && made < count) await add(given, made++);
      async function timeOfUse() {
        const prepared = await prepare?.(given, count);
        return timed(() => use(given, count, prepared));
      }
      async function megabytesInNewIsolate() {
        const prepared = await prepare?.(given, count);
        await gateway.restart();
        await use(given, count, prepared);
        return gateway.inspector.megabytes();
      }
      const ms = rounded(percentile(await repeat(rounds, timeOfUse)));
      const megabytes = Math.max(...(await repeat(3, megabytesInNewIsolate)));
      rows.push({ what: name, count, ms, megabytes });
    }
    await gateway.stop();
  }
  return rows;
}
