import * as fc from "fast-check";
import { expect, test } from "vitest";
import { cut, sizeOf } from "../../src/call/shape/cut.ts";
import { integer, list, object, operation, query, string } from "../support/document.ts";
import { openApi } from "../support/project.ts";
import { serve, upstreamServer } from "../support/suite.ts";

const items = list(object({ id: integer }));
const parameters = [query("offset", integer), query("limit", { ...integer, default: 2, maximum: 10 })];
const paths = {
  "/rows": { get: operation({ parameters, reply: object({ items, total: integer }) }), post: operation() },
  "/pages": { get: operation({ parameters: [query("page", integer)], reply: object({ results: items }) }) },
  "/cursor": {
    get: operation({ parameters: [query("cursor"), query("mark")], reply: object({ items, next_cursor: string }) }),
  },
  "/bare": { get: operation() },
  "/companies": { get: operation({ operationId: "companies", parameters, reply: object({ items, total: integer }) }) },
  "/books": { get: operation({ parameters: [query("company", string)] }) },
};
const numbered = (length, more = {}) => Array.from({ length }, (_, id) => ({ id, ...more }));
function pageOf(rows, { url: { searchParams } }) {
  const [offset, limit] = [Number(searchParams.get("offset")), Number(searchParams.get("limit") ?? 2)];
  return { body: { items: rows.slice(offset, offset + limit), total: rows.length } };
}
const upstream = await upstreamServer((request) => pageOf(numbered(200), request));
const service = { spec: "api.json", retries: 0, writes: "allow" };
const gateway = await serve({
  config: {
    limits: { resultBytes: 4000, callsPerMinute: 100_000 },
    tenants: {
      company: { in: ["query.company"], list: [{ service: "books", operation: "companies", rows: "items" }] },
    },
    services: { api: service, cached: { ...service, cache: "1m" }, books: { ...service, tenancy: "company" } },
    servers: { default: { services: ["api"] }, cached: { services: ["cached"] }, books: { services: ["books"] } },
  },
  files: { "api.json": openApi(upstream.origin, paths) },
});
const client = await gateway.client();
const get = (args) => client.call("api_get", args);
const ALL_IDS = { path: "/rows", pages: 20, select: "items[].id" };
const idsUpTo = (length) => numbered(length).map(({ id }) => id);

test("after the second, pages come six at a time at the largest size, and are merged in order", async () => {
  const waiting = [];
  upstream.answer = async (request) => {
    // Nothing is answered until six requests are open, and then the last is answered first.
    if (Number(request.url.searchParams.get("offset")) > 10)
      await new Promise(
        (release) =>
          waiting.push(release) === 6 &&
          waiting
            .splice(0)
            .reverse()
            .map((each) => each()),
      );
    return pageOf(numbered(140), request);
  };
  const { outcome, data, warnings } = await get(ALL_IDS);
  expect([outcome, data, warnings, upstream.requests.length]).toEqual(["ok", idsUpTo(140), undefined, 14]);
});

test("a throttle slows the reading down and does not fail it", async () => {
  let open = 0;
  upstream.answer = async (request) => {
    if (open > 0) return { status: 429, body: {} };
    open++;
    await new Promise((resolve) => setTimeout(resolve, 10));
    open--;
    return pageOf(numbered(100), request);
  };
  const { outcome, data, warnings } = await get(ALL_IDS);
  expect([outcome, data, warnings]).toEqual(["ok", idsUpTo(100), undefined]);
});

test("the agent's page size stands, next keeps ours, and a total of the last pages says so", async () => {
  expect((await get({ ...ALL_IDS, pages: 2, query: { limit: 3 } })).data).toEqual(idsUpTo(6));
  const { next, warnings } = await get({ ...ALL_IDS, pages: 15 });
  expect(warnings).toEqual([expect.stringMatching(/150 of 200.*`run`/)]);
  expect(next.query).toEqual({ limit: 10, offset: 150 });
  expect(await get(next)).toMatchObject({ outcome: "ok", warnings: [expect.stringContaining("the last 50 rows")] });
});

