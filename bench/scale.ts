import { auditRecords, ownerBrowser } from "../test/support/people.ts";
import { reading, writing } from "./support/api.ts";
import { startGateway } from "./support/gateway.ts";
import { percentile, repeat, rounded, timed } from "./support/timing.ts";

export const title = "The usual amount and ten times as much: milliseconds, and the isolate's megabytes";

async function open(browser, url) {
  const { status } = await browser.open(url);
  if (status !== 200) throw new Error(`${url} answered ${status}`);
}

/** `add` makes one more of a thing, and `use` is the request that goes through the most of them. */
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
];

export async function measure() {
  const rows = [];
  for (const { name, usual, add, use } of CASES) {
    const gateway = await startGateway({ inspected: true });
    const given = { gateway, person: await gateway.person(), owner: await ownerBrowser(gateway) };
    let made = 0;
    for (const count of [usual, usual * 10]) {
      while (add && made < count) await add(given, made++);
      const work = () => use(given, count);
      const ms = rounded(percentile(await repeat(15, () => timed(work))));
      const inNewIsolate = () =>
        gateway
          .restart()
          .then(work)
          .then(() => gateway.inspector.megabytes());
      const megabytes = Math.max(...(await repeat(3, inNewIsolate)));
      rows.push({ what: name, count, ms, megabytes });
    }
    await gateway.stop();
  }
  return rows;
}
