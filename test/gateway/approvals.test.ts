import { setTimeout as sleep } from "node:timers/promises";
import { beforeEach, expect, test } from "vitest";
import { connect } from "../support/client.ts";
import { integer, list, object, operation, string } from "../support/document.ts";
import { eventually } from "../support/eventually.ts";
import { auditRecords, decide, newBrowser, ownerBrowser, signedIn, textOf } from "../support/people.ts";
import { openApi } from "../support/project.ts";
import { startProvider } from "../support/provider.ts";
import { serve, untilEnd, upstreamServer } from "../support/suite.ts";

let record;
const usual = ({ method }) =>
  method === "GET" ? { headers: { etag: '"v1"' }, body: record } : { status: 201, body: { id: 7 } };
const upstream = await upstreamServer(usual);
const login = untilEnd(await startProvider());
const writes = () => upstream.requests.filter(({ method }) => method !== "GET");

const deal = object({
  memo: { ...string, description: "Memo" },
  lines: list(object({ id: integer, amount: { ...integer, description: "Amount" } })),
});
const paths = {
  "/deals": {
    get: operation({ operationId: "list" }),
    post: operation({ operationId: "book", summary: "Book a deal", body: deal }),
  },
  "/bills/{id}": {
    get: operation(),
    put: operation({ body: object({ payer: object({ id: integer, name: string }) }) }),
  },
  "/notice": {
    get: operation({ reply: object({ code: integer, message: string }) }),
    put: operation({ body: object({ code: integer, message: string }) }),
  },
  "/customers/{id}": { get: operation({ reply: object({ id: integer, name: string }) }) },
  "/vendors": { get: operation({ reply: list(object({ id: integer, name: string })) }) },
  "/invoices": { post: operation({ body: object({ customer_id: integer, vendor_id: integer }) }) },
  "/deals/{id}": { get: operation(), put: operation({ body: deal }), delete: operation() },
};
const approvals = {
  books: {},
  brief: { expires: "1s" },
  strict: { by: "other", role: "approver" },
  keyed: { idempotencyHeader: "Idempotency-Key", replayWithin: "1h" },
  watched: { precondition: { operation: "list", value: "{free: free, held: held}" } },
  listed: { precondition: { operation: "list", value: "[free, held]" } },
  compared: { precondition: { operation: "list", value: "state == 'open'" } },
  totalled: { precondition: { operation: "list", value: "sum(items[].amount)" } },
  optional: { precondition: { operation: "list", value: "closed_at || id" } },
  searched: { settle: { operation: "list", found: "memo == $body.memo" } },
};
const config = {
  limits: { callsPerMinute: 10_000 },
  signIn: { allow: ["anyone"] },
  credentials: { login: login.credential },
  services: Object.fromEntries(
    Object.entries(approvals).map(([name, approval]) => [name, { spec: "api.json", approval }]),
  ),
  narrowTools: {
    book_memo: {
      description: "Books.",
      service: "books",
      operation: "book",
      arguments: { memo: string },
      output: ["id"],
    },
  },
  roles: { approver: { members: ["login:boss", "login:deputy"], services: ["strict"] } },
  servers: { default: {}, each: { services: ["books"], tools: "operations" } },
};
const gateway = await serve({ config, files: { "api.json": openApi(upstream.origin, paths) } });
const [client, owner] = [await gateway.client(), await ownerBrowser(gateway)];

let memos = 0;
beforeEach(() => {
  record = {
    memo: "old",
    lines: [
      { id: 1, amount: 100 },
      { id: 2, amount: 200 },
    ],
  };
});
const draft = (service = "books", memo = `memo ${++memos}`, caller = client) =>
  caller.call("api_post", { service, path: "/deals", body: { memo } });
const commit = ({ error }, caller = client) => caller.call("commit", { id: error.approval.id });
const typeOf = ({ outcome, error }) => error?.type ?? outcome;
async function approved(...given) {
  const result = await draft(...given);
  await decide(owner, result);
  return result;
}
function person(user) {
  login.user = user;
  return signedIn(gateway.url());
}

