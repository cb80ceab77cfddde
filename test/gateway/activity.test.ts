import { expect, test } from "vitest";
import { dayRange, formatTime } from "../../src/base/time-zone.ts";
import { integer, object, operation, parameter, string } from "../support/document.ts";
import { eventually } from "../support/eventually.ts";
import { auditRecords, decide, ownerBrowser, signedIn, textOf } from "../support/people.ts";
import { openApi } from "../support/project.ts";
import { startProvider } from "../support/provider.ts";
import { serve, untilEnd, upstreamServer } from "../support/suite.ts";

const upstream = await upstreamServer(({ method, url, text }) => {
  if (url.pathname === "/shops") return { body: [{ id: 1, name: "Harbour Books" }] };
  if (method === "GET") return { body: { memo: "old" } };
  const { memo } = JSON.parse(text);
  if (memo === "bad") return { status: 422, body: {} };
  if (memo === "bulk") return { body: { count: 3 } };
  if (memo === "located") return { status: 201, headers: { location: "/deals/a%20b?from=x" }, body: "" };
  const id = Number(url.pathname.split("/")[2] ?? memo);
  return { status: 201, headers: { location: `/deals/${id}` }, body: { id, state: "open", owner: { id: 6 } } };
});
const login = untilEnd(await startProvider());
const body = object({ memo: string });
const paths = {
  "/shops": { get: operation() },
  "/deals": { post: operation({ operationId: "createDeal", body }) },
  "/deals/{id}": {
    put: { ...operation({ parameters: [parameter("path", "id", integer)], body }), summary: "Change a deal" },
  },
};
const direct = { spec: "api.json", writes: "allow" };
const narrow = (output) => {
  return {
    description: "Makes a deal.",
    service: "direct",
    operation: "createDeal",
    arguments: { memo: string },
    output,
  };
};
const config = {
  timeZone: "Pacific/Kiritimati",
  limits: { callsPerMinute: 10_000 },
  signIn: { allow: ["anyone"] },
  credentials: { login: login.credential },
  tenants: { shop: { header: "X-Shop", list: [{ service: "direct", operation: "/shops", rows: "@", label: "name" }] } },
  services: {
    books: { spec: "api.json", tenancy: "shop", approval: { role: "controller" } },
    direct,
    hidden: { ...direct, drop: ["id"] },
  },
  narrowTools: { with_id: narrow("{deal: id}"), without_id: narrow(["state"]) },
  servers: { default: {}, narrow: { narrowTools: ["with_id", "without_id"] } },
  roles: { clerk: { members: ["anyone"], services: ["books", "direct"] }, controller: { members: ["login:carol"] } },
};
const gateway = await serve({ config, files: { "api.json": openApi(upstream.origin, paths) } });
const person = (user) => signedIn(Object.assign(login, { user }) && gateway.url());
const [alice, carol, owner] = [await person("alice"), await person("carol"), await ownerBrowser(gateway)];
await alice.call("set_current_tenant", { tenant_id: 1 });
const today = () => formatTime(Date.now(), config.timeZone).slice(0, 10);

async function search(query, browser = owner) {
  const page = await browser.open(`${gateway.origin}/activity?${new URLSearchParams(query)}`);
  expect(page.status).toBe(200);
  const rows = page.html.replace(/<(ol|dl)>[\s\S]*?<\/\1>/g, "").match(/<tr><td>[\s\S]*?<\/tr>/g) ?? [];
  return { html: page.html, text: textOf(page), rows: rows.map((html) => textOf({ html })) };
}
const draft = (id) => alice.call("api_put", { service: "books", path: `/deals/${id}`, body: { memo: "new" } });
const idOf = ({ error }) => error.approval.id;
const audit = (...args) => gateway.project.monban(["audit", "--url", gateway.origin, ...args]);

test("a write is one entry under both its author and its approver, however often it is committed", async () => {
  const change = await draft(47);
  expect(change.error?.type, change.text).toBe("approval_required");
  await decide(carol.browser, change);
  for (let round = 0; round < 3; round++) await alice.call("commit", { id: idOf(change) });
  await alice.call("api_put", { service: "direct", path: "/deals/470", body: { memo: "hers alone" } });

  const { rows, html } = await search({ record: "47", day: today(), tenant: "harbour" });
  expect(rows).toEqual([
    expect.stringMatching(/GMT\+14 login:alice.* Approved by login:carol.* Change a deal PUT \/deals\/47 .*Done/),
  ]);
  expect(html).toContain(new URL(change.error.approval.url).pathname);
  expect((await search({ only: "writes" }, carol.browser)).rows).toEqual(rows);
  expect((await search({ record: "47", day: "2020-01-01" })).text).toMatch(/no longer kept.*Nothing in this period/);
  expect((await search({ only: "writes", operation: "change" })).text).toContain("Entries 2 Writes done 2 Errors 0");
});

