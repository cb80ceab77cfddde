import { randomUUID } from "node:crypto";
import { beforeEach, expect, test } from "vitest";
import { connect } from "../support/client.ts";
import { eventually } from "../support/eventually.ts";
import { auditRecords, decide, newBrowser, ownerBrowser, signedIn, textOf } from "../support/people.ts";
import { serveTeam } from "../support/team.ts";

const { gateway, provider, admin, writes } = await serveTeam();
beforeEach(() => {
  writes.length = 0;
});

function join(name) {
  provider.user = name;
  return signedIn(gateway.url());
}
async function browserOf(name) {
  provider.user = name;
  const browser = newBrowser();
  return { browser, page: await browser.submit(await browser.open(`${gateway.origin}/sign-in`)) };
}
const post = (client, service, path = "/notes", memo = randomUUID()) =>
  client.call("api_post", { service, path, body: { memo } });
const reads = async (client) => !(await client.call("api_get", { service: "notes", path: "/notes" })).isError;
const isAccepted = async ({ token }) =>
  (await fetch(gateway.url(), { method: "POST", headers: { authorization: `Bearer ${token}` } })).status !== 401;
const events = async (event) => (await auditRecords(gateway, { event })).map(({ subject }) => subject);

async function approved(client) {
  const draft = await post(client, "notes");
  await decide(client.browser, draft);
  return () => client.call("commit", { id: draft.error.approval.id });
}

test("a line admits with its roles, and loses them one at a time", async () => {
  expect((await browserOf("ann")).page.status).toBe(403);
  await admin("/people/add", { line: "Ann@Example.com", roles: ["clerk"] });
  await admin("/people/add", { line: "ann@example.com", roles: ["pager"] });
  const ann = await join("ann");
  expect([await reads(ann), (await post(ann, "pager")).outcome]).toEqual([true, "ok"]);

  await admin("/people/remove", { line: "ann@example.com", roles: ["pager"] });
  expect([await reads(ann), (await post(ann, "pager")).isError, writes]).toEqual([true, true, ["/notes"]]);
  await admin("/people/remove", { line: "ann@example.com" });
  expect([await isAccepted(ann), (await browserOf("ann")).page.status]).toEqual([false, 403]);
  expect([await events("role_removed"), await events("person_removed")]).toEqual([
    ["ann@example.com"],
    ["ann@example.com"],
  ]);
});

test.each([
  ["/people/add", { line: "ann" }, /names nobody/],
  ["/people/add", { line: "stuff:ann" }, /through: staff\./],
  ["/people/add", { line: "staff:eve", roles: ["clerc"] }, /clerk, controller/],
  ["/people/remove", { line: "staff:bob" }, /in the configuration.*suspend/],
  ["/people/remove", { line: "staff:nobody" }, /not a line that was added/],
  ["/people/suspend", { who: "*@example.com" }, /many people/],
  ["/people/suspend", { who: "group@staff:x" }, /many people/],
  ["/people/suspend", { who: "owner" }, /MONBAN_ADMIN_KEY/],
  ["/people/suspend", { who: "0".repeat(32) }, /Nobody has the id/],
  ["/people/restore", { who: "staff:cy" }, /not suspended/],
  ["/pause", { service: "note" }, /notes, pager, diary/],
])("%s refuses %j", (path, change, message) => expect(admin(path, change)).rejects.toThrow(message));

test("removing a line that names more people than one batch stops every write at once, and then every read", async () => {
  await admin("/people/add", { line: "service:*", roles: ["pager"] });
  const tokens = await Promise.all(Array.from({ length: 24 }, (_, n) => gateway.token({ user: `worker-${n}` })));
  const clients = await Promise.all(tokens.map((token) => connect(gateway.url(), token)));
  const read = (client) =>
    client.call("api_get", { service: "pager", path: "/notes" }).catch(() => ({ isError: true }));
  expect((await read(clients[0])).outcome).toBe("ok");
  await admin("/people/remove", { line: "service:*" });
  await Promise.allSettled(clients.map((client) => post(client, "pager")));
  expect(writes).toEqual([]);
  expect((await Promise.all(clients.map(read))).filter(({ isError }) => !isError)).toEqual([]);
});

test("the alarm brings a new role to everyone whom its line names", async () => {
  const tokens = await Promise.all(
    Array.from({ length: 24 }, (_, n) => gateway.token({ user: `worker-${n}`, roles: ["controller"] })),
  );
  await admin("/people/add", { line: "service:*", roles: ["clerk"] });
  // A restart drops what was queued only in memory, and what the isolate has cached.
  await gateway.restart();
  for (const token of tokens)
    await eventually(async () => expect(await reads(await connect(gateway.url(), token))).toBe(true));
  await admin("/people/remove", { line: "service:*" });
});

test("a pause holds back drafts and direct writes of its service, and resuming loses nothing", async () => {
  const [cy, pager] = [await join("cy"), await gateway.client({ user: "pager", roles: ["pager"] })];
  const commit = await approved(cy);
  await admin("/pause", { service: "notes" });
  expect((await commit()).error.message).toMatch(/Nothing was sent.*paused/);
  expect([await reads(cy), (await post(pager, "pager", "/pings")).outcome]).toEqual([true, "ok"]);
  await admin("/pause", {});
  expect((await post(pager, "pager")).error.type).toBe("forbidden");
  await eventually(async () => {
    const page = textOf(await (await ownerBrowser(gateway)).open(`${gateway.origin}/activity?only=errors`));
    expect(page).toMatch(/Refused Writes were paused.*Approved, not sent Writes were paused/s);
  }, 400);
  await expect(admin("/resume", { service: "notes" })).rejects.toThrow(/Every service is paused/);
  expect([await admin("/resume", {}), writes]).toEqual([{ paused: [] }, ["/pings"]]);
  expect([(await commit()).outcome, writes]).toEqual(["ok", ["/pings", "/notes"]]);
  expect((await events("writes_paused")).sort()).toEqual(["every service", "notes"]);
});

