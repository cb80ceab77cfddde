import { beforeEach, describe, expect, onTestFinished, test } from "vitest";
import { launchChromium } from "../support/chromium.ts";
import { integer, list, object, operation, parameter, query, string } from "../support/document.ts";
import { eventually } from "../support/eventually.ts";
import { adminJson, decide, ownerBrowser, signedIn, textOf } from "../support/people.ts";
import { ADMIN_KEY, openApi } from "../support/project.ts";
import { startProvider } from "../support/provider.ts";
import { serve, untilEnd, upstreamServer } from "../support/suite.ts";

const range = (count) => Array.from({ length: count }, (_, index) => index + 1);
let order;
let stock;
let lastId = 9000;
/** May answer a request in the shop's place. */
let before;

function shop({ method, url, text }, response) {
  const [, kind, id] = url.pathname.split("/");
  const body = text ? JSON.parse(text) : undefined;
  const instead = before?.({ kind, id, body }, response);
  if (instead) return instead === true ? undefined : instead;
  if (method !== "GET") return { body: { id: ++lastId } };
  const store = url.searchParams.get("store_id");
  const named = (number) => ({ id: number, name: `${kind} ${number} of store ${store}` });
  if (kind === "stores") return { body: [1, 2].map((number) => ({ id: number, name: `Store ${number}` })) };
  if (kind === "orders") return { body: order };
  if (kind === "stock") return { body: { available: stock } };
  if (kind === "taxes") return { body: [{ code: 1136, label: `Tax in ${url.searchParams.get("region")}` }] };
  if (id) return Number(id) <= 120 ? { body: named(Number(id)) } : { status: 404, body: {} };
  const offset = Number(url.searchParams.get("offset"));
  return {
    body: {
      items: range(120)
        .slice(offset, offset + 50)
        .map(named),
      total: 120,
    },
  };
}
const upstream = await upstreamServer(shop);
const login = untilEnd(await startProvider());

const [store, id] = [query("store_id", integer, { required: true }), parameter("path", "id", integer)];
const fields = object({
  store_id: integer,
  customer_id: integer,
  warehouseId: integer,
  parent: integer,
  year: integer,
  currency: string,
  side: string,
  amount: { ...integer, title: "Gross", description: "What the customer pays." },
  note: string,
  secret: string,
  content: { ...string, description: "The text, in base64." },
  lines: list(object({ id: integer, tax_code: integer, region: string, quantity: integer })),
});
const paging = [query("offset", integer), query("limit", { ...integer, maximum: 50 })];
const page50 = object({ items: list(object({ id: integer, name: string })), total: integer });
const paths = {
  "/stores": { get: operation() },
  "/customers": { get: operation({ parameters: [store, ...paging], reply: page50 }) },
  "/customers/{id}": { get: operation({ parameters: [id, store] }) },
  "/warehouses/{id}": { get: operation({ parameters: [id, store] }) },
  "/taxes": { get: operation({ parameters: [store, query("region")] }) },
  "/stock": { get: operation({ parameters: [store] }) },
  "/orders": { post: operation({ summary: "Make an order", body: fields, reply: object({ id: integer }) }) },
  "/orders/{id}": { get: operation({ parameters: [id, store] }), put: operation({ parameters: [id], body: fields }) },
  "/reservations": { post: operation({ body: fields }) },
  "/offers": { post: operation({ body: fields }) },
  "/holds": { post: operation({ body: fields }) },
  "/salaries/{id}": { put: operation({ parameters: [id], body: fields }) },
  "/bonuses": { post: operation({ body: fields }) },
};
const gateway = await serve({
  files: {
    "api.json": openApi(upstream.origin, paths),
    "pay.js": `const { amount } = await api.get("/orders/7", { tenant: 1 });
      await (input.bonus ? api.post("/bonuses", { tenant: 1, body: { amount } }) : api.put("/salaries/1", { tenant: 1, body: { amount } }));`,
  },
  config: {
    savedScripts: {
      pay: {
        file: "pay.js",
        description: "Pays",
        inputs: { bonus: { type: "boolean" } },
        operations: { shop: ["GET /orders/{id}", "/salaries/{id}", "/bonuses"] },
        effects: ["read", "write"],
      },
    },
    limits: { callsPerMinute: 100_000, signInsPerMinute: 1000 },
    signIn: { allow: ["anyone"] },
    credentials: { login: login.credential },
    tenants: {
      store: {
        in: ["query.store_id", "body.store_id"],
        list: [{ service: "shop", operation: "/stores", rows: "@", label: "name" }],
      },
    },
    roles: {
      clerk: { members: ["login:clerk"], services: ["shop"] },
      writer: { services: ["shop"], operations: ["POST /orders"] },
      payer: { members: ["login:payer"], tools: ["pay"] },
      auditor: { members: ["login:auditor"] },
    },
    services: {
      shop: {
        spec: "api.json",
        tenancy: "store",
        retries: 0,
        drop: ["secret"],
        names: { tax_code: { list: "/taxes", id: "code", bind: { "query.region": "$parent.region" } } },
        labels: { "lines.quantity": "Units", currency: { values: { EUR: "Euro" } } },
        operations: {
          "/stores": { tenantIn: false },
          "/holds": {
            approval: {
              precondition: { operation: "GET /orders/{id}", bind: { "path.id": { const: 7 } }, value: "secret" },
            },
          },
          "/salaries/{id}": { approval: { by: "other", role: "auditor" } },
          "/offers": { approval: { expires: "2s" } },
          "/bonuses": { writes: "allow" },
          "/reservations": {
            approval: { precondition: { operation: "/stock", value: "available", label: "In stock" } },
          },
        },
      },
    },
  },
});
const owner = await ownerBrowser(gateway);

