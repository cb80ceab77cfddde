import { expect, test } from "vitest";
import { compile } from "../../src/compile/compile.ts";
import { integer, list, object, operation, parameter, query, string } from "../support/document.ts";
import { openApi } from "../support/project.ts";
import { project, serve, upstreamServer } from "../support/suite.ts";

const upstream = await upstreamServer();
const tagged = (tag) => (summary, rest) => operation({ summary, tags: [tag], ...rest });
const [invoice, staff] = [tagged("Invoices"), tagged("Staff")];
const line = object({ code: { ...string, pattern: "^[A-Z]{2}-\\d{3}$" }, amount: { ...integer, minimum: 100 } }, [
  "code",
  "amount",
]);
const numbered = (prefix) => Array.from({ length: 60 }, (_, index) => `${prefix}${index}`);
const entry = object(
  {
    side: { enum: ["debit", "credit"] },
    booked: { ...string, format: "date", nullable: true },
    secret: string,
    lines: list(object({ amount: { ...integer, description: "In yen." } }, ["amount"])),
    ...Object.fromEntries(numbered("f").map((name) => [name, string])),
  },
  ["side"],
);
const paths = {
  "/old/ledger": { get: operation({ summary: "List ledger (deprecated)" }) },
  "/ledger": {
    get: operation({
      summary: "List the entries of the general ledger",
      parameters: [query("kind", { enum: [...numbered("k"), "accrual", "prepaid"] }, { description: "前払: prepaid" })],
      reply: object({ entries: list(entry) }),
    }),
  },
  "/v1/invoices": { get: invoice("List invoices", { deprecated: true }) },
  "/invoices": {
    get: invoice("List invoices", {
      parameters: [query("offset", integer), query("state", { enum: ["open", "paid"] }, { required: true })],
      reply: object({ items: list(object({ id: integer })), total: integer }),
    }),
    post: invoice("Create an invoice", {
      body: object({ due: { ...string, format: "date" }, lines: list(line) }, ["due", "lines"]),
    }),
  },
  "/invoices/{id}": { parameters: [parameter("path", "id", integer)], delete: invoice("Delete an invoice") },
  "/staff": { get: staff("従業員一覧の取得"), post: staff("従業員の作成") },
  "/staff/tc": { get: staff(undefined, { operationId: "fetchTimeCards" }) },
};
const services = {
  books: {
    spec: "api.json",
    writes: "allow",
    drop: ["entries.secret"],
    synonyms: { invoice: ["dunning"] },
    operations: { "POST /invoices": { notes: "Amounts are in yen." } },
  },
};
const files = {
  "api.json": openApi(upstream.origin, paths),
  "billing.md": "\ufeff# Monthly billing of invoices\r\nCheck `GET /invoices`, then `POST /invoices`.\r\n",
};
const gateway = await serve({
  config: { services, recipes: { billing: "billing.md" }, roles: { people: { services: ["books"], tags: ["Staff"] } } },
  files,
});
const client = await gateway.client();
const search = async (text, caller = client) =>
  (await caller.call("search", { query: text })).data.map((hit) => hit.recipe ?? `${hit.method} ${hit.path}`);

test.each([
  ["list invoice", "GET /invoices"],
  ["remove invoices", "DELETE /invoices/{id}"],
  ["ｎｅｗ　ｉｎｖｏｉｃｅ", "POST /invoices"],
  ["add dunning", "POST /invoices"],
  ["time card", "GET /staff/tc"],
  ["社員を登録したい", "POST /staff"],
  ["list employees", "GET /staff"],
  ["accruals", "GET /ledger"],
  ["前払", "GET /ledger"],
  ["list ledger", "GET /ledger"],
  ["DELETE /invoices/7", "DELETE /invoices/{id}"],
])("%s finds %s first", async (text, first) => {
  expect((await search(text))[0]).toBe(first);
});