test("suspension ends connections, sessions, links and drafts, and restoring revives none", async () => {
  const bob = await join("bob");
  await bob.browser.submit(await bob.browser.open(`${gateway.origin}/link/own`), { key: "bobs-key" });
  const draft = await post(bob, "notes");
  await decide(bob.browser, draft);
  await admin("/people/suspend", { who: "bob@example.com" });
  const { page } = await browserOf("bob");
  expect([await isAccepted(bob), page.status, page.html.includes("<form")]).toEqual([false, 403, false]);

  await admin("/people/restore", { who: "staff:bob" });
  expect([await isAccepted(bob), (await bob.browser.open(`${gateway.origin}/account`)).url.pathname]).toEqual([
    false,
    "/sign-in",
  ]);
  const again = await join("bob");
  expect([(await again.call("commit", { id: draft.error.approval.id })).isError, writes]).toEqual([true, []]);
  expect((await again.call("api_get", { service: "diary", path: "/notes" })).error.type).toBe("auth_required");
});

test("someone can be suspended before their first sign-in, and so can a service identity", async () => {
  await admin("/people/add", { line: "staff:zed" });
  expect(await admin("/people/suspend", { who: "zed@example.com" })).toMatchObject({ known: false });
  expect(textOf((await browserOf("zed")).page)).toContain("suspended");
  const robot = await gateway.client({ user: "old-robot" });
  await admin("/people/suspend", { who: "service:old-robot" });
  expect(await isAccepted(robot)).toBe(false);
  await expect(gateway.token({ user: "old-robot" })).rejects.toThrow(/suspended/);
});

test("a role's writes: allow lifts approval only from what that role allows, and never for the owner", async () => {
  const robot = await gateway.client({ user: "robot", roles: ["robot", "clerk"] });
  const owner = await ownerBrowser(gateway);
  const made = await owner.submit(await owner.open(`${gateway.origin}/account`), { access: "write" });
  const results = [
    await post(robot, "notes", "/pings", "ping"),
    await post(robot, "notes", "/pings", "another value"),
    await post(robot, "notes", "/notes", "ping"),
    await robot.call("api_put", { service: "notes", path: "/notes/1", body: { memo: "ping" } }),
    await post(await connect(gateway.url(), made.html.match(/monban_\w+/)[0]), "notes", "/pings", "ping"),
    await post(await gateway.client({ user: "roleless" }), "notes", "/pings", "ping"),
  ];
  expect(results.map(({ outcome, error }) => error?.type ?? outcome)).toEqual([
    "ok",
    ...Array(5).fill("approval_required"),
  ]);
});

test("someone with no role is told which to ask for, and so is their agent", async () => {
  await admin("/people/add", { line: "staff:new" });
  const person = await join("new");
  expect(person.mcp.getInstructions()).toContain("clerk, robot, pager.");
  expect(textOf(await person.browser.open(`${gateway.origin}/account`))).toContain("clerk, robot, pager.");
  expect((await person.browser.open(`${gateway.origin}/people`)).status).toBe(403);
});

test("a declined request for access cannot be admitted from an old tab, or repeated", async () => {
  const asker = await browserOf("asker");
  expect(textOf(await asker.browser.submit(asker.page))).toContain("is waiting");
  const owner = await ownerBrowser(gateway);
  const page = await owner.open(`${gateway.origin}/people`);
  const form = { ...page, html: page.html.match(/<form class="request.*?<\/form>/s)[0] };
  await owner.submit(form, { action: "decline" });
  await owner.submit(form, { action: "admit" });
  expect(textOf(await asker.browser.submit(asker.page, { note: "again" }))).toContain("declined");
  expect([await events("access_requested"), await events("access_declined")]).toEqual(
    Array(2).fill(["asker@example.com"]),
  );
});

test("the commands print what they did, and list people past one page", async () => {
  const monban = async (...args) => (await gateway.project.monban([...args, "--url", gateway.origin])).stdout;
  const lines = (await monban("people", "list")).trim().split("\n");
  expect(lines.filter((line) => line.startsWith("worker-"))).toHaveLength(24);
  expect(lines.find((line) => line.startsWith("old-robot"))).toContain("\tsuspended\t");
  expect(await monban("people", "add", "dee@example.com", "--role", "clerk")).toContain(
    "dee@example.com, with these roles: clerk",
  );
});

test("deleting one's data removes the address, and the owner's also ends service identities", async () => {
  const erase = async (browser) =>
    browser.submit(await browser.open(`${gateway.origin}/account`), { action: "erase", confirm: "on" });
  await erase((await browserOf("cy")).browser);
  expect(JSON.stringify(await admin("/users"))).not.toContain("cy@example.com");
  expect((await auditRecords(gateway, { event: "data_deleted" })).map(({ user }) => user)).toEqual(["cy@example.com"]);

  const { userId } = (await auditRecords(gateway, { event: "data_deleted" }))[0];
  for (const who of [
    ["--user", "cy@example.com"],
    ["--person", userId],
  ])
    expect((await gateway.project.monban(["audit", ...who, "--url", gateway.origin])).stdout).toContain(
      "draft_approved",
    );

  const [robot, bob] = [{ token: await gateway.token() }, await join("bob")];
  await erase(await ownerBrowser(gateway));
  await eventually(async () =>
    expect((await admin("/users")).users.filter(({ name }) => /^(worker|agent)/.test(name))).toEqual([]),
  );
  expect([await isAccepted(robot), await isAccepted(bob)]).toEqual([false, true]);
});
