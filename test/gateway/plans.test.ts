import { setTimeout as sleep } from "node:timers/promises";
import { beforeEach, describe, expect, test } from "vitest";
import { PLAN_EXAMPLE } from "../../src/discovery/skill/scripts.ts";
import { connect } from "../support/client.ts";
import { integer, list, object, operation, parameter, query, string } from "../support/document.ts";
import { eventually } from "../support/eventually.ts";
import { adminJson, auditRecords, decide, ownerBrowser, textOf } from "../support/people.ts";
import { openApi } from "../support/project.ts";
import { serve, upstreamServer } from "../support/suite.ts";

let orders;
let lastId = 100;
/** May answer a write in the shop's place. */
let before;

async function shop({ method, url, text }, response) {
  const [, kind, id] = url.pathname.split("/");
  const body = text ? JSON.parse(text) : undefined;
  if (kind === "stores") return { body: [{ id: 1 }, { id: 2 }] };
  if (method === "GET" && !id) return { body: [...orders.values()] };
  if (method === "GET") return orders.has(id) ? { body: { order: orders.get(id) } } : { status: 404, body: {} };
  const instead = await before?.(body, response);
  if (instead) return instead === true ? undefined : instead;
  const order = { id: id ? Number(id) : ++lastId, ...body, cost: 77_777, code: "a/b c" };
  orders.set(String(order.id), order);
  return { body: order };
}
const upstream = await upstreamServer(shop);
const chat = await upstreamServer(() => ({ body: "ok" }));

const fields = {
  store: integer,
  amount: integer,
  parent: integer,
  note: string,
  cost: integer,
  locked: { type: "boolean" },
  receipts: list(integer),
  created: { ...string, readOnly: true },
  lines: list(object({ id: integer, sku: string, quantity: integer }, ["sku"])),
};
const [order, reply] = [object(fields, ["amount"]), object({ id: integer, code: string, ...fields })];
const byId = [parameter("path", "id")];
const paths = {
  "/stores": { get: operation() },
  "/orders": {
    get: operation({ operationId: "list", parameters: [query("store", integer)] }),
    post: operation({ operationId: "create", body: order, reply }),
  },
  "/orders/{id}": {
    get: operation({ operationId: "read", parameters: [...byId, query("store", integer), query("locale", string)] }),
    put: operation({ operationId: "replace", parameters: [...byId, query("locale", string)], body: order, reply }),
  },
  "/orders/{id}/ship": { post: operation({ parameters: byId, body: object({ store: integer }) }) },
};
const service = (more = {}) => ({
  spec: "api.json",
  tenancy: "store",
  retries: 0,
  drop: ["cost", "order.cost"],
  operations: { "/stores": { tenantIn: false }, replace: { parameters: { "body.locked": { hidden: true } } } },
  ...more,
});
const settle = { operation: "list", found: "[?note == $body.note]" };
const config = (credential) => ({
  limits: { callsPerMinute: 100_000 },
  notify: { url: { env: "HOOK" } },
  credentials: { test: { type: "bearer", token: { env: "TEST" } }, live: { type: "bearer", token: { env: "LIVE" } } },
  tenants: {
    store: { in: ["query.store", "body.store"], list: [{ service: "shop", operation: "/stores", rows: "@" }] },
  },
  roles: { controller: { services: ["shop"] } },
  services: {
    shop: service({ credential }),
    direct: service({ writes: "allow" }),
    unmergeable: service({ merge: false }),
    partly: service({ writes: "allow", drop: [], operations: { read: { drop: ["order.cost"] } } }),
    settled: service({ approval: { settle } }),
    guarded: service({ approval: { precondition: { operation: "list", value: "sum(items[].amount)" } } }),
    stated: service({ approval: { precondition: { operation: "list", value: "status" } } }),
    strict: service({ approval: { by: "other", role: "controller" } }),
  },
  servers: { default: {}, each: { services: ["shop"], tools: "operations" } },
});
const gateway = await serve({
  config: config("test"),
  files: { "api.json": openApi(upstream.origin, paths) },
  secrets: { TEST: "the-test-token", LIVE: "the-live-token", HOOK: `${chat.origin}/hook` },
});
const [agent, owner] = [await gateway.client(), await ownerBrowser(gateway)];
await agent.call("set_current_tenant", { tenant_id: 1 });