test("one search finds the step of a plan, and says that a write which names no record may be missing", async () => {
  const code = `for (const id of [311, 312, 313]) await api.put("/deals/" + id, { service: "books", body: { memo: "x" } });`;
  const plan = await alice.call("run", { code });
  await decide(carol.browser, plan);
  expect((await alice.call("commit", { id: idOf(plan) })).data.sent).toBe(3);
  await alice.call("api_post", { service: "direct", path: "/deals", body: { memo: "bulk" } });

  const { rows, text } = await search({ record: "312" });
  expect(rows).toEqual([expect.stringMatching(/alice.* Approved by login:carol.*\/deals\/312 .*Step 2: .*Done/)]);
  expect(text).toContain("1 write in this period names no record");
  expect((await search({ only: "unidentified" })).rows).toEqual([expect.stringContaining("POST /deals")]);
  expect((await search({ operation: "change" })).text).toContain("Entries 6 Writes done 5");
  const { stdout, stderr } = await audit("--record", "312", "--day", today(), "--event", "write_finished");
  expect(JSON.parse(stdout)).toMatchObject({
    user: expect.stringContaining("alice"),
    approver: expect.stringContaining("carol"),
    planStep: 2,
    outcome: "ok",
    tenantName: "Harbour Books",
  });
  expect(stderr).toContain("1 write in this period names no record");
});

test("writes that are refused in a batch count as errors", async () => {
  const drafts = [await draft(1), await draft(2)];
  for (const each of drafts) await decide(carol.browser, each, "reject");
  await alice.call("commit", { ids: drafts.map(idOf) });
  await eventually(async () => expect((await search({ only: "writes" })).text).toContain("Errors 2"));
  expect((await search({ only: "errors" })).rows).toEqual(
    Array(2).fill(expect.stringContaining("Rejected by login:carol")),
  );
});

test("a plan that was rejected halfway is not shown as if nothing had been sent", async () => {
  const code = `for (const memo of ["71", "bad", "73"]) await api.post("/deals", { service: "books", body: { memo } });`;
  const plan = await alice.call("run", { code });
  await decide(carol.browser, plan);
  await alice.call("commit", { id: idOf(plan) });
  await decide(carol.browser, plan, "reject");
  expect((await search({ approvalId: idOf(plan) })).rows).toContainEqual(
    expect.stringMatching(/A plan of 3 writes .*Partly done 1 of 3 done/),
  );
});

test("paging through many people's entries gives each once", async () => {
  // More people than one object asks, so that the search goes down two levels.
  await Promise.all(Array.from({ length: 60 }, (_, index) => gateway.token({ user: `robot-${index}` })));
  const first = await search({ event: "token_created" });
  const before = decodeURIComponent(first.html.match(/before=([^"&]+)">Older/)[1]);
  const second = await search({ event: "token_created", before });
  const names = [...first.rows, ...second.rows].map((row) => row.match(/robot-\d+/)[0]);
  expect([names.length, new Set(names).size]).toEqual([60, 60]);
  expect(second.text).toContain("Entries 60");
});

test("the id of what was made survives a crash, unless configuration withholds it", async () => {
  const [agent, confined] = [await gateway.client(), await gateway.client({ server: "narrow" })];
  const make = (service, memo) => agent.call("api_post", { service, path: "/deals", body: { memo } });
  await make("direct", "801");
  await make("direct", "located");
  await make("direct", "bad");
  await make("hidden", "802");
  await make("hidden", "located");
  await confined.call("with_id", { memo: "803" });
  await confined.call("without_id", { memo: "804" });
  await gateway.restart();

  const records = (await auditRecords(gateway, { event: "write_finished", person: "agent" })).reverse();
  expect(records.map(({ outcome, recordId }) => recordId ?? outcome)).toEqual([
    "801",
    "a b",
    "upstream_rejected",
    "ok",
    "ok",
    "803",
    "ok",
  ]);
});

test.each([
  ["2026-04-07", "Asia/Tokyo", "2026-04-06T15:00Z", 24],
  ["2026-04-07", "Asia/Kathmandu", "2026-04-06T18:15Z", 24],
  ["2026-11-01", "America/New_York", "2026-11-01T04:00Z", 25],
  ["2026-09-06", "America/Santiago", "2026-09-06T04:00Z", 23],
])("the day %s in %s begins at %s and has %i hours", (day, zone, start, hours) => {
  expect(dayRange(day, zone)).toEqual({ start: Date.parse(start), end: Date.parse(start) + hours * 3_600_000 });
});