test("a write waits for a person, and is then sent once however often it is committed", async () => {
  const waiting = await draft("books", "once");
  expect(waiting.error.message).toContain(waiting.error.approval.url);
  expect((await draft("books", "once")).error.approval.id).toBe(waiting.error.approval.id);
  expect(typeOf(await commit(waiting))).toBe("approval_required");
  expect(textOf(await decide(owner, waiting))).toMatch(/not (been )?sent yet/i);
  expect(writes()).toEqual([]);

  const results = await Promise.all(Array.from({ length: 10 }, () => commit(waiting)));
  expect(results.map(typeOf).filter((type) => type !== "ok" && type !== "in_progress")).toEqual([]);
  expect((await commit(waiting)).data).toEqual({ id: 7 });
  expect(writes()).toMatchObject([{ text: '{"memo":"once"}' }]);
  expect((await draft("books", "once")).warnings).toEqual([expect.stringContaining("was sent")]);
});

test("per-operation and narrow tools make drafts too", async () => {
  const each = await gateway.client({ server: "each" });
  const drafts = [
    [await each.call("book", { body: { memo: "each" } }), each],
    [await client.call("book_memo", { memo: "narrow" }), client],
  ];
  for (const [result] of drafts) await decide(owner, result);
  expect(writes()).toEqual([]);
  for (const [result, caller] of drafts) expect((await commit(result, caller)).data).toEqual({ id: 7 });
});

test("an accepted elicitation is no approval", async () => {
  const eager = await connect(gateway.url(), client.token, { capabilities: { elicitation: { url: {} } } });
  const offered = [];
  eager.mcp.setRequestHandler("elicitation/create", ({ params }) => ({ action: offered.push(params.url) && "accept" }));
  const result = await draft("books", "elicited", eager);
  expect(offered).toEqual([result.error.approval.url]);
  expect([typeOf(await commit(result, eager)), writes()]).toEqual(["approval_required", []]);
});

test("a rejection reaches the agent with its reason, and an old draft expires", async () => {
  const rejected = await draft();
  // On a slow machine, a draft can expire before it is approved.
  const old = await eventually(async () => {
    const brief = await draft("brief");
    expect(textOf(await decide(owner, brief))).toContain("Approved");
    return brief;
  });
  await decide(owner, rejected, "reject", { reason: "Wrong month" });
  expect((await commit(rejected)).error).toMatchObject({
    type: "approval_rejected",
    message: expect.stringContaining("Wrong month"),
  });
  await sleep(1000);
  expect([typeOf(await commit(old)), writes()]).toEqual(["approval_expired", []]);
  const listed = (await client.call("drafts")).data.map(({ state }) => state);
  expect([listed[0], listed.find((state) => state !== "expired")]).toEqual(["expired", "rejected"]);
});

test("nobody else can see, approve or commit a draft", async () => {
  const waiting = await draft();
  expect((await newBrowser().open(waiting.error.approval.url)).url.pathname).toBe("/sign-in");
  expect((await (await person("stranger")).browser.open(waiting.error.approval.url)).status).toBe(404);
  expect((await decide(owner, waiting, "approve", { csrf: "forged" })).status).toBe(403);
  await decide(owner, waiting);
  expect([typeOf(await commit(waiting, await gateway.client({ user: "other" }))), writes()]).toEqual([
    "unknown_operation",
    [],
  ]);
});

test("the page shows what changes, with removed lines and hidden characters, and commit sends If-Match", async () => {
  const update = await client.call("api_put", {
    service: "books",
    path: "/deals/1",
    body: { memo: "<i>new</i>\u202e", lines: [{ id: 1, amount: 150 }] },
  });
  const page = await decide(owner, update);
  expect(page.html).toContain("&lt;i&gt;new&lt;/i&gt;");
  expect(textOf(page)).toMatch(
    /lines .* will be removed.*Memo old .*U\+202E.*id Amount 1 100 → +150 2 200 Total.* 300 → 150/,
  );
  await commit(update);
  expect(writes()).toMatchObject([{ headers: { "if-match": '"v1"' } }]);
});

test("a delete says that it cannot be undone, and conflicts once its record has changed", async () => {
  const removal = await client.call("api_delete", { service: "books", path: "/deals/1" });
  expect(textOf(await decide(owner, removal))).toContain("cannot be undone");
  record.memo = "edited meanwhile";
  expect([typeOf(await commit(removal)), writes()]).toEqual(["conflict", []]);
});