beforeEach(() => {
  before = undefined;
  const lines = [
    { id: 1, sku: "A", quantity: 1, weight: 5 },
    { id: 2, sku: "B", quantity: 2, weight: 7 },
  ];
  orders = new Map([
    [
      "7",
      { id: 7, store: 1, amount: 70, parent: null, note: "old", cost: 77_777, locked: true, created: "then", lines },
    ],
  ]);
});

const writes = () => upstream.requests.filter(({ method }) => method !== "GET");
const bodies = () => writes().map(({ text }) => JSON.parse(text));
const amounts = () => bodies().map(({ amount }) => amount);
const typeOf = ({ outcome, error }) => error?.type ?? outcome;
const range = (count) => Array.from({ length: count }, (_, index) => index + 1);
const commit = ({ error }, more, client = agent) => client.call("commit", { id: error.approval.id, ...more });

/** Each script gets its own note, so that no test's writes are another's duplicates. */
const run = (code, more, note = crypto.randomUUID()) =>
  agent.call("run", {
    code: `const book = (amount, more, service = "shop") => api.post("/orders", { service, body: { store: 1, amount, note: "${note}", ...more } });\n${code}`,
    ...more,
  });
const bookMany = (count) => `for (let i = 1; i <= ${count}; i++) await book(i);`;
async function approved(making, fields) {
  const result = await making;
  expect(result.error, result.text).toMatchObject({ type: "approval_required" });
  await decide(owner, result, "approve", fields);
  return result;
}