async function newAgent(grant) {
  const client = await gateway.client({ roles: ["clerk"], ...grant });
  await client.call("set_current_tenant", { tenant_id: 1 });
  return client;
}
const agent = await newAgent();

beforeEach(() => {
  before = undefined;
  stock = 10;
  const lines = [1, 2].map((number) => ({ id: number, quantity: 1000 * number }));
  order = { id: 7, store_id: 1, customer_id: 5, year: 2025, amount: 7000, note: "old", secret: "withheld", lines };
});

const sent = () => upstream.requests.filter(({ method }) => method !== "GET").map(({ text }) => JSON.parse(text));
const urlOf = (result) => result.error.approval?.url ?? expect.fail(result.text);
const draft = (body, path = "/orders", client = agent) =>
  client.call("api_post", { path, body: { store_id: 1, ...body } });
const plan = (bodies, client = agent) =>
  client.call("run", {
    code: `for (const body of ${JSON.stringify(bodies)}) await api.post("/orders", { tenant: body.store_id ?? 1, body: { store_id: 1, ...body } });`,
  });
/** The page's text without what is folded away. */
async function shown(result, browser = owner) {
  const { html } = await browser.open(urlOf(result));
  return textOf({ html: html.replace(/<details>.*?<\/details>/gs, "") });
}
const shownSoon = (result, text) => eventually(async () => expect(await shown(result)).toMatch(text));

describe("names", () => {
  test("come from a few pages of the list, in each row's own tenant", async () => {
    const rows = [
      ...range(100).map((customer_id) => ({ customer_id })),
      { store_id: 2, customer_id: 1 },
      { customer_id: 999 },
    ];
    const text = await shown(await plan(rows));
    for (const number of range(100)) expect(text).toContain(`Store 1 ID 1 customers ${number} of store 1 ${number} `);
    expect(text).toMatch(/Store 2 ID 2 customers 1 of store 2 1 .* 999 not found/);
    expect(text).toContain("Look closely at this row: 102 ");
    const reads = upstream.requests.filter(({ url }) => url.pathname.startsWith("/customers"));
    expect(reads.length).toBeLessThanOrEqual(6);
  });

  test("take more requests than one invocation may make, where there is no list", async () => {
    const text = await shown(await plan(range(55).map((warehouseId) => ({ warehouseId }))));
    expect(text.match(/warehouses \d+ of store 1/g)).toHaveLength(55);
  });

  test("follow a setting, with values from beside the id", async () => {
    const lines = [
      { tax_code: 1136, region: "north" },
      { tax_code: 1136, region: "south" },
      { tax_code: 2, region: "south" },
    ];
    expect(await shown(await draft({ lines }))).toMatch(/Tax in north 1136 .*Tax in south 1136 .* 2 not found/);
  });

  test("that cannot be read are not called missing, and do not fail the draft", async () => {
    const writer = await newAgent({ user: "writer", roles: ["writer"] });
    expect(await shown(await draft({ customer_id: 3 }, "/orders", writer))).toContain("3 name could not be looked up");
    expect(upstream.requests.filter(({ url }) => url.pathname.startsWith("/customers"))).toEqual([]);
    before = ({ kind }) => kind === "customers" && { status: 503, body: {} };
    expect(await shown(await draft({ customer_id: 111 }))).toContain("111 name could not be looked up");
  });
});