test("a row removed while another is added is noticed, although the total stays", async () => {
  const rows = numbered(26);
  upstream.answer = (request) => pageOf(upstream.requests.length > 1 ? rows.slice(1) : rows.slice(0, -1), request);
  expect(await get(ALL_IDS)).toMatchObject({ outcome: "partial", warnings: [expect.stringContaining("changed")] });
});

test("equal rows without ids are all kept", async () => {
  const fares = Array.from({ length: 30 }, (_, at) => ({ amount: at % 7 }));
  upstream.answer = (request) => pageOf(fares, request);
  const { outcome, data, warnings } = await get({ path: "/rows", pages: 5 });
  expect([outcome, data.items, warnings]).toEqual(["ok", fares, undefined]);
});

test("a null link ends a list whose later pages would be errors", async () => {
  upstream.answer = ({ url }) => {
    const page = Number(url.searchParams.get("page") ?? 1);
    const body = { count: 2, next: page === 1 ? "/pages?page=2" : null, results: [{ id: page }] };
    return page > 2 ? { status: 404, body: {} } : { body };
  };
  expect(await get({ path: "/pages", pages: 5, select: "results[].id" })).toMatchObject({
    outcome: "ok",
    data: [1, 2],
  });
});

const two = numbered(2);
const xml = (body) => ({ headers: { "content-type": "application/xml" }, body });
test.each([
  [{ body: { items: two, meta: { pagination: { total_pages: 3 } } } }, "partial"],
  [{ body: { data: { items: two, pageInfo: { hasNextPage: true } } } }, "partial"],
  [{ body: { value: two, "@odata.nextLink": "/bare?skip=2" } }, "partial"],
  [{ body: { items: two, total: 9 } }, "partial"],
  [{ body: { items: two, count: 9 } }, "partial"],
  [{ body: { items: two, total_count: 2, incomplete_results: true } }, "partial"],
  [{ body: two, headers: { "x-total-count": "9" } }, "partial"],
  [{ body: two, headers: { "x-next-page": "2" } }, "partial"],
  [{ body: two, headers: { "content-range": "items 0-1/9" } }, "partial"],
  [xml("<r><IsTruncated>true</IsTruncated><item>a</item><item>b</item></r>"), "partial"],
  [xml("<r><IsTruncated>true</IsTruncated><item>a</item></r>"), "partial"],
  [{ body: { items: two, total: 2, count: 2, next: null } }, "ok"],
  [{ body: { items: two, has_more: false, next_cursor: "b" } }, "ok"],
  [{ body: { id: 7, total: 5000, total_items: 9, lines: two } }, "ok"],
  [{ body: { customer: "A", total: 5000, lines: two } }, "ok"],
])("the undescribed reply %j is %s", async (reply, outcome) => {
  upstream.answer = () => reply;
  expect((await get({ path: "/bare" })).outcome).toBe(outcome);
});

test("a cached page keeps the headers that say more follows", async () => {
  upstream.answer = () => ({ body: two, headers: { "x-next-page": "2" } });
  const cached = await gateway.client({ server: "cached" });
  const outcome = async () => (await cached.call("api_get", { path: "/bare" })).outcome;
  const outcomes = [await outcome(), await outcome()];
  expect([outcomes, upstream.requests.length]).toEqual([["partial", "partial"], 1]);
});