describe("a plan", () => {
  test("is taught by the skill, whose example changes one field and keeps the rest", async () => {
    const { resources } = await agent.mcp.listResources();
    const { contents } = await agent.mcp.readResource(resources.find(({ uri }) => uri.endsWith("SKILL.md")));
    expect(contents[0].text).toContain(PLAN_EXAMPLE);
    const code = PLAN_EXAMPLE.replace('"/orders"', '"/orders", { service: "shop" }').replace(
      "{ merge",
      '{ service: "shop", tenant: 1, merge',
    );
    expect((await commit(await approved(run(code)))).outcome).toBe("ok");
    expect(bodies()).toMatchObject([{ note: "new", amount: 70, lines: [{ id: 1 }, { id: 2 }] }]);
  });

  test("of 500 steps goes out in order and once, within each invocation's limit of requests", async () => {
    const plan = await run(`await Promise.all(Array.from({ length: 500 }, (_, i) => book(i + 1))); return "done";`);
    expect([plan.error.approval.steps, plan.data, plan.warnings, plan.text.length < 1000]).toEqual([
      500,
      "done",
      undefined,
      true,
    ]);
    expect([typeOf(await commit(plan)), writes()]).toEqual(["approval_required", []]);
    await decide(owner, plan);
    upstream.requests.length = 0;
    async function commitToEnd() {
      let result = await commit(plan);
      while (result.next) result = await agent.call("commit", result.next);
      return result;
    }
    const results = await Promise.all(range(3).map(commitToEnd));
    expect(amounts()).toEqual(range(500));
    for (const { outcome, data, warnings } of results)
      expect([outcome, data.sent, warnings]).toEqual(["ok", 500, undefined]);
    expect(results[0].data.made[500]).toBe(lastId);
    const invocations = Map.groupBy(upstream.requests, ({ headers }) => headers["x-correlation-id"]);
    expect(Math.max(...Array.from(invocations.values(), ({ length }) => length))).toBeLessThanOrEqual(50);
    const recorded = await auditRecords(gateway, { event: "write_sending", approvalId: plan.error.approval.id });
    expect(recorded.map(({ planStep }) => planStep).sort((a, b) => a - b)).toEqual(range(500));
  });

  test.each([
    ["throws", `await book(1); throw new Error("no");`, "script_error"],
    ["holds an invalid write", `await book(1); await book("many");`, "schema_validation"],
    ["does not await a write", `await book(1); book(2);`, "script_error"],
    [
      "has 501 writes",
      `await Promise.all(Array.from({ length: 501 }, (_, i) => book(i).catch(() => {})));`,
      "too_large",
    ],
    ["could be approved by nobody", `await book(1); await book(2, {}, "strict");`, "forbidden"],
    [
      "merges one record twice",
      `for (const amount of [1, 2]) await api.put("/orders/7", { service: "shop", merge: true, body: { store: 1, amount } });`,
      "schema_validation",
    ],
  ])("is not stored where the script %s", async (_, code, type) => {
    const listed = async () => (await agent.call("drafts")).data;
    const earlier = await listed();
    expect([typeOf(await run(code)), await listed(), writes()]).toEqual([type, earlier, []]);
  });

  test("that needs no approval still waits for commit", async () => {
    const plan = await run(`await book(1, {}, "direct");`);
    expect([plan.error.type, plan.error.approval.url, writes()]).toEqual(["commit_required", undefined, []]);
    expect([typeOf(await commit(plan)), amounts()]).toEqual(["ok", [1]]);
  });

  test("that is identical to a waiting one is that one, and equal writes elsewhere are warned of", async () => {
    const code = "await book(1); await book(1);";
    const [first, again, second] = [
      await run(code, {}, "same"),
      await run(code, {}, "same"),
      await run(code, { duplicate: true }, "same"),
    ];
    expect([first.warnings, again.error.approval.id]).toEqual([undefined, first.error.approval.id]);
    expect(again.warnings.join()).toContain("duplicate: true");
    expect(second.warnings).toEqual([expect.stringMatching(/^Steps 1-2: an identical write .* is still waiting/)]);
    await decide(owner, first);
    await commit(first);
    await decide(owner, second);
    expect([(await commit(second)).warnings, amounts()]).toEqual([[expect.stringContaining("was sent")], [1, 1, 1, 1]]);
    expect((await commit(second)).warnings).toEqual([expect.stringMatching(/^Steps 1-2: sent after an identical/)]);
  });

  test("repeats the script's warnings at commit", async () => {
    const plan = await approved(run(`await book(1); await book("many").catch(() => {});`));
    for (const { warnings } of [plan, await commit(plan)]) expect(warnings.join()).toContain("the script went on");
    const other = await gateway.client({ tenant: "1" });
    expect((await commit(plan, {}, other)).warnings).toEqual([expect.stringContaining("its script had warnings")]);
  });

  test("stops at a refused step, and goes on without what depends on it only when asked", async () => {
    const plan = await approved(
      run(`await book(1); const { id } = await book(2); await book(3, { parent: id }); await book(4);`),
    );
    before = ({ amount }) => amount === 2 && { status: 422, body: { message: "closed" } };
    for (const result of [await commit(plan), await commit(plan)])
      expect(result).toMatchObject({
        error: { type: "upstream_rejected" },
        data: { sent: 1, failed: "2", unsent: "3-4" },
      });
    const rest = await commit(plan, { skipFailed: true });
    expect([rest.isError, amounts()]).toEqual([true, [1, 2, 4]]);
    expect(rest.data).toMatchObject({ sent: 2, failed: "2", skipped: "3" });
  });

  test("stops at each unknown outcome, even with skipFailed", async () => {
    const plan = await approved(run(bookMany(4)));
    before = ({ amount }) => amount < 3 && { status: 503, body: {} };
    expect([typeOf(await commit(plan)), amounts()]).toEqual(["outcome_unknown", [1]]);
    expect([typeOf(await commit(plan, { skipFailed: true })), amounts()]).toEqual(["outcome_unknown", [1, 2]]);
    expect((await commit(plan, { skipFailed: true })).data).toMatchObject({ sent: 2, unknown: "1-2" });
    expect(amounts()).toEqual(range(4));
  });

  test("warns of an unknown outcome where its error is about another step", async () => {
    const plan = await approved(run(bookMany(3)));
    before = ({ amount }) => amount < 3 && { status: amount === 1 ? 422 : 503, body: {} };
    for (const skipFailed of [false, true, true]) await commit(plan, { skipFailed });
    const { error, warnings } = await commit(plan);
    expect([error.type, amounts()]).toEqual(["upstream_rejected", range(3)]);
    expect(warnings).toEqual([expect.stringMatching(/^Step 2 may have taken effect/)]);
  });

  test("stops while writes are paused, and then goes on where it was", async () => {
    const plan = await approved(run(bookMany(3)));
    before = async ({ amount }) => {
      if (amount === 1) await adminJson(gateway, "/pause", "POST", {});
    };
    const paused = await commit(plan);
    await adminJson(gateway, "/resume", "POST", {});
    expect(paused).toMatchObject({ error: { type: "forbidden" }, data: { sent: 1, unsent: "2-3" } });
    expect(paused.error.message).toMatch(/^1 of 3 steps were sent\. Step 2: It was not sent: .*paused/);
    expect([typeOf(await commit(plan)), amounts()]).toEqual(["ok", [1, 2, 3]]);
  });

  test("that is rejected halfway says what was sent, and does not send a throttled step again", async () => {
    const plan = await approved(run(bookMany(3)));
    before = async () => {
      if (writes().length !== 2) return undefined;
      await decide(owner, plan, "reject");
      return { status: 429, headers: { "retry-after": "0" }, body: {} };
    };
    const { error, data } = await commit(plan);
    expect([error.type, data.sent, amounts()]).toEqual(["approval_rejected", 1, [1, 2]]);
    expect(error.message).toMatch(/^1 of 3 steps were sent\. .* the rest of it will not be sent/);
  });

  test("that is rejected after a failed step still gives the person's reason", async () => {
    const plan = await approved(run(bookMany(2)));
    before = () => ({ status: 422, body: {} });
    await commit(plan);
    await decide(owner, plan, "reject", { reason: "Wrong month" });
    expect((await commit(plan, { skipFailed: true })).warnings).toEqual([
      expect.stringMatching(/rejected.*Wrong month/),
    ]);
    expect(amounts()).toEqual([1]);
  });

  test("tells of warnings about its replies, also in a repeated commit", async () => {
    const plan = await approved(run(bookMany(3)));
    before = ({ amount }) => amount > 1 && { headers: { "content-type": "application/json" }, body: "{ broken" };
    for (const { warnings } of [await commit(plan), await commit(plan)])
      expect(warnings).toEqual([expect.stringMatching(/^Steps 2-3: /)]);
  });

  test("that is stuck at a conflict gives way to a new, identical one", async () => {
    const code = `await api.put("/orders/7", { service: "shop", body: { store: 1, amount: 5 } }); await book(1);`;
    const stuck = await approved(run(code, {}, "stuck"));
    orders.get("7").amount++;
    expect(typeOf(await commit(stuck))).toBe("conflict");
    expect((await run(code, {}, "stuck")).error.approval.id).not.toBe(stuck.error.approval.id);
  });

  test("waits out a throttle", async () => {
    const plan = await approved(run(bookMany(2)));
    before = () => writes().length === 2 && { status: 429, headers: { "retry-after": "0" }, body: {} };
    expect([(await commit(plan)).data.sent, amounts()]).toEqual([2, [1, 2, 2]]);
  });

  test("leaves out what the person did, and what depends on that, and tells the agent", async () => {
    const code = `const { id } = await book(1); await book(2, { parent: id }); await book(3);`;
    const { outcome, data, warnings } = await commit(await approved(run(code), { step: ["2", "3"] }), {
      select: "amount",
    });
    expect([outcome, data.leftOut, data.replies, amounts()]).toEqual(["ok", "1-2", { 3: 3 }, [3]]);
    expect(warnings).toEqual([expect.stringMatching(/^Steps 1-2 will not be sent/)]);
  });

  test("is sent as soon as it is approved, to a commit that waits", async () => {
    const plan = await run(bookMany(2));
    const waiting = commit(plan, { wait: true });
    await sleep(200);
    await decide(owner, plan);
    expect([typeOf(await waiting), amounts()]).toEqual(["ok", [1, 2]]);
  });

  test("is announced with its link and none of its values", async () => {
    const plan = await run(bookMany(2), {}, "a private note");
    const notices = () => chat.requests.map(({ text }) => text).filter((text) => text.includes(plan.error.approval.id));
    await eventually(() => expect(notices()).toHaveLength(1));
    expect(JSON.parse(notices()[0]).text).toBe(
      `A plan of 2 writes by agent waits for approval: ${plan.error.approval.url}`,
    );
  });
});