describe("a table", () => {
  test("says shared values once, and gives separators and totals to quantities only", async () => {
    const text = await shown(
      await plan([1200, 34_500].map((amount, at) => ({ amount, year: 2025 + at, note: "the same" }))),
    );
    expect(text).toContain(
      "In every row note the same No. Gross year 1 1,200 2025 2 34,500 2026 Total of all 2 rows, ticked or not 35,700 ",
    );
  });

  test("never adds two currencies together", async () => {
    const text = await shown(
      await plan(
        [
          ["EUR", 1],
          ["JPY", 20],
          ["EUR", 300],
        ].map(([currency, amount]) => ({ currency, amount })),
      ),
    );
    expect(text).toMatch(/Total of all 3 rows, ticked or not Euro 301 JPY 20 /);
    expect(text).not.toContain("321");
  });

  test("never adds debits to credits", async () => {
    const text = await shown(await plan(["debit", "credit"].map((side) => ({ side, amount: 5000 }))));
    expect([/ticked or not debit 5,000 credit 5,000 /.test(text), text.includes("10,000")]).toEqual([true, false]);
  });

  test("divides an update's totals by a currency that it does not change", async () => {
    const orders = { 1: { amount: 100, currency: "EUR" }, 2: { amount: 5000, currency: "JPY" } };
    before = ({ kind, id, body }) => kind === "orders" && !body && { body: { store_id: 1, ...orders[id] } };
    const update = (changes) =>
      agent.call("run", {
        code: `for (const [id, body] of Object.entries(${JSON.stringify(changes)}))
          await api.put("/orders/" + id, { merge: true, tenant: 1, body });`,
      });
    const kept = await shown(await update({ 1: { amount: 200 }, 2: { amount: 6000 } }));
    expect(kept).toMatch(/Euro 100 → 200 JPY 5,000 → 6,000 /);
    expect(kept).not.toMatch(/5,100|6,200/);
    const moved = await shown(await update({ 1: { amount: 16_000, currency: "JPY" }, 2: { amount: 6000 } }));
    expect([moved.includes("22,000"), moved.includes("5,100")]).toEqual([true, false]);
  });

  test("does not take a repeated line, or text for null, as unchanged", async () => {
    order.note = null;
    const { id: _, secret: __, ...same } = order;
    const body = { ...same, note: "null", lines: [...same.lines, same.lines[1]] };
    const text = await shown(await agent.call("api_put", { path: "/orders/7", body }));
    expect(text).toMatch(/→ &quot;null&quot; .* 2,000 /);
  });

  test("hides a precondition whose field is withheld", async () => {
    const result = await draft({ note: "held" }, "/holds");
    expect((await owner.open(urlOf(result))).html).not.toContain("withheld");
  });

  test("shows an update's changes with old names, warns of what it clears, and hides withheld fields", async () => {
    const body = { store_id: 1, customer_id: 6, note: "", lines: [{ id: 2, quantity: 2500 }] };
    const update = await agent.call("api_put", { path: "/orders/7", merge: true, body });
    const text = await shown(update);
    expect(text).toMatch(/customers 5 of store 1 5 → customers 6 of store 1 6 .*Units 2,000 → 2,500/);
    expect(text).toContain("a present value of: note");
    expect(text).toContain("The service did not return these fields");
    expect(text).not.toMatch(/ 2025 | 1,000 /);
    expect((await owner.open(urlOf(update))).html).not.toContain("withheld");
  });

  test("shows base64 as text", async () => {
    const content = Buffer.from("請求書 <b>one</b>\n").toString("base64");
    expect(await shown(await draft({ content }))).toContain("請求書 &lt;b&gt;one&lt;/b&gt;");
    order.content = btoa("the old text\n");
    const update = await agent.call("api_put", { path: "/orders/7", body: { store_id: 1, content } });
    expect(await shown(update)).toMatch(/the old text .*→ .*請求書/);
  });
});

