import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { beforeEach, expect, test } from "vitest";
import { connect } from "../support/client.ts";
import { operation } from "../support/document.ts";
import { auditRecords, newBrowser, ownerBrowser, signedIn, textOf } from "../support/people.ts";
import { OWN_SECRETS, openApi } from "../support/project.ts";
import { startProvider } from "../support/provider.ts";
import { serve, untilEnd } from "../support/suite.ts";

const echo = ({ user, headers }) => ({ body: { user, seen: headers.authorization } });
const books = untilEnd(await startProvider(echo));
const notes = untilEnd(await startProvider(echo));
const paths = {
  "/items": { get: operation() },
  "/reports": { get: operation({ security: [{ oauth: ["reports"] }] }) },
};
const document = ({ origin }) =>
  openApi(origin, paths, { components: { securitySchemes: { oauth: { type: "oauth2" } } } });
const config = {
  signIn: { allow: ["books:*"] },
  limits: { signInsPerMinute: 1000 },
  credentials: {
    books: books.credential,
    notes: { ...notes.credential, signIn: false },
    key: { type: "apiKey", name: "X-Key", perUser: true },
  },
  services: {
    books: { spec: "books.json", credential: "books", retries: 0 },
    notes: { spec: "notes.json", credential: "notes" },
    keyed: { spec: "notes.json", credential: "key" },
  },
};
const gateway = await serve({ config, files: { "books.json": document(books), "notes.json": document(notes) } });

let people = 0;
beforeEach(() => void Object.assign(books, { lifetime: 3600, refreshes: 0, fault: undefined, grant: {}, api: echo }));

function newPerson() {
  books.user = `person${++people}`;
  return signedIn(gateway.url());
}
const read = (client, service = "books") => client.call("api_get", { service, path: "/items" });
const outcomes = async (client) =>
  (await Promise.all(Array.from({ length: 20 }, () => read(client)))).map(({ outcome }) => outcome);

test("20 calls on an expired token cause one refresh and no failure", async () => {
  books.lifetime = 1;
  const client = await newPerson();
  Object.assign(books, { lifetime: 3600, refreshes: 0 });
  await sleep(1100);
  expect(await outcomes(client)).toEqual(Array(20).fill("ok"));
  expect(books.refreshes).toBe(1);
});

test("so do 20 calls on a token that the upstream has withdrawn, and the rotated token outlives a crash", async () => {
  const client = await newPerson();
  books.access.clear();
  expect(await outcomes(client)).toEqual(Array(20).fill("ok"));
  expect(books.refreshes).toBe(1);

  await gateway.restart();
  books.access.clear();
  expect((await read(client)).outcome).toBe("ok");
});

test("a 401 that a refresh does not cure is refreshed once", async () => {
  const client = await newPerson();
  books.api = () => ({ status: 401, body: {} });
  expect([(await read(client)).error.type, books.refreshes]).toEqual(["upstream_auth", 1]);
});

test.each([
  ["a 503", () => ({ status: 503, body: "down" })],
  ["a reset", (_, response) => Boolean(response.destroy())],
  ["garbage", () => ({ body: "<html>" })],
  ["a 429", () => ({ status: 429, body: { error: "invalid_grant" } })],
])("%s from the token endpoint keeps the link", async (_, fault) => {
  const client = await newPerson();
  books.access.clear();
  books.fault = fault;
  expect((await read(client)).error).toMatchObject({ type: "upstream_failure", retryable: true });
  books.fault = undefined;
  expect((await read(client)).outcome).toBe("ok");
});

test("a definite refusal asks the person to link again, which mends it", async () => {
  const client = await newPerson();
  books.access.clear();
  books.refresh.clear();
  const { error } = await read(client);
  expect(error).toMatchObject({ type: "auth_required", message: expect.stringContaining(error.url) });
  await client.browser.submit(await client.browser.open(error.url));
  expect((await read(client)).outcome).toBe("ok");
});

test("a second upstream is linked at a URL that works only for the same person", async () => {
  const [client, other] = [await newPerson(), await newPerson()];
  const { url } = (await read(client, "notes")).error;
  expect((await other.browser.open(url)).status).toBe(403);
  expect((await newBrowser().open(url)).url.pathname).toBe("/sign-in");

  await client.browser.submit(await client.browser.open(url));
  expect((await read(client, "notes")).outcome).toBe("ok");
  expect((await read(other, "notes")).error.type).toBe("auth_required");
  expect((await client.call("auth_status")).data.map(({ linked }) => linked)).toEqual([true, true, false]);
});

test("a client that opens URLs is sent to link, and its call then goes through", async () => {
  const { token, browser } = await newPerson();
  const client = await connect(gateway.url(), token, { capabilities: { elicitation: { url: {} } } });
  client.mcp.setRequestHandler("elicitation/create", async ({ params }) => {
    await browser.submit(await browser.open(params.url));
    return { action: "accept" };
  });
  expect((await read(client, "notes")).outcome).toBe("ok");
});

test("a key that a person enters is sent for them alone", async () => {
  const client = await newPerson();
  notes.open = ({ headers }) => ({ body: { length: headers["x-key"].length } });
  await client.browser.submit(await client.browser.open((await read(client, "keyed")).error.url), {
    key: " own-key\n",
  });
  expect((await read(client, "keyed")).data).toEqual({ length: 7 });
  expect((await read(await newPerson(), "keyed")).error.type).toBe("auth_required");
});