describe("a stand-in", () => {
  const withFirst = (code) => run(`const first = await book(1);\n${code}`);
  const ship = (id) => `await api.post("/orders/" + ${id} + "/ship", { service: "shop", body: { store: 1 } });`;

  test("becomes its real value in a body, and one encoded segment in a path", async () => {
    const plan = await approved(
      withFirst(`await book(2, { parent: first.id }); ${ship("first.code")} return [first.id];`),
    );
    const { data } = await commit(plan);
    expect([plan.data, bodies()[1].parent, writes()[2].rawUrl]).toEqual([
      ["<id of step 1>"],
      data.made[1],
      "/orders/a%2Fb%20c/ship",
    ]);
  });

  test.each([
    ["inside text", `await book(2, { note: "after " + first.id });`, "script_error"],
    ["in a sum", "await book(first.amount + 1);", "script_error"],
    ["in a product", "await book(first.amount * 2);", "script_error"],
    ["in a sum in a path", ship("(first.id + 1)"), "script_error"],
    ["in a read", `await api.get("/orders/" + first.id, { service: "shop" });`, "script_error"],
    [
      "to name a merged record",
      `await api.put("/orders/" + first.id, { service: "shop", merge: true, body: { store: 1 } });`,
      "script_error",
    ],
    ["whole", "await book(2, { parent: first });", "script_error"],
    ["in a file", `await csv("a.csv", [{ id: first.id }]);`, "script_error"],
    ["as the tenant", "await book(2, { store: first.store });", "tenant_mismatch"],
    [
      "in another tenant",
      `await api.post("/orders", { service: "shop", tenant: 2, body: { amount: first.amount } });`,
      "tenant_mismatch",
    ],
    ["for a dropped field", "await book(first.cost);", "forbidden"],
  ])("is refused %s", async (_, code, type) => {
    expect(typeOf(await withFirst(code))).toBe(type);
  });

  test.each([
    ["is missing", "await book(2, { parent: first.idd });", undefined],
    ["has the wrong type", "await book(2, { parent: first.code });", undefined],
    ["would leave the path", ship("first.code"), { body: { code: ".." } }],
  ])("whose value %s fails its step", async (_, code, firstReply) => {
    const plan = await approved(withFirst(code));
    before = () => firstReply;
    expect([(await commit(plan)).data, writes().length]).toMatchObject([{ sent: 1, failed: "2" }, 1]);
  });

  test("for a field that the document lacks is warned of", async () => {
    expect((await withFirst("await book(2, { parent: first.idd });")).warnings.join()).toContain(
      "nearest field is `id`",
    );
  });
});