describe("afterwards", () => {
  test("a plan shows each row's record or refusal, and can send the rest", async () => {
    const result = await plan(range(4).map((amount) => ({ amount, note: "stops" })));
    before = ({ body }) =>
      body?.amount === 3 && { status: 422, body: { errors: [{ messages: ["The month is closed."] }] } };
    await decide(owner, result, "send", { step: ["1", "3", "4"] });
    await shownSoon(result, /Sending has stopped/);
    expect(await shown(result)).toMatch(
      new RegExp(`Sent ID ${lastId} 2 2 Left out .*\\(422\\): The month is closed\\.`),
    );
    expect(textOf(await owner.open(`${gateway.origin}/approvals`))).toMatch(/Did not go through, .*A plan of 4 writes/);
    await decide(owner, result, "send-rest");
    await shownSoon(result, /Partly sent/);
    expect(sent().map(({ amount }) => amount)).toEqual([1, 3, 4]);
    expect(await shown(result)).toContain("Total of the 3 rows not left out 8 Total of the 2 rows marked “Sent” 5 ");
  });

  test("a pause is announced before approval, and is not called a lack of rights", async () => {
    const result = await draft({ note: "paused" });
    await adminJson(gateway, "/pause", "POST", { service: "shop" });
    onTestFinished(() => adminJson(gateway, "/resume", "POST", {}));
    for (const url of [urlOf(result), `${gateway.origin}/approvals`])
      expect(textOf(await owner.open(url))).toContain("has paused writes to");
    await decide(owner, result, "send");
    await shownSoon(result, /Sending stopped because writes were paused/);
    await adminJson(gateway, "/resume", "POST", {});
    expect(await shown(result)).not.toMatch(/has paused|no longer have access/);
    await decide(owner, result, "send");
    await shownSoon(result, /Sent Asked by/);
  });

  test("an approved draft that expires unsent is among the inbox's failures", async () => {
    const result = await draft({ note: "forgotten" }, "/offers");
    expect(textOf(await decide(owner, result))).toContain("Approved, not sent yet");
    await shownSoon(result, /approved, but expired before it was sent/);
    const { html } = await owner.open(`${gateway.origin}/approvals`);
    expect(/id="failed">.*?<\/section>/s.exec(html)[0]).toContain(result.error.approval.id);
  });

  test("a conflict shows what changed, apart from withheld fields", async () => {
    const update = await agent.call("api_put", { path: "/orders/7", merge: true, body: { store_id: 1, note: "ours" } });
    Object.assign(order, { amount: 7001, secret: "withheld too" });
    await decide(owner, update, "send");
    await shownSoon(update, /Gross \(amount\) : 7,000 → 7,001/);
    expect((await owner.open(urlOf(update))).html).not.toContain("withheld");
  });

  test("a step whose answer was lost is not called a failure, and is settled from its row", async () => {
    const result = await plan([{ note: "lost" }, { note: "after it" }]);
    before = ({ body }, response) => body && Boolean(response.destroy());
    await decide(owner, result, "send");
    await shownSoon(result, /no clear answer came back.*I checked: it took effect/);
    expect(textOf(await decide(owner, result, "applied"))).toContain("recorded that it took effect");
  });
});

test("a stand-in is named, and an old tab's other ticks are reported as not recorded", async () => {
  const code = `const first = await api.post("/orders", { body: { store_id: 1, note: "first" } });
    await api.post("/orders", { body: { store_id: 1, parent: first.id } });`;
  const result = await agent.call("run", { code });
  const [one, two, three] = await Promise.all(range(3).map(() => owner.open(urlOf(result))));
  expect([textOf(one).includes("id of step 1"), one.html.includes("~step")]).toEqual([true, false]);
  expect(textOf(one)).toContain("also leaves out the rows that use its result");
  expect(textOf(await owner.submit(one, { step: [] }))).toContain("no row was ticked");
  await owner.submit(one);
  expect(textOf(await owner.submit(two))).not.toMatch(/not recorded/);
  expect(textOf(await owner.submit(three, { verdict: "send", step: "1" }))).toContain("your ticks were not recorded");
  expect(sent()).toEqual([]);
});

test("the owner and an auditor may read someone's draft, and not decide it", async () => {
  const [clerk, auditor] = [await signedInAs("clerk"), await signedInAs("auditor")];
  await clerk.call("set_current_tenant", { tenant_id: 1 });
  const result = await draft({ note: "to be read" }, "/orders", clerk);
  for (const reader of [owner, auditor.browser]) {
    const page = await reader.open(urlOf(result));
    expect([textOf(page).includes("to be read"), page.html.includes("<form")]).toEqual([true, false]);
    const account = await reader.open(`${gateway.origin}/account`);
    const html = account.html.replace(/(<form[^>]*action=")[^"]*/, `$1${urlOf(result)}`);
    for (const verdict of ["approve", "send", "reject"])
      expect((await reader.submit({ ...account, html }, { verdict })).status).toBe(409);
  }
  expect(await shown(result, clerk.browser)).toContain("Review this write");
});

test.each([false, true])(
  "a saved script's values are withheld from a caller who is not its approver (%s)",
  async (bonus) => {
    const payer = await signedInAs("payer");
    const { id } = (await payer.call("pay", { bonus })).error.approval;
    const inbox = await payer.browser.open(`${gateway.origin}/approvals`);
    const url = gateway.origin + new RegExp(`/approvals/[^/"]+/${id}`).exec(inbox.html)[0];
    const text = textOf(await payer.browser.open(url));
    expect([/\b7,?000\b/.test(text), text.includes("A saved script made this")]).toEqual([false, true]);
    expect(textOf(await owner.open(url))).toContain("7,000");
  },
);