test("a key is tried before it is stored, loses a pasted prefix, and a later 401 leads back to its page", async () => {
  const client = await newPerson();
  let goodKey = "first-key";
  notes.open = ({ headers }) => (headers["x-key"] === goodKey ? { body: { id: 1 } } : undefined);
  const enter = async (fields) =>
    textOf(await client.browser.submit(await client.browser.open((await read(client, "keyed")).error.url), fields));
  expect(await enter({ key: "wrong-key" })).toContain("did not accept that");
  expect(await enter({ key: "Bearer first-key" })).toMatch(/Account linked You can close/);
  expect((await read(client, "keyed")).outcome).toBe("ok");

  goodKey = "second-key";
  expect((await read(client, "keyed")).error).toMatchObject({
    type: "auth_required",
    message: expect.stringContaining("no longer accepts"),
  });
  notes.open = () => ({ status: 403, body: {} });
  const page = await client.browser.open(`${gateway.origin}/link/key`);
  expect(textOf(await client.browser.submit(page, { key: goodKey }))).toMatch(/Account linked.*could not confirm/);
});

test("clear_auth revokes upstream", async () => {
  const client = await newPerson();
  expect([...books.refresh.values()]).toContain(books.user);
  expect((await client.call("clear_auth", { credential: "books" })).data).toEqual([
    { credential: "books", removed: 1, revoked: 1 },
  ]);
  expect([...books.refresh.values()]).not.toContain(books.user);
  expect((await read(client)).error.type).toBe("auth_required");
});

test("an operation's scopes are held against the link's, where the upstream named them", async () => {
  const reports = async (client) => (await client.call("api_get", { service: "books", path: "/reports" })).error?.type;
  expect(await reports(await newPerson())).toBeUndefined();
  books.grant = { scope: "items" };
  expect(await reports(await newPerson())).toBe("forbidden");
});

test("deleting my data ends my connections and revokes my links", async () => {
  const { browser, token } = await newPerson();
  await connect(gateway.url(), token);
  expect([...books.refresh.values()]).toContain(books.user);
  await browser.submit(await browser.open(`${gateway.origin}/account`), { action: "erase", confirm: "on" });
  await expect(connect(gateway.url(), token)).rejects.toThrow();
  expect([...books.refresh.values()]).not.toContain(books.user);
});

test("no upstream token is in a result, a page, a log, a record or a stored file", async () => {
  const client = await newPerson();
  const result = await read(client);
  expect(result.data.seen).toBe("Bearer [redacted]");
  books.api = (request) => ({
    ...echo(request),
    status: 500,
    headers: { "x-request-id": request.headers.authorization },
  });

  const owner = await ownerBrowser(gateway);
  const pages = await Promise.all([
    client.browser.open(`${gateway.origin}/account`),
    owner.open(`${gateway.origin}/activity`),
  ]);
  const files = readdirSync(gateway.stateFolder, { recursive: true, withFileTypes: true }).filter((entry) =>
    entry.isFile(),
  );
  expect(pages.map(({ status, url }) => `${status} ${url.pathname}`)).toEqual(["200 /account", "200 /activity"]);
  expect(files.map(({ name }) => name)).toContainEqual(expect.stringMatching(/\.sqlite$/));
  const everything = [
    ...[
      result.text,
      (await read(client)).text,
      client.token,
      gateway.output(),
      JSON.stringify(await auditRecords(gateway)),
    ],
    ...pages.map(({ html }) => html),
    ...files.map(({ parentPath, name }) => readFileSync(join(parentPath, name), "latin1")),
  ].join();
  expect([...books.issued, ...notes.issued].filter((token) => everything.includes(token))).toEqual([]);
  expect(books.requests.filter(({ headers }) => JSON.stringify(headers).includes(client.token))).toEqual([]);
});

test("MONBAN_SECRET is rotated without anyone linking again", async () => {
  const client = await newPerson();
  const MONBAN_SECRET = "another-secret-of-at-least-32-characters";
  const rotate = () => gateway.project.monban(["rotate", "--url", gateway.origin]);
  expect(await rotate()).toMatchObject({ code: 1, stderr: expect.stringContaining("MONBAN_SECRET_PREVIOUS") });

  await gateway.restart({ secrets: { MONBAN_SECRET, MONBAN_SECRET_PREVIOUS: OWN_SECRETS.MONBAN_SECRET } });
  expect((await rotate()).code).toBe(0);
  await gateway.restart({ secrets: { MONBAN_SECRET } });
  expect((await read(client)).outcome).toBe("ok");
});

test("an address counts only where it is verified or vouched for", async () => {
  const signIn = async (trustEmail) => {
    await gateway.restart({
      config: {
        ...config,
        signIn: { allow: ["*@example.com"] },
        credentials: { ...config.credentials, books: { ...books.credential, trustEmail } },
      },
    });
    const browser = newBrowser();
    return browser.submit(await browser.open(`${gateway.origin}/sign-in`));
  };
  const refusal = await signIn(false);
  expect([refusal.status, textOf(refusal)]).toEqual([403, expect.stringContaining(`books:${books.user}`)]);
  expect((await signIn(true)).url.pathname).toBe("/account");
});