describe("merge", () => {
  const merge = (body, service = "shop") =>
    agent.call("api_put", { service, path: "/orders/7", merge: true, body: { store: 1, ...body } });
  const lines = [
    { id: 1, sku: "A", quantity: 1 },
    { id: 2, sku: "B", quantity: 2 },
  ];
  const kept = { store: 1, amount: 70, note: "old", cost: 77_777, locked: true, lines };

  test("keeps every writable field, hidden and dropped ones too, and shows no dropped one", async () => {
    const draft = await merge({ lines: [{ id: 2, quantity: 9 }, { sku: "C" }] });
    expect(draft.warnings).toEqual([expect.stringMatching(/may clear them: receipts\./)]);
    const page = await owner.open(draft.error.approval.url);
    expect(textOf(page)).toContain("old");
    expect(page.html).not.toMatch(/77,?777/);
    await decide(owner, draft);
    await commit(draft);
    expect(bodies()).toEqual([{ ...kept, lines: [lines[0], { ...lines[1], quantity: 9 }, { sku: "C" }] }]);
  });

  test("works without approval, and through an operation's own tool", async () => {
    expect([typeOf(await merge({ amount: 71 }, "direct")), bodies()]).toEqual(["ok", [{ ...kept, amount: 71 }]]);
    const each = await gateway.client({ server: "each", tenant: "1" });
    await commit(await approved(each.call("replace", { id: "7", merge: true, body: { amount: 72 } })), {}, each);
    expect(bodies()[1]).toEqual({ ...kept, amount: 72 });
  });

  test("shows no dropped field that the upstream repeats in its reply or its refusal", async () => {
    const replies = [await merge({ amount: 71 }, "partly")];
    for (const message of ["77777 is over the limit", "the period is closed"]) {
      before = () => ({ status: 422, body: { message } });
      replies.push(await merge({ amount: 72 }, "partly"));
    }
    expect(replies.map(typeOf)).toEqual(["ok", "upstream_rejected", "upstream_rejected"]);
    expect(replies.map(({ text }) => text).join()).not.toContain("77777");
    expect([bodies()[0].cost, replies[2].error.upstream]).toEqual([77_777, { message: "the period is closed" }]);
  });

  test("warns that items are added where the record's own have no id", async () => {
    orders.get("7").lines = [{ sku: "A", quantity: 1 }];
    expect((await merge({ lines: [{ sku: "A", quantity: 2 }] })).warnings.join()).toContain("lines have no `id`");
  });

  const record = JSON.stringify({ amount: 70, note: "Café" });
  test.each([
    ["broken characters", { body: Buffer.from(record, "latin1") }],
    ["the wrong charset label", { headers: { "content-type": "application/json; charset=iso-8859-1" }, body: record }],
    ["errors beside it", { body: { data: { amount: 70, lines: [] }, errors: ["The lines are unavailable"] } }],
    ["the status 206", { status: 206, body: record }],
    ["a link to its next page", { headers: { link: '</orders/7?page=2>; rel="next"' }, body: record }],
    ...[
      { "lines@odata.nextLink": "/more" },
      { truncated: true },
      { linesTruncated: true },
      { lines_count: 3 },
      { line_count: 2 },
      { "lines@odata.count": 2 },
      { has_more: "true" },
    ].map((sign) => [
      `a list that goes on, as ${JSON.stringify(sign)} says`,
      { body: { id: 7, amount: 70, lines: [{ id: 1, sku: "A" }], ...sign } },
    ]),
  ])("does not send back a record that was read with %s", async (_, reply) => {
    upstream.answer = (request) =>
      request.method === "GET" && request.url.pathname === "/orders/7" ? reply : shop(request);
    const { error } = await merge({ amount: 71 }, "direct");
    expect([error?.message, writes()]).toEqual([expect.stringContaining("may be wrong or incomplete"), []]);
  });

  test.each([{ truncated: false }, { lines_count: 1 }, { lines_count: 4 }, { comments_count: 9 }])(
    "sends back a whole list of one line of four units, beside %j",
    async (beside) => {
      Object.assign(orders.get("7"), { lines: [{ id: 1, sku: "A", quantity: 4 }], ...beside });
      expect(typeOf(await merge({ amount: 71 }, "direct"))).toBe("ok");
    },
  );

  test("is refused where it is switched off, or the read may give another record", async () => {
    const args = { service: "direct", path: "/orders/7", merge: true, query: { locale: "fr" }, body: { store: 1 } };
    const [off, other] = [await merge({ amount: 1 }, "unmergeable"), await agent.call("api_put", args)];
    expect([off.error.message, other.error.message, writes()]).toEqual([
      expect.stringContaining("switched off"),
      expect.stringContaining("without query.locale"),
      [],
    ]);
  });

  test.each([
    ["an unknown item", { lines: [{ id: 3, quantity: 1 }] }],
    ["an empty list of items", { lines: [] }],
    ["a hidden field", { locked: false }],
    ["a null that would be left out", { note: null }],
    ["a misspelt field", { nte: "new" }],
  ])("refuses %s", async (_, body) => {
    expect(typeOf(await merge(body))).toBe("schema_validation");
  });

  test.each([
    ["changed", (record) => record.amount++],
    ["lost the item", (record) => record.lines.pop()],
    ["gone", () => orders.clear()],
  ])("is a conflict where the record has %s", async (what, change) => {
    const draft = await approved(merge({ note: what, lines: [{ id: 2, quantity: 3 }] }));
    change(orders.get("7"));
    expect([typeOf(await commit(draft)), writes()]).toEqual(["conflict", []]);
  });
});