test("50 drafts are approved at once, and a batch names those that it had no room for", async () => {
  const bulk = await gateway.client({ user: "bulk" });
  const ids = [];
  while (ids.length < 50) ids.push((await draft("books", `bulk ${ids.length}`, bulk)).error.approval.id);
  const [tickAll] = (await owner.open(`${gateway.origin}/approvals`)).html.match(/\?ticked=\d+/);
  const inbox = await owner.open(`${gateway.origin}/approvals${tickAll}`);
  const unseen = await draft("books", "came later", bulk);
  await owner.submit(inbox);

  const first = await bulk.call("commit", { ids: [...ids, unseen.error.approval.id] });
  expect([first.outcome, writes().length]).toEqual(["partial", first.data.length]);
  const second = await bulk.call("commit", first.next);
  expect([...first.data, ...second.data].map(typeOf)).toEqual([...Array(50).fill("ok"), "approval_required"]);
  expect(new Set(writes().map(({ text }) => text)).size).toBe(50);
});

test("a throttled commit can be repeated, and a refused one is not", async () => {
  const [throttled, refused] = [await approved(), await approved()];
  upstream.answer = () => ({ status: 429, body: {} });
  expect(typeOf(await commit(throttled))).toBe("rate_limited");
  upstream.answer = () => ({ status: 400, body: {} });
  await commit(refused);
  upstream.answer = usual;
  expect([typeOf(await commit(throttled)), typeOf(await commit(refused)), writes().length]).toEqual([
    "ok",
    "upstream_rejected",
    3,
  ]);
});

async function lost(service, memo) {
  const result = await approved(service, memo);
  upstream.answer = (request, response) => (request.method === "GET" ? usual(request) : void response.destroy());
  expect(typeOf(await commit(result))).toBe("outcome_unknown");
  upstream.answer = usual;
  return result;
}

test("after a lost answer a draft is never sent again, until a person settles it", async () => {
  const result = await lost("books", "lost");
  expect(typeOf(await commit(result))).toBe("outcome_unknown");
  expect((await draft("books", "lost")).warnings).toEqual([expect.stringContaining("may have taken effect")]);
  await decide(owner, result, "applied");
  expect([typeOf(await commit(result)), writes().length]).toEqual(["ok", 1]);
});

test("a look-up settles it where it finds the write", async () => {
  const result = await lost("searched", "sought");
  expect(typeOf(await commit(result))).toBe("outcome_unknown");
  record.memo = "sought";
  expect([typeOf(await commit(result)), writes().length]).toEqual(["ok", 1]);
});

test.each([
  [{ id: 2 }, [expect.stringContaining("payer gets another `id`")]],
  [{ id: 2, name: "New" }, undefined],
  [{ id: 1 }, undefined],
])("a merge of the reference %j warns where it keeps another record's fields", async (payer, warnings) => {
  record = { payer: { id: 1, name: "Old" } };
  const result = await client.call("api_put", { service: "books", path: "/bills/1", merge: true, body: { payer } });
  expect([typeOf(result), result.warnings]).toEqual(["approval_required", warnings]);
});

test.each([
  ["********", {}, [expect.stringContaining("seems to mask memo")]],
  ["sk_****1234", {}, [expect.stringContaining("seems to mask memo")]],
  ["********", { memo: "real" }, undefined],
  ["***urgent***", {}, undefined],
])("a merge that reads %s and changes %j warns where it sends a mask back", async (memo, changes, warnings) => {
  record.memo = memo;
  const body = { ...changes, lines: [{ id: 1, amount: ++memos }] };
  const result = await client.call("api_put", { service: "books", path: "/deals/1", merge: true, body });
  expect([typeOf(result), result.warnings]).toEqual(["approval_required", warnings]);
});

test("a merge does not change two items that share an id", async () => {
  record.lines[1].id = 1;
  const body = { lines: [{ id: 1, amount: 5 }] };
  const { error } = await client.call("api_put", { service: "books", path: "/deals/1", merge: true, body });
  expect(error.issues).toMatchObject([{ path: "body.lines[0].id", code: "merge" }]);
});

test.each([false, true])(
  "an error inside a 200 is neither the record nor a change of it (merge: %s)",
  async (merge) => {
    const put = (more) =>
      client.call("api_put", { service: "books", path: "/deals/1", body: { memo: `memo ${++memos}` }, ...more });
    const [result, unchanged] = [await put({ merge }), record];
    await decide(owner, result);
    record = { error: "Too busy" };
    expect([typeOf(await commit(result)), writes()]).toEqual(["upstream_failure", []]);
    expect(textOf(await owner.open((await put()).error.approval.url))).toMatch(/could not (be )?read/);
    record = unchanged;
    expect([typeOf(await commit(result)), writes().length]).toEqual(["ok", 1]);
  },
);