function signedInAs(user) {
  login.user = user;
  return signedIn(gateway.url());
}

const browser = await launchChromium();

describe.skipIf(!browser)("in a browser at 375 pixels", () => {
  let page;
  const press = (name, tab = page) =>
    Promise.all([tab.waitForEvent("load"), tab.getByRole("button", { name, exact: true }).click()]);
  const follow = (link) => Promise.all([page.waitForEvent("load"), link.click()]);
  const row = (note) => page.locator(".grid tbody", { hasText: note });
  const mainText = (tab = page) => tab.locator("main").innerText();
  const outcomeOf = async ({ error }) => (await agent.call("commit", { id: error.approval.id })).error?.type ?? "sent";

  async function signIn(tab) {
    await tab.goto("/sign-in?to=/approvals");
    await tab.locator("summary").click();
    await tab.getByLabel("Admin key").fill(ADMIN_KEY);
    await Promise.all([tab.waitForEvent("load"), tab.getByLabel("Admin key").press("Enter")]);
  }

  beforeEach(async () => {
    if (page) return;
    const options = { baseURL: gateway.origin, viewport: { width: 375, height: 700 }, javaScriptEnabled: false };
    page = await (await browser.newContext(options)).newPage();
    await signIn(page);
  });

  test("the inbox rejects all that are ticked, and nothing while none is", async () => {
    const result = await draft({ note: "unwanted" });
    await page.goto("/approvals");
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(375);
    await press("Approve");
    expect(await mainText()).toContain("no row was ticked");
    await follow(page.getByRole("link", { name: "Tick all" }));
    await page.getByLabel("Reason").fill("Not this month");
    await press("Reject");
    expect(await mainText()).toMatch(/\d+ rejected/);
    expect(await page.getByRole("checkbox").count()).toBe(0);
    expect((await agent.call("commit", { id: result.error.approval.id })).error.message).toContain("Not this month");
  });

  test("a tick stays with its draft when Back shows a shorter list", async () => {
    const drafts = [];
    for (const number of range(5)) drafts.push(await draft({ note: `tick ${number}` }));
    await page.goto("/approvals");
    await follow(page.getByRole("link", { name: "Tick all" }));
    for (const number of [2, 4]) await row(`tick ${number}`).getByRole("checkbox").uncheck();
    await follow(row("tick 2").getByRole("link"));
    await press("Approve");
    drafts.push(await draft({ note: "tick 6, which came later" }));
    await page.goBack();
    await page.goBack();
    await press("Approve");
    for (const each of drafts) await outcomeOf(each);
    expect(sent().map(({ note }) => note)).toEqual(["tick 1", "tick 2", "tick 3", "tick 5"]);
  });

  test("a reload or a second tab shows the present state, and only a contrary decision is too late", async () => {
    const result = await draft({ note: "twice" });
    const [second, third] = [await page.context().newPage(), await page.context().newPage()];
    for (const tab of [page, second, third]) await tab.goto(urlOf(result));
    await press("Approve");
    await outcomeOf(result);
    await page.reload();
    await press("Approve and send", second);
    for (const tab of [page, second]) expect(await mainText(tab)).toMatch(/^Sent\s+Asked by/);
    await press("Reject", third);
    expect(await mainText(third)).toMatch(/^Sent\s+Your decision came too late/);
    expect(sent()).toHaveLength(1);
  });

  test("writes that depend on the same stock are warned of, in the inbox and on their own pages", async () => {
    const results = [];
    for (const amount of range(3)) results.push(await draft({ amount }, "/reservations"));
    for (const url of ["/approvals", urlOf(results[2])]) {
      await page.goto(url);
      expect(await mainText()).toMatch(/3 unsent writes.* depend on the same data/);
    }
    stock = 9;
    await press("Approve and send");
    await shownSoon(results[2], /In stock : 10 → 9/);
  });

  test("Reject after the session has ended is reported as not done, and offered again", async () => {
    const result = await draft({ note: "second thoughts" });
    await page.goto(urlOf(result));
    await press("Approve");
    await page.context().clearCookies({ name: /session/ });
    await press("Reject");
    expect(await mainText()).toContain("nothing was changed");
    await signIn(await page.context().newPage());
    await press("Send it again");
    expect([await page.locator("h1").innerText(), await outcomeOf(result)]).toEqual(["Rejected", "approval_rejected"]);
  });
});