describe("a draft", () => {
  const draft = (note, { service = "shop", client = agent, ...more } = {}) =>
    client.call("api_post", { service, path: "/orders", body: { store: 1, amount: 1, note }, ...more });

  test("is made a second time only with duplicate", async () => {
    const [first, again, second] = [await draft("fare"), await draft("fare"), await draft("fare", { duplicate: true })];
    expect([again.error.approval.id, again.warnings]).toEqual([
      first.error.approval.id,
      [expect.stringContaining("duplicate: true")],
    ]);
    expect([second.error.approval.id === first.error.approval.id, second.warnings]).toEqual([false, undefined]);
  });

  test("may hold 1.8 MB, and no more than its limit", async () => {
    const note = "取引🧾".repeat(180_000);
    await commit(await approved(draft(note)));
    expect([bodies()[0].note === note, typeOf(await draft("x".repeat(1_900_001)))]).toEqual([true, "too_large"]);
  });

  test("whose answer was lost is not settled by an identical write before or after it", async () => {
    const rent = () => approved(draft("rent", { service: "settled", duplicate: true }));
    await commit(await rent());
    const lost = await rent();
    before = () => ({ status: 503, body: {} });
    expect([typeOf(await commit(lost)), typeOf(await commit(lost))]).toEqual(["outcome_unknown", "outcome_unknown"]);
    before = undefined;
    await commit(await rent());
    expect(typeOf(await commit(lost))).toBe("outcome_unknown");
    orders.set("late", { id: 999, note: "rent" });
    expect([typeOf(await commit(lost)), writes().length]).toEqual(["ok", 3]);
  });

  const answering = (reply) => (request) => {
    if (request.method !== "GET") return { status: 503, body: {} };
    return request.url.pathname === "/orders" ? reply : shop(request);
  };

  test.each([
    ["an error inside a 200", { body: { success: false, message: "Try later" } }, "outcome_unknown"],
    ["a 202", { status: 202, body: {} }, "outcome_unknown"],
    ["plain text", { headers: { "content-type": "text/plain" }, body: "Busy" }, "outcome_unknown"],
    ["no body", { body: "" }, "outcome_unknown"],
    ["one page of several", { headers: { "x-total-count": "2" }, body: [{ id: 1 }] }, "may be an older record"],
  ])("is not plainly settled by a match that was hidden before the send by %s", async (note, reply, expected) => {
    const lost = await approved(draft(note, { service: "settled" }));
    upstream.answer = answering(reply);
    await commit(lost);
    upstream.answer = answering({ body: [{ id: 2, note }] });
    const { error, warnings } = await commit(lost);
    expect(error?.type ?? warnings.join()).toContain(expected);
  });

  test.each([
    ["guarded", { items: [{ amount: 5 }], has_more: true }, "upstream_failure"],
    ["guarded", { items: [{ amount: 5 }], has_more: false }, "approval_required"],
    ["stated", { status: "open", items: [{ amount: 5 }], has_more: true }, "approval_required"],
    ["stated", { status: "error", message: "Try later" }, "upstream_failure"],
  ])("on %s, whose precondition reads %j, is %s", async (service, body, expected) => {
    upstream.answer = answering({ body });
    expect(typeOf(await draft(crypto.randomUUID(), { service }))).toBe(expected);
  });

  test("ends with the token that made it", async () => {
    const client = await gateway.client({ tenant: "1" });
    const [waiting, ready] = [await draft("a", { client }), await approved(draft("b", { client }))];
    await adminJson(gateway, `/tokens/${client.token.split("_")[2]}`, "DELETE");
    for (const each of [waiting, ready]) expect(typeOf(await commit(each))).toBe("approval_rejected");
    expect(writes()).toEqual([]);
  });

  test("is sent with all the others that are approved, by a commit with no id", async () => {
    const client = await gateway.client({ user: "clerk", tenant: "1" });
    for (const note of ["x", "y"]) await approved(draft(note, { client }));
    await draft("z", { client });
    const { outcome, data, warnings } = await client.call("commit");
    expect([outcome, data, bodies().map(({ note }) => note)]).toEqual([
      "ok",
      { sent: 2, made: [lastId - 1, lastId] },
      ["x", "y"],
    ]);
    expect([warnings, typeOf(await client.call("commit"))]).toEqual([
      [expect.stringContaining("1 still wait")],
      "empty",
    ]);
  });

  test("that is rejected during a wait with no id is reported, and so are a plan's warnings", async () => {
    const client = await gateway.client({ user: "waiter", tenant: "1" });
    // Nothing shows that the wait has begun, so this starts over if the rejection came first.
    await eventually(async () => {
      const refused = await draft(crypto.randomUUID(), { client });
      const waiting = client.call("commit", { wait: true });
      await sleep(200);
      await decide(owner, refused, "reject");
      expect((await waiting).data.failed).toEqual([{ id: refused.error.approval.id, type: "approval_rejected" }]);
    });

    const book = (amount, service) =>
      `await api.post("/orders", { service: "${service}", body: { store: 1, amount: ${amount} } })`;
    await approved(client.call("run", { code: `${book(1, "shop")}; ${book("'x'", "shop")}.catch(() => {});` }));
    await client.call("run", { code: book(2, "direct") });
    expect([(await client.call("commit")).warnings, amounts()]).toEqual([
      [expect.stringContaining("need no approval"), expect.stringMatching(/^Plan .* the script went on/)],
      [1],
    ]);
  });

  test("is announced once for a burst", async () => {
    const client = await gateway.client({ user: "<!channel>", tenant: "1" });
    const first = await draft("burst 1", { client });
    await draft("burst 2", { client });
    // Notices are posted in order, so the plan's shows that no other is still to come.
    const { id } = (await run("await book(1);")).error.approval;
    await eventually(() => expect(chat.requests.at(-1).text).toContain(id));
    const texts = chat.requests.map(({ text }) => JSON.parse(text).text).filter((text) => text.includes("channel"));
    expect(texts).toEqual([expect.stringContaining(`＜!channel＞ waits for approval: ${first.error.approval.url}`)]);
  });
});

test("after a crash in mid-plan nothing is repeated, and nothing goes under another credential", async () => {
  const [plan, single] = [await approved(run(bookMany(4))), await approved(run("await book(9);"))];
  const reached = Promise.withResolvers();
  before = ({ amount }) => amount === 2 && (reached.resolve() ?? true);
  commit(plan).catch(() => {});
  await reached.promise;
  await gateway.restart({ config: config("live") });
  const client = await connect(gateway.url(), agent.token);
  expect((await commit(plan, {}, client)).data).toMatchObject({ sent: 1, unknown: "2", unsent: "3-4" });
  expect([typeOf(await commit(single, {}, client)), amounts()]).toEqual(["conflict", [1, 2]]);
});