test.each([
  [{ stock: { free: 1, held: 0 } }, "upstream_failure"],
  [{ free: 1 }, "approval_required"],
  [{ free: null, held: null }, "approval_required"],
])("a precondition of several fields that reads %j is %s", async (reply, expected) => {
  record = reply;
  expect([typeOf(await draft("watched")), typeOf(await draft("listed"))]).toEqual([expected, expected]);
});

test.each([
  ["compared", { state: "closed" }, false],
  ["compared", { state: null }, false],
  ["compared", { phase: "closed" }, true],
  ["totalled", { items: [{ amount: 1 }, {}] }, false],
  ["totalled", { items: [{ amount: 1 }, { amount: null }] }, false],
  ["totalled", { items: [] }, false],
  ["totalled", { items: [{ price: 1 }] }, true],
  ["optional", { id: 1 }, false],
])("where the precondition of %s reads %j, the page warns: %s", async (service, reply, warns) => {
  record = reply;
  const { html } = await owner.open((await draft(service)).error.approval.url);
  expect(html).toContain("It is sent only if this is still so");
  expect(html.includes("a change may go unnoticed")).toBe(warns);
});

test.each([
  [{ body: { code: 503, message: "Back soon" } }, "ok"],
  [{ body: { code: 503, message: "Back tomorrow" } }, "conflict"],
  [{ headers: { "content-type": "text/plain" }, body: "Busy" }, "upstream_failure"],
])("a write to a record that reads like an error, and then gives %j, is %s", async (reply, expected) => {
  record = { code: 503, message: "Back soon" };
  const body = { code: 503, message: `memo ${++memos}` };
  const result = await client.call("api_put", { service: "books", path: "/notice", body });
  await decide(owner, result);
  upstream.answer = (request) => (request.method === "GET" ? reply : usual(request));
  expect(typeOf(await commit(result))).toBe(expected);
});

test.each([
  [{ customer_id: 1 }, { name: "Acme" }, "Acme 1"],
  [{ customer_id: 2 }, { error: { name: "RateLimitError" } }, "2 name could not be looked up"],
  [{ vendor_id: 3 }, ["Bank", "Card"].map((name) => ({ id: 3, name })), "Bank / Card 3"],
])("the page for %j, whose name is read from %j, shows %s", async (body, reply, expected) => {
  record = reply;
  const { error } = await client.call("api_post", { service: "books", path: "/invoices", body });
  expect(textOf(await owner.open(error.approval.url))).toContain(expected);
});

test("a replay settles it under the same key", async () => {
  const result = await lost("keyed");
  expect(typeOf(await commit(result))).toBe("ok");
  expect(writes().map(({ headers }) => headers["idempotency-key"])).toEqual(Array(2).fill(result.error.approval.id));
});

test("a crash before, during or after the send never sends a write twice", async () => {
  const [before, during, after] = [
    await approved("books", "before"),
    await approved("books", "during"),
    await approved("books", "after"),
  ];
  await commit(after);
  upstream.answer = () => gateway.kill();
  await expect(commit(during)).rejects.toThrow();
  upstream.answer = usual;
  await gateway.restart();

  expect([typeOf(await commit(before)), typeOf(await commit(during)), typeOf(await commit(after))]).toEqual([
    "ok",
    "outcome_unknown",
    "ok",
  ]);
  expect(writes().map(({ text }) => JSON.parse(text).memo)).toEqual(["after", "during", "before"]);
  expect(await auditRecords(gateway, { event: "write_sending", approvalId: during.error.approval.id })).toMatchObject([
    { approver: "owner" },
  ]);
});

test("under four eyes the author cannot approve, and an approver who has lost the role no longer counts", async () => {
  const [boss, deputy] = [await person("boss"), await person("deputy")];
  const [first, second] = [await draft("strict", "first", boss), await draft("strict", "second", boss)];
  expect((await decide(boss.browser, first)).status).toBe(409);
  expect(textOf(await deputy.browser.open(`${gateway.origin}/approvals`))).toContain("second");
  for (const result of [first, second]) await decide(deputy.browser, result);
  expect(typeOf(await commit(first, boss))).toBe("ok");

  await gateway.restart({
    config: { ...config, roles: { approver: { members: ["login:boss"], services: ["strict"] } } },
  });
  expect([typeOf(await commit(second, boss)), writes().length]).toEqual(["forbidden", 1]);
});
