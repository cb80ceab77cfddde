import { beforeEach, describe, expect, test } from "vitest";
import { isPastGrace } from "../../src/auth/identity/sign-in-status.ts";
import { connect } from "../support/client.ts";
import { operation } from "../support/document.ts";
import { adminJson, auditRecords, decide, ownerBrowser, signedIn, textOf } from "../support/people.ts";
import { ADMIN_KEY, openApi } from "../support/project.ts";
import { startProvider } from "../support/provider.ts";
import { serve, untilEnd } from "../support/suite.ts";

// Services use the accounts of `books`, while `staff` only signs people in.
const [books, staff] = [untilEnd(await startProvider()), untilEnd(await startProvider())];
books.open = ({ headers }) => (headers["x-key"] && { body: { id: 1 } }) || undefined;
const configWith = (signIn = {}) => ({
  signIn: { allow: ["books:*", "staff:*"], ...signIn },
  limits: { signInsPerMinute: 1000 },
  credentials: {
    books: books.credential,
    staff: staff.credential,
    robot: { type: "apiKey", name: "X-Key", key: { env: "KEY" } },
  },
  roles: {
    clerk: { members: ["books:*", "group:clerks"], services: ["shared", "checked"] },
    auditor: { services: ["shared"] },
  },
  services: {
    own: { spec: "api.json", credential: "books", retries: 0 },
    shared: { spec: "api.json", credential: "robot" },
    checked: { spec: "api.json", credential: "robot", approval: { by: "other", role: "clerk" } },
  },
});
const gateway = await serve({
  config: configWith(),
  secrets: { KEY: "the-key-that-everyone-shares" },
  files: { "api.json": openApi(books.origin, { "/items": { get: operation(), post: operation() } }) },
});

let people = 0;
beforeEach(() => {
  for (const provider of [books, staff]) Object.assign(provider, { fault: undefined, groups: ["clerks"], grant: {} });
});

async function newPerson(via = "books") {
  const user = `person${++people}`;
  books.user = staff.user = user;
  return { ...(await signedIn(gateway.url(), { via })), user };
}
function removeAt(provider, { user }) {
  for (const tokens of [provider.access, provider.refresh])
    for (const [token, owner] of tokens) if (owner === user) tokens.delete(token);
}
async function read(client, service) {
  const { outcome, error } = await client.call("api_get", { service, path: "/items" });
  return error?.type ?? outcome;
}
const write = (client, service) => client.call("api_post", { service, path: "/items" });
const commit = (client, draft) => client.call("commit", { id: draft.error.approval.id });
const account = ({ browser }) => browser.open(`${gateway.origin}/account`);
const signInToPage = async ({ browser }, via) =>
  browser.submit(await browser.open(`${gateway.origin}/sign-in`), { via });

test("a refused refresh stops shared credentials, tokens and pages, and one sign-in brings all back", async () => {
  const [person, colleague] = [await newPerson(), await newPerson()];
  const [token] = (await person.browser.submit(await account(person))).html.match(/monban_\w+/);
  const agent = await connect(gateway.url(), token);
  const draft = await write(person, "shared");
  await decide(person.browser, draft);
  expect(await read(agent, "shared")).toBe("ok");

  removeAt(books, person);
  expect(await read(person, "own")).toBe("auth_required");
  const sent = books.requests.length;
  const { error } = await commit(person, draft);
  expect([error.type, await read(person, "shared"), await read(agent, "shared")]).toEqual(
    Array(3).fill("auth_required"),
  );
  expect(books.requests).toHaveLength(sent);
  expect((await account(person)).url.pathname).toBe("/sign-in");
  expect(await read(colleague, "shared")).toBe("ok");
  expect(await auditRecords(gateway, { event: "sign_in_ended" })).toMatchObject([{ user: `books:${person.user}` }]);

  expect((await adminJson(gateway, "/people")).people.map(({ state }) => state)).toContain("sign-in ended");
  books.user = person.user;
  await person.browser.submit(await person.browser.open(error.url));
  expect([await read(agent, "own"), (await commit(person, draft)).outcome]).toEqual(["ok", "ok"]);
});

test("a client that refreshes after the sign-in has ended gains nothing, and loses no draft", async () => {
  const person = await newPerson();
  const draft = await write(person, "shared");
  await decide(person.browser, draft);
  removeAt(books, person);
  await read(person, "own");
  const { client, tokens } = person.state;
  const body = new URLSearchParams({
    grant_type: "refresh_token",
    refresh_token: tokens.refresh_token,
    client_id: client.client_id,
  });
  const refreshed = await (await fetch(`${gateway.origin}/token`, { method: "POST", body })).json();
  const renewed = await connect(gateway.url(), refreshed.access_token);
  expect(await read(renewed, "shared")).toBe("auth_required");
  await signInToPage(person, "books");
  expect((await commit(renewed, draft)).outcome).toBe("ok");
});

test("a leaver's tokens are refused outright two weeks after the sign-in ended", () => {
  const ago = (days) => Date.now() - days * 86_400_000;
  const cases = [
    [{}, { signedInAt: ago(400) }],
    [{}, { signedInAt: ago(400), endedAt: ago(13) }],
    [{}, { signedInAt: ago(400), endedAt: ago(15) }],
    [{ maxAge: 86_400 }, { signedInAt: ago(14) }],
    [{ maxAge: 86_400 }, { signedInAt: ago(16) }],
  ];
  expect(cases.map(([signIn, status]) => isPastGrace({ signIn }, status))).toEqual([false, false, true, false, true]);
});