test.each([
  ["`pages`", "api_get", (query) => ({ path: "/cursor", query, pages: 9, select: "items[].id" })],
  [
    "a script",
    "run",
    (query) => ({ code: `return (await api.all("/cursor", ${JSON.stringify({ query })})).map((row) => row.id)` }),
  ],
  [
    "paging by hand",
    "run",
    (query) => ({
      code: `const ids = [];
        for (let query = ${JSON.stringify(query)}; query.cursor !== null; ) {
          const { items, next_cursor } = await api.get("/cursor", { query });
          ids.push(...items.map((row) => row.id));
          query = { ...query, cursor: next_cursor };
        }
        return ids;`,
    }),
  ],
])("%s does not join a cached page to later ones", async (mark, tool, argumentsFor) => {
  const rows = numbered(6);
  upstream.answer = ({ url }) => {
    const from = Number(url.searchParams.get("cursor"));
    const next_cursor = from + 2 < rows.length ? String(from + 2) : null;
    return { body: { items: rows.slice(from, from + 2), next_cursor } };
  };
  const cached = await gateway.client({ server: "cached" });
  const query = { mark };
  await cached.call("api_get", { path: "/cursor", query });
  rows.shift();
  const readAll = () => cached.call(tool, argumentsFor(query));
  expect(await readAll()).toMatchObject({ outcome: "ok", data: [1, 2, 3, 4, 5] });
  if (tool === "run") return;
  await readAll();
  const sent = upstream.requests.length;
  expect([(await readAll()).data, upstream.requests.length]).toEqual([[1, 2, 3, 4, 5], sent]);
});

test("a person's tenants are read to the end, and a short list is an error", async () => {
  const tenantsOf = async (user) => (await gateway.client({ user, server: "books" })).call("list_tenants", {});
  upstream.answer = (request) => pageOf(numbered(25), request);
  expect((await tenantsOf("whole")).text).toContain('"id":24');
  upstream.answer = ({ url }) => ({ body: { items: url.searchParams.has("offset") ? [] : [{ id: 1 }], total: 25 } });
  expect((await tenantsOf("short")).error?.type).toBe("upstream_failure");
});

test("a large reply is read once for all its pieces, for its own user, until they write", async () => {
  let rows = numbered(300, { text: "x".repeat(100) });
  upstream.answer = () => ({ body: rows });
  const pieces = [await get({ path: "/bare" })];
  while (pieces.at(-1).next) pieces.push(await get(pieces.at(-1).next));
  expect([pieces.flatMap(({ data }) => data), pieces.at(-1).outcome, upstream.requests.length]).toEqual([
    rows,
    "ok",
    1,
  ]);

  const other = await gateway.client({ user: "other" });
  expect((await other.call("api_get", pieces[0].next)).error.type).toBe("schema_validation");
  await client.call("api_post", { path: "/rows" });
  rows = rows.slice(1);
  expect((await get(pieces[0].next)).error?.type).toBe("conflict");
});

test("a tree is cut into well-filled pieces that name each level and hold every leaf once", async () => {
  const leavesOf = (node) => (node.children ? node.children.flatMap(leavesOf) : node.text ? [node.text] : []);
  const isNamed = (node) => node.tag !== undefined && (node.children ?? []).every(isNamed);
  const property = fc.property(fc.integer({ min: 1, max: 14 }), fc.integer({ min: 1, max: 3 }), (depth, branches) => {
    let count = 0;
    const leaf = () => ({ tag: "Text", text: `${count++}`.padEnd(150, "x") });
    const tree = (level) => ({
      tag: "Part",
      children:
        level === depth
          ? Array.from({ length: 120 }, leaf)
          : [leaf(), ...Array.from({ length: level < 2 ? branches : 1 }, () => tree(level + 1)), leaf()],
    });
    const data = tree(0);
    const pieces = [cut(data, [], 8000)];
    while (pieces.at(-1).next) pieces.push(cut(data, pieces.at(-1).next, 8000));
    expect(pieces.flatMap(({ value }) => leavesOf(value))).toEqual(leavesOf(data));
    expect(pieces.every(({ value }) => sizeOf(value) <= 8000 && isNamed(value))).toBe(true);
    expect(Math.min(...pieces.slice(0, -1).map(({ value }) => sizeOf(value)))).toBeGreaterThan(3500);
  });
  await fc.assert(property, { seed: 1, numRuns: 25 });
});