test("recipes follow the operations, and no hit says what to try", async () => {
  const hits = await search("monthly invoices");
  expect([hits.length, hits.at(-1)]).toEqual([5, "billing"]);
  expect(await client.call("search", { query: "zebra" })).toMatchObject({
    outcome: "empty",
    warnings: [expect.stringContaining("api_list_paths")],
  });
});

test("describe gives what a call needs", async () => {
  expect((await client.call("describe", { method: "get", path: "/invoices" })).data).toMatchObject({
    query: { "state*": "'open'|'paid'" },
    reply: "{items?:[{id?:integer}] total?:integer}",
    paging: expect.stringContaining("offset"),
    recipes: { billing: "Monthly billing of invoices" },
  });
  expect((await client.call("describe", { method: "POST", path: "/invoices" })).data.notes).toBe("Amounts are in yen.");
  expect((await client.call("describe", { method: "DELETE", path: "/invoices/7" })).data.path).toBe("/invoices/{id}");
  expect((await client.call("describe", { recipe: "billing" })).data.text).toMatch(/^# Monthly.*\nCheck.*\.$/);
});

test("describe gives a reply's types, values and rows, without the fields that are dropped", async () => {
  const describe = async (part) => (await client.call("describe", { method: "GET", path: "/ledger", part })).data;
  const { reply, rows } = await describe();
  expect(rows).toBe("entries");
  expect(reply).toContain("side:'debit'|'credit' booked?:string(date)|null lines?:[{amount:integer}] f0?:string");
  expect(reply).toContain("f59?:string}");
  expect((await describe("reply.entries.lines")).value).toEqual([{ amount: "integer // In yen." }]);
  expect(await describe("reply")).toMatchObject({
    value: { entries: [{ lines: [{ amount: "integer // In yen." }], f0: "string" }] },
    alwaysPresent: expect.arrayContaining(["entries.side", "entries.lines.amount"]),
  });
  expect((await describe("reply")).alwaysPresent).not.toContain("entries.lines");
});

test("every example is a call that goes through", async () => {
  for (const [path, item] of Object.entries(paths))
    for (const method of Object.keys(item).filter((key) => key !== "parameters")) {
      const { example } = (await client.call("describe", { method, path })).data;
      expect((await client.call(`api_${method}`, example)).error).toBeUndefined();
    }
  expect(upstream.requests).toHaveLength(9);
});

test("the contents give tags with counts, then a tag's operations", async () => {
  expect((await client.call("api_list_paths")).data.services).toMatchObject([{ tags: { Invoices: 4, Staff: 3 } }]);
  expect(Object.keys((await client.call("api_list_paths", { tag: "staff" })).data[0].operations)).toHaveLength(3);
  expect(client.mcp.getInstructions().slice(0, 512)).toMatch(/search.*describe.*partial.*outcome_unknown/);
});

test("search, recipes and the skill show only what the caller may use", async () => {
  const clerk = await gateway.client({ user: "clerk", roles: ["people"] });
  async function skillOf({ mcp }) {
    const { resources } = await mcp.listResources();
    const texts = await Promise.all(
      resources.map(async ({ uri }) => (await mcp.readResource({ uri })).contents[0].text),
    );
    return texts.join();
  }
  expect(await skillOf(client)).toMatch(/^---\nname: "books"[\s\S]*POST \/invoices/);
  expect(await skillOf(clerk)).toMatch(/^(?![\s\S]*invoice)[\s\S]*GET \/staff/i);
  expect(await search("invoices", clerk)).toEqual([]);
  expect((await clerk.call("describe", { recipe: "billing" })).error.type).toBe("unknown_operation");
});

test("a recipe that names an unknown operation fails the build", async () => {
  const broken = { "monban.yaml": { services, recipes: { billing: "billing.md" } }, "billing.md": "GET /invoice" };
  await expect(compile(project({ ...files, ...broken }).configFile)).rejects.toThrow("The nearest is GET /invoices");
});