test("an address is refused where no provider vouches for one, since it would admit or suspend nobody", async () => {
  const person = await newPerson();
  const address = `${person.user}@example.com`;
  for (const [path, change] of [
    ["/people/suspend", { who: address }],
    ["/people/add", { line: address }],
    ["/people/add", { line: "*@example.com" }],
  ])
    expect((await adminJson(gateway, path, "POST", change)).message).toMatch(/would match nobody.*books, staff/);
  expect(await adminJson(gateway, "/people/lines")).toEqual({ lines: [], suspended: [] });
});

test("a draft waits while its approver's sign-in has ended", async () => {
  const [author, approver] = [await newPerson(), await newPerson()];
  const draft = await write(author, "checked");
  await decide(approver.browser, draft);
  removeAt(books, approver);
  await read(approver, "own");
  expect((await commit(author, draft)).error.type).toBe("forbidden");
  await signInToPage(approver, "books");
  expect((await commit(author, draft)).outcome).toBe("ok");
});

test("losing an account that the person does not sign in with ends only its own services", async () => {
  const person = await newPerson("staff");
  await person.browser.submit(await person.browser.open(`${gateway.origin}/link/books`));
  expect(await read(person, "own")).toBe("ok");
  removeAt(books, person);
  expect([await read(person, "own"), await read(person, "shared")]).toEqual(["auth_required", "ok"]);
});

test("a sign-in that brings no refresh token keeps the earlier one, unless it may be another account", async () => {
  const [same, other] = [await newPerson("staff"), await newPerson("staff")];
  const link = async ({ browser }, user, grant) => {
    Object.assign(books, { user, grant });
    await browser.submit(await browser.open(`${gateway.origin}/link/books`));
  };
  for (const person of [same, other]) await link(person, "first", {});
  await link(same, "first", { refresh_token: undefined });
  await link(other, "second", { refresh_token: undefined });
  books.access.clear();
  expect([await read(same, "own"), await read(other, "own")]).toEqual(["ok", "auth_required"]);
});

test("an account stays unlinked through a sign-in to a page, until the person links it", async () => {
  const person = await newPerson();
  await person.browser.submit(await account(person), { action: "unlink", credential: "books", tenant: "" });
  expect((await signInToPage(person, "books")).url.pathname).toBe("/account");
  expect([await read(person, "own"), await read(person, "shared")]).toEqual(["auth_required", "ok"]);
  await person.browser.submit(await person.browser.open(`${gateway.origin}/link/books`));
  expect(await read(person, "own")).toBe("ok");
});

test("the owner's Delete my data revokes a service identity's link at the provider", async () => {
  const [robot, owner] = [await gateway.client({ user: "linked-robot" }), await ownerBrowser(gateway)];
  books.user = "robot";
  const { error } = await robot.call("api_get", { service: "own", path: "/items" });
  await owner.submit(await owner.open(error.url));
  const isHeld = () => [...books.refresh.values()].includes("robot");
  expect(isHeld()).toBe(true);
  await owner.submit(await account({ browser: owner }), { action: "erase", confirm: "on" });
  expect(isHeld()).toBe(false);
});

test("between checks, a call does not contact the provider", async () => {
  const person = await newPerson("staff");
  const asked = staff.requests.length;
  await account(person);
  expect([await read(person, "shared"), staff.requests.length]).toEqual(["ok", asked]);
});

describe("when a check is due", () => {
  /** A token that no isolate has seen, so that its first call loads the person afresh. */
  const unseen = ({ token }, padding = 1) => connect(gateway.url(), " ".repeat(padding) + token);

  test("someone who uses only shared credentials is found to have left", async () => {
    await gateway.restart({ config: configWith({ recheck: "1ms" }) });
    const person = await newPerson("staff");
    expect(await read(person, "shared")).toBe("ok");
    removeAt(staff, person);
    const client = await unseen(person);
    const { error } = await client.call("search", { query: "items" });
    expect([error.type, await read(client, "shared")]).toEqual(["auth_required", "auth_required"]);
    expect(textOf(await person.browser.submit(await person.browser.open(error.url)))).toContain("signed in again");
    expect(await read(client, "shared")).toBe("ok");
  });

  test.each([
    ["an outage", { status: 503, body: "down" }],
    ["the gateway's own expired secret", { status: 401, body: { error: "invalid_client" } }],
  ])("%s ends nothing, and the provider is not asked on every request", async (_, reply) => {
    const person = await newPerson("staff");
    staff.fault = () => reply;
    const asked = staff.requests.length;
    expect(await read(await unseen(person), "shared")).toBe("ok");
    expect([(await account(person)).url.pathname, staff.requests.length]).toEqual(["/account", asked + 1]);
  });

  test("roles follow the groups, through lines that the owner added too", async () => {
    const body = JSON.stringify({ line: "group:audit", roles: ["auditor"] });
    await fetch(`${gateway.origin}/admin/people/add`, {
      method: "POST",
      headers: { authorization: `Bearer ${ADMIN_KEY}` },
      body,
    });
    const person = await newPerson("staff");
    staff.groups = ["audit"];
    const moved = await unseen(person);
    expect([await read(moved, "checked"), await read(moved, "shared")]).toEqual([
      expect.not.stringMatching("ok"),
      "ok",
    ]);
    staff.groups = [];
    expect(textOf(await account(person))).toContain("Roles None.");
  });

  test("unlinking is no way around the check", async () => {
    const person = await newPerson();
    await person.call("clear_auth", { credential: "books" });
    expect(await read(person, "shared")).toBe("auth_required");
  });
});

test("a sign-in older than maxAge stops people, and not service identities", async () => {
  const [person, robot] = [await newPerson("staff"), await gateway.token()];
  await gateway.restart({ config: configWith({ maxAge: "1ms" }) });
  expect([await read(person, "shared"), await read(await connect(gateway.url(), robot), "shared")]).toEqual([
    "auth_required",
    "ok",
  ]);
});
