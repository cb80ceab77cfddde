// Documents that say little of their paging: a part must still not pass for the whole.
import { expect, test } from "vitest";
import { integer, list, object, operation, parameter, query, string } from "../support/document.ts";
import { openApi } from "../support/project.ts";
import { serve, upstreamServer } from "../support/suite.ts";

const upstream = await upstreamServer();
const rows = [{ id: 0 }, { id: 1 }];
const row = object({ id: integer, fee: integer, salary: integer });
const counted = object({ items: list(object({ id: integer })), total: integer });
const paths = {
  "/undescribed": { get: operation() },
  "/limited": { get: operation({ parameters: [query("limit", integer)] }) },
  "/offset": { get: operation({ parameters: [query("offset", integer)], reply: object({ total: integer }) }) },
  "/paged": { get: operation({ parameters: [query("page", integer), query("size", integer)] }) },
  "/cursor": { get: operation({ parameters: [query("cursor", string)] }) },
  "/linked": {
    get: operation({ parameters: [query("cursor", string)], reply: object({ next: string, results: list(row) }) }),
  },
  "/search": {
    get: operation({
      parameters: [query("rows", integer)],
      reply: object({ took: integer, found: object({ best: integer, docs: list(row) }) }),
    }),
  },
  "/members": { get: operation({ reply: object({ ok: { type: "boolean" }, members: list(row) }) }) },
  "/xml": { get: operation({ parameters: [query("limit", integer)], replyType: "application/xml" }) },
  "/in-headers": { get: operation({ parameters: [parameter("header", "X-Page", integer)] }) },
  "/in-body": { post: operation({ body: object({ paging: object({ offset: integer }) }) }) },
  "/in-prose": {
    get: operation({ parameters: [query("max", integer, { description: "Maximum number of results" })] }),
  },
  "/generous": { get: operation({ parameters: [query("limit", { ...integer, maximum: 1000 })] }) },
  "/orders": {
    patch: operation({ parameters: [query("status", string)], body: object({ order_ids: list(integer) }) }),
  },
  "/piped": {
    get: operation({ parameters: [query("tags", list(string), { style: "pipeDelimited", explode: false })] }),
  },
  "/masked": {
    get: operation({
      parameters: [query("pageToken", string), query("fields", string)],
      reply: object({ files: list(row), nextPageToken: string }),
    }),
  },
  "/both-ways": {
    get: operation({
      parameters: [query("after", string), query("before", string)],
      reply: object({ data: list(row), has_more: { type: "boolean" } }),
    }),
  },
  "/assets": {
    get: operation({ parameters: [query("offset", integer)], reply: object({ assets: list(row), notes: list(row) }) }),
  },
  "/folder": { get: operation({ parameters: [query("limit", { ...integer, default: 4 })] }) },
  "/terse": {
    get: operation({ parameters: [query("limit", integer), query("cursor", string)], reply: object({ ok: string }) }),
  },
  "/syntax/errors": { get: operation({ reply: object({ errors: list(object({ line: integer })) }) }) },
  "/flattened": { get: operation({ parameters: [query("pagination[limit]", integer)] }) },
  "/after": { get: operation({ parameters: [query("after", string)] }) },
  "/capped": { get: operation(), post: operation() },
  "/csv": { get: operation({ parameters: [query("limit", integer)], replyType: "text/csv" }) },
  "/guarded": {
    get: operation({ parameters: [query("deleted", string)] }),
    delete: operation({ parameters: [query("status", string), query("ids", list(string))] }),
  },
  "/from-zero": {
    get: operation({
      parameters: [query("page", { ...integer, minimum: 0 }), parameter("cookie", "region")],
      reply: counted,
    }),
  },
};
const gateway = await serve({
  config: {
    services: {
      api: {
        spec: "api.json",
        retries: 0,
        writes: "allow",
        operations: {
          "/members": { drop: ["members.salary"] },
          "POST /in-body": { effect: "read" },
          "GET /capped": { paging: { defaultSize: 2 } },
          "GET /guarded": { parameters: { deleted: { hidden: true } } },
        },
      },
    },
    narrowTools: {
      fees: { description: "Adds up fees.", service: "api", operation: "GET /offset", output: "sum(items[].fee)" },
      top: { description: "Finds a fee.", service: "api", operation: "GET /offset", output: "max(items[].fee)" },
      paid: {
        description: "Counts.",
        service: "api",
        operation: "GET /offset",
        output: "length(items[?paid == `true`])",
      },
      inner: {
        description: "Adds up lines.",
        service: "api",
        operation: "GET /offset",
        output: "sum(items[].lines.data[].fee)",
      },
      count: { description: "Counts rows.", service: "api", operation: "GET /xml", output: "length(r.item)" },
    },
    limits: { resultBytes: 2000 },
  },
  files: { "api.json": openApi(upstream.origin, paths) },
});
const client = await gateway.client();

test.each([
  ["/undescribed", { body: { items: rows, has_more: true } }, "partial"],
  ["/undescribed", { body: { items: rows, nextPageToken: "a" } }, "partial"],
  ["/undescribed", { body: { items: rows, has_more: false, next_cursor: "" } }, "ok"],
  ["/undescribed", { status: 206, headers: { "content-range": "0-1/500" }, body: rows }, "partial"],
  ["/undescribed", { status: 206, headers: { "content-range": "0-1/2" }, body: rows }, "ok"],
  ["/undescribed", { headers: { "content-range": "items 1-2/3" }, body: rows }, "partial"],
  ["/undescribed", { headers: { "content-range": "items 1-2/2" }, body: rows }, "ok"],
  ["/undescribed", { headers: { warning: '199 - "Result truncated"' }, body: rows }, "partial"],
  ["/undescribed", { headers: { warning: '299 - "Deprecated API"' }, body: rows }, "ok"],
  ["/undescribed", { body: { id: "a", link: [{ relation: "next", url: "/a?page=2" }], entry: rows } }, "partial"],
  ["/undescribed", { body: { id: "a", link: [{ relation: "next", url: "/b" }], entry: rows } }, "ok"],
  ["/undescribed", { body: { "hydra:member": rows, "hydra:view": { "hydra:next": "/a?page=2" } } }, "partial"],
  ["/capped", { body: rows }, "partial"],
  ["/capped", { body: rows.slice(1) }, "ok"],
  ["/limited", { body: rows }, "partial"],
  ["/limited", { body: rows.slice(1) }, "ok"],
  ["/offset", { body: { users: rows, facets: [], total: 500 } }, "partial"],
  ["/offset", { body: { users: rows, facets: ["a"], total: 500 } }, "partial"],
  ["/offset", { body: { users: rows, facets: ["a"], total: 2 } }, "ok"],
  ["/offset", { body: { data: { items: rows }, total: 500 } }, "partial"],
])("%s answering %j is %s", async (path, reply, outcome) => {
  upstream.answer = () => reply;
  expect((await client.call("api_get", { path, query: path === "/limited" ? { limit: 2 } : {} })).outcome).toBe(
    outcome,
  );
});

const pageOf = ({ url }, text = "") => ({
  body: { items: [{ id: Number(url.searchParams.get("page")), text }], total: 3 },
});

test("pages that count from zero all come, and next keeps a cookie", async () => {
  upstream.answer = (request) => pageOf(request);
  const { data, next } = await client.call("api_get", { path: "/from-zero", headers: { region: "east" }, pages: 2 });
  const rest = await client.call("api_get", next);
  expect([...data.items, ...rest.data.items].map(({ id }) => id)).toEqual([0, 1, 2]);
  expect(upstream.requests.at(-1).headers.cookie).toBe("region=east");
});

test("a page that fails inside a cut reply is the upstream's failure, and no change of data", async () => {
  upstream.answer = (request) => pageOf(request, "x".repeat(900));
  const { next } = await client.call("api_get", { path: "/from-zero", pages: 3 });
  upstream.answer = (request) => (request.url.search ? { status: 503 } : pageOf(request, "x".repeat(900)));
  expect((await client.call("api_get", next)).error.type).toBe("upstream_failure");
});

const xml = (body) => ({ headers: { "content-type": "application/xml" }, body });
const dozen = Array.from({ length: 12 }, (_, id) => ({ id }));
const ten = dozen.slice(0, 10);
const all = (path) => client.call("run", { code: `return api.all("${path}")` });

test.each([
  ["/undescribed", { body: { took: 1, hits: { total: { value: 9, relation: "eq" }, hits: rows } } }],
  ["/undescribed", { body: { _shards: { failed: 1 }, hits: { hits: rows } } }],
  ["/undescribed", { body: { result: rows, messages: [], result_info: { total_count: 9 } } }],
  ["/undescribed", { body: { code: 0, invoices: rows, page_context: { has_more_page: true } } }],
  ["/undescribed", { body: { header: {}, response: { numFound: 9, start: 0, docs: rows } } }],
  ["/undescribed", { body: { continue: { from: "b" }, query: { pages: rows } } }],
  ["/undescribed", { body: { items: rows, links: [{ rel: "next", href: "/more" }] } }],
  ["/undescribed", { body: { links: rows, total_count: 9 } }],
  ["/undescribed", { body: { total_count: 9, byId: { a1: {}, a2: {} } } }],
  ["/undescribed", xml('<feed><link rel="next" href="/more"/><entry><id>1</id></entry></feed>')],
  ["/undescribed", { body: { data: { a: { id: 1, b: { c: { nodes: rows, pageInfo: { hasNextPage: true } } } } } } }],
  ["/undescribed", { body: { data: { tags: { nodes: dozen }, orders: { nodes: rows, totalCount: 9 } } } }],
  ["/undescribed", { body: { jsonrpc: "2.0", id: 1, result: { items: rows, total: 9 } } }],
  ["/undescribed", { body: { id: "b", link: [{ relation: "next", url: "/more" }], entry: ten } }],
  ["/undescribed", { body: { code: 0, message: "success", request_id: "a", total: 9, orders: rows } }],
  ["/undescribed", { body: { help: "a", result: { count: 99, sort: "a", results: ten } } }],
  ["/undescribed", { body: { data: rows, additional_data: { next_cursor: "a" } } }],
  ["/undescribed", { body: { accounts: dozen, payments: ten, total_payments: 57 } }],
  ["/undescribed", { body: { orders: ten, orderCount: 99 } }],
  ["/undescribed", { body: { records: ten, offset: "itr/rec" } }],
  ["/undescribed", { body: { objects: ten, cursor: "a" } }],
  ["/undescribed", { body: { items: rows, has_more: 1 } }],
  ["/undescribed", { body: { instances: rows, unreachable: ["east"] } }],
  ["/undescribed", { body: { items: rows, warnings: ["The results were truncated"] } }],
  ["/undescribed", { headers: { "x-shop-total-count": "9" }, body: rows }],
  ["/undescribed", { headers: { "x-pagination": '{"HasNext":true}' }, body: rows }],
  ["/undescribed", { headers: { "content-type": "application/x-ndjson" }, body: '{"id":1}\n{"error":"Timed out"}\n' }],
  ["/undescribed", { body: { results: [], status: "OVER_QUERY_LIMIT" } }],
  ["/paged", { body: { code: 40029, msg: "Too frequent", data: [] } }],
  ["/paged", { body: { meta: { code: 429, error_message: "Slow down" }, data: [] } }],
  ["/paged", { status: 202, body: { status: "processing" } }],
  ["/undescribed", { body: { hits: { total: { value: 10, relation: "gte" }, hits: ten } } }],
  ["/undescribed", { body: { items: rows, total: "1,057" } }],
  ["/undescribed", { body: ten.map((each) => ({ ...each, total_count: 57 })) }],
  ["/undescribed", { body: { type: "list", data: rows, pages: { page: 1, total_pages: 3 } } }],
  ["/undescribed", { body: { MetaInformation: { "@TotalPages": 3 }, Invoices: rows } }],
  ["/flattened", { body: dozen }],
  ["/undescribed", { body: { items: rows, next: "orders?after=1", generated: "today" } }],
  ["/undescribed", { body: { data: ten, summary: { total_count: 57 } } }],
  ["/undescribed", { body: { hits: ten, totalResultsAvailable: 57 } }],
  ["/undescribed", { body: { docs: ten, meta: { hits: 57 } } }],
  ["/in-prose", { body: dozen }],
  ["/generous", { body: { items: ten, limit: 10 } }],
  ["/undescribed", { body: [{ items: rows, has_more: true }] }],
  ["/folder", { body: { items: rows, folders: rows } }],
  ["/paged", { body: { items: rows, total: 0, total_pages: 0 } }],
  ["/undescribed", { headers: { link: '<?page=3>; rel="last"' }, body: rows }],
  ["/undescribed", { headers: { link: '<?offset=0>; rel="first", <?offset=2>; rel="last"' }, body: rows }],
  ["/undescribed", { headers: { link: "<?page=2>; rel='next'" }, body: rows }],
  ["/undescribed", { headers: { "content-range": "0-9/*" }, body: ten }],
  ["/cursor", { body: dozen }],
  ["/paged", { body: { code: 429, message: "Slow down" } }],
  ["/search", { headers: { "content-type": "text/plain" }, body: "Busy" }],
  ["/paged", { body: [{ page: 1, pages: 3, total: 6 }, rows] }],
  ["/search", { body: { took: 1, found: { best: 1, docs: dozen } } }],
  ["/members", { body: { ok: false, error: "ratelimited" } }],
  ["/limited", { body: { data: rows, errors: [{ message: "A source timed out" }] } }],
  ["/limited", { body: { status: "error", messages: ["Bad date"] } }],
  ["/xml", xml("<r><error><code>1</code><text>Busy</text></error></r>")],
  ["/xml", xml("<r><total>9</total><date>1</date><item><id>1</id></item></r>")],
])("%s answering %j is never the whole list", async (path, reply) => {
  upstream.answer = () => reply;
  expect((await client.call("api_get", { path })).outcome).toBe("partial");
  expect((await all(path)).outcome).toBe("error");
});

test.each([
  { items: [{ price: 300 }, { price: 200 }], total: 500 },
  { title: "A book", pageCount: 300, authors: ["A"] },
  { id: 1, status: "failed", error: "Timed out", steps: rows },
  { items: [{ price: 100, qty: 3 }], total: 300 },
  { number: "A-1", currency: "JPY", lines: ten, total: 1150 },
  { name: "Top ten", follower_count: 5000, next_update: "2026-01-01", tracks: ten },
  { day: "2026-01-01", sales: rows, total_sales: 1100 },
  { items: ten, nextSyncToken: "a" },
  { id: 1, sources: { data: [], has_more: false, total_count: 0 } },
  { id: 1, total_count: 9, next: "/records/2", lines: rows },
])("the record %j is whole, in one request", async (body) => {
  upstream.answer = () => ({ body });
  const { outcome, warnings } = await client.call("api_get", { path: "/undescribed" });
  expect([outcome, warnings, upstream.requests.length]).toEqual(["ok", undefined, 1]);
});

test.each([
  ["/xml", xml("<orders><order><id>1</id></order><order><id>2</id></order></orders>"), ["1", "2"]],
  ["/xml", xml("<orders><order><id>1</id><line>a</line><line>b</line></order></orders>"), ["1"]],
  ["/xml", xml("<r><header><id>7</id></header><total>0</total></r>"), []],
  ["/xml", xml('<r><items total="0" page="1"/></r>'), []],
  ["/undescribed", xml("<orders><order><id>1</id><name>a</name></order></orders>"), ["1"]],
  ["/paged", { status: 204 }, []],
  ["/cursor", xml('<r><item><id>1</id></item><item><id>2</id></item><nextToken nil="true"/></r>'), ["1", "2"]],
  ["/limited", { body: { messages: [], result: { buckets: rows } } }, [0, 1]],
  ["/undescribed", { headers: { "content-type": "text/javascript" }, body: rows }, [0, 1]],
  ["/limited", { body: { error: [], result: { trades: rows } } }, [0, 1]],
  ["/after", { body: { data: dozen, cursors: { before: null, after: null } } }, dozen.map(({ id }) => id)],
  ["/undescribed", { headers: { link: '<?page=1>; rel="last"', "content-range": "0-1/*" }, body: rows }, [0, 1]],
  ["/assets", { body: { assets: [], notes: rows } }, []],
  ["/linked", { body: { results: rows, next: 0 } }, [0, 1]],
  ["/members", { body: { ok: true, info: { members: rows } } }, [0, 1]],
  ["/paged", { body: { code: 1, msg: "Fetched the failed jobs successfully", data: [] } }, []],
  ["/paged", { body: { code: 100, message: "No records found", data: [] } }, []],
  ["/undescribed", { headers: { "x-ratelimit-total-count": "50", "x-api-total": "9" }, body: rows }, [0, 1]],
  ["/limited", { body: { columns: rows, users: [], total: 0 } }, []],
  ["/undescribed", { body: { code: 0, invoices: rows, has_more: false } }, [0, 1]],
])("the rows of %s answering %j are found", async (path, reply, ids) => {
  upstream.answer = () => reply;
  expect((await all(path)).data.map(({ id }) => id)).toEqual(ids);
});

test.each([
  ["/cursor", (cursor) => ({ cursor })],
  ["/terse", (cursor = "") => ({ meta: { next_cursor: cursor } })],
  ["/cursor", (after) => ({ paging: after && { next: { after } } })],
  ["/cursor", (cursor) => ({ pages: { next: cursor ? { page: 2, cursor } : null } })],
  ["/linked", (cursor) => ({ next: cursor ? `https://example.com/linked?cursor=${cursor}` : null })],
])("%s follows its cursor to the end (%#)", async (path, fields) => {
  const pages = { null: { results: dozen.slice(0, 6), ...fields("b") }, b: { results: dozen.slice(6), ...fields() } };
  upstream.answer = ({ url }) => ({ body: pages[url.searchParams.get("cursor")] });
  expect([(await all(path)).data, upstream.requests.length]).toEqual([dozen, 2]);
});

test("a position in a header, or in an object of the body, is moved", async () => {
  upstream.answer = ({ headers, text }) => {
    const start = text ? (JSON.parse(text).paging?.offset ?? 0) : ((headers["x-page"] ?? 1) - 1) * 5;
    return { body: dozen.slice(start, start + 5) };
  };
  expect((await all("/in-headers")).data).toEqual(dozen);
  const { next } = await client.call("api_get", { path: "/in-headers", pages: 2 });
  expect((await client.call("api_get", next)).data).toEqual(dozen.slice(10));
  const { outcome, data } = await client.call("api_post", { path: "/in-body", body: {}, pages: 5 });
  expect([outcome, data]).toEqual(["ok", dozen]);
});

test("the number of the last page is no page count where pages count from zero", async () => {
  upstream.answer = ({ url }) => {
    const start = Number(url.searchParams.get("page")) * 4;
    return { body: { items: dozen.slice(start, start + 4), lastPage: 2 } };
  };
  expect((await all("/from-zero")).data).toEqual(dozen);
});

test("a row that comes again is noticed by a key with another name than id", async () => {
  const orders = dozen.map(({ id }) => ({ order_no: id }));
  upstream.answer = ({ url }) => ({
    body: url.search ? { items: orders.slice(9) } : { items: orders.slice(0, 10), next_cursor: "b" },
  });
  expect((await all("/cursor")).error.type).toBe("conflict");
});

test("merged pages keep the records and columns that stand beside their rows", async () => {
  const pageOf = (ids) => ({
    data: ids.map((id) => ({ id })),
    fees: ids.map((id) => Math.min(id, 1)),
    includes: { users: ids.map((id) => ({ id })) },
    names: Object.fromEntries(ids.map((id) => [id, `Name ${id}`])),
  });
  upstream.answer = ({ url }) => ({ body: url.search ? pageOf([2, 3]) : { ...pageOf([0, 1]), next_cursor: "b" } });
  const { outcome, data } = await client.call("api_get", { path: "/cursor", pages: 2 });
  expect([outcome, data]).toEqual(["ok", pageOf([0, 1, 2, 3])]);
});

test.each(["utf-16le", "utf-16be"])("XML in %s is read by its byte order mark", async (encoding) => {
  const bytes = Buffer.from('\ufeff<?xml version="1.0" encoding="UTF-16"?><name>é</name>', "utf-16le");
  upstream.answer = () => xml(encoding === "utf-16be" ? bytes.swap16() : bytes);
  expect((await client.call("api_get", { path: "/undescribed" })).data).toEqual({ name: "é" });
});

test.each([{ query: { status: "" }, body: {} }, { body: { order_ids: null } }])(
  "a change to a whole collection is refused with the blank filter in %j",
  async (args) => {
    const { error } = await client.call("api_patch", { path: "/orders", ...args });
    expect([error.issues[0].code, upstream.requests]).toEqual(["empty", []]);
  },
);

test.each([
  ["x-total-count", "50"],
  ["x-total-pages", "3"],
  ["x-has-more", "true"],
  ["x-next-cursor", "b"],
])("%s still shows that more follows where it is sent twice", async (name, value) => {
  upstream.answer = () => ({ headers: { [name]: [value, value] }, body: rows });
  expect((await client.call("api_get", { path: "/undescribed" })).outcome).toBe("partial");
});

test("a cursor in a header that is sent twice is followed", async () => {
  const pages = { null: { headers: { "x-next-cursor": ["b", "b"] }, body: rows }, b: { body: [{ id: 2 }] } };
  upstream.answer = ({ url }) => pages[url.searchParams.get("cursor")] ?? { body: [] };
  const { outcome, data } = await client.call("api_get", { path: "/cursor", pages: 3, select: "length(@)" });
  expect([outcome, data]).toEqual(["ok", 3]);
});

test("the header line of CSV does not count against a stated total", async () => {
  upstream.answer = () => ({ headers: { "content-type": "text/csv", "x-total-count": "1" }, body: "id,name\n1,a\n" });
  const { outcome, warnings } = await client.call("api_get", { path: "/undescribed" });
  expect([outcome, warnings]).toEqual(["ok", undefined]);
});

test("no page is skipped where only the reply shows that pages count from zero", async () => {
  upstream.answer = ({ url }) => {
    const number = Number(url.searchParams.get("page"));
    return { body: { content: dozen.slice(number * 4, number * 4 + 4), number, totalElements: 12, totalPages: 3 } };
  };
  expect((await all("/paged")).data).toEqual(dozen);
  const first = await client.call("api_get", { path: "/paged", query: { size: 4 } });
  const rest = await client.call("api_get", { ...first.next, pages: 5 });
  expect([rest.outcome, [...first.data.content, ...rest.data.content]]).toEqual(["ok", dozen]);
});

test.each([
  ["members[?fee].id", undefined],
  ["members[].{id: id, fee: fee}", undefined],
  ["members[].fees", "matched nothing"],
  ["members[].salary", "matched nothing"],
  ["sum(members[].fee)", "a sum of nothing"],
  ["length(members[].lines)", "leaves out 1 of 2 rows"],
  ["members[].lines.data[]", "holds only a part"],
])("select %s warns of %s", async (select, warning) => {
  const members = [{ id: 0, salary: 1, lines: { has_more: true, data: [1] } }, { id: 1 }];
  upstream.answer = () => ({ body: { ok: true, members } });
  const { warnings } = await client.call("api_get", { path: "/members", select });
  expect(warnings?.[0]).toEqual(warning && expect.stringMatching(warning));
});

test("an error inside a 200 is named, although select hides it", async () => {
  upstream.answer = () => ({ body: { ok: false, error: "not_authed" } });
  const { warnings } = await client.call("api_get", { path: "/undescribed", select: "{ok: ok}" });
  expect(warnings).toEqual([expect.stringContaining("reports an error")]);
});

test("a narrow tool counts a single XML row as one", async () => {
  upstream.answer = () => xml("<r><item><id>1</id><name>a</name></item></r>");
  expect((await client.call("count", {})).data).toBe(1);
});

test.each([
  [4, "the list's", 2],
  [4, "the page's", 3],
  [3, "the page's", 1],
  [10, "the page's", 5],
])("%i rows in pages of 4, with %s length as the total, all come in %i requests", async (length, meaning, requests) => {
  const whole = dozen.slice(0, length);
  upstream.answer = ({ url }) => {
    const page = Number(url.searchParams.get("page") ?? 1);
    const items = whole.slice(page * 4 - 4, page * 4);
    return { body: { items, total: meaning === "the list's" ? length : items.length } };
  };
  const { outcome, data, warnings } = await client.call("api_get", { path: "/paged", query: { size: 4 }, pages: 5 });
  expect([outcome, data.items, warnings, upstream.requests.length]).toEqual(["ok", whole, undefined, requests]);
});

test.each([{ status: 404 }, { body: { items: rows, total: 2 } }])(
  "a full page is whole by its total where the page after it is %j",
  async (after) => {
    upstream.answer = ({ url }) => (url.searchParams.has("page") ? after : { body: { items: rows, total: 2 } });
    const { outcome, warnings } = await client.call("api_get", { path: "/paged", query: { size: 2 } });
    expect([outcome, warnings]).toEqual(["ok", undefined]);
  },
);

test.each([
  ["A01,Tokyo\nA02,Osaka", 2, false],
  ["2026-01-01,rent\n2026-01-02,fare", 2, false],
  ["city,people\nTokyo,14", 1, false],
  ["city,2025,2026\nTokyo,14,14", 1, false],
  ["east,Tokyo\nwest,Osaka", 1, true],
])("the CSV %j has %i rows", async (body, count, isInDoubt) => {
  upstream.answer = () => ({ headers: { "content-type": "text/csv" }, body });
  const { data, warnings } = await all("/csv");
  expect([data.length, warnings !== undefined]).toEqual([count, isInDoubt]);
});

test("a next link sets no hidden parameter, in any spelling", async () => {
  const headers = { link: '<?after=1&deleted=true&Deleted=true>; rel="next"' };
  upstream.answer = ({ url }) => (url.search ? { body: [{ id: 2 }] } : { headers, body: rows });
  expect((await all("/guarded")).data).toHaveLength(3);
  expect(upstream.requests.map(({ url }) => url.search)).toEqual(["", "?after=1"]);
});

test.each([{ status: "" }, { ids: [""] }])("a delete with the blank filter %j is refused", async (query) => {
  expect((await client.call("api_delete", { path: "/guarded", query })).error.type).toBe("schema_validation");
});

const subtotals = ({ url }) => {
  const page = Number(url.searchParams.get("page") ?? 1);
  return { body: { items: [{ id: page, fee: page }], total: 2, fee: page } };
};
const plain = (body) => ({ headers: { "content-type": "text/plain" }, body });
const oneOrder = () => xml("<orders><order><id>1</id><name>a</name></order></orders>");

test.each([
  ["api_get", { path: "/paged", pages: 2, select: "fee" }, "only the last page's", subtotals],
  ["api_get", { path: "/paged", pages: 2, select: "{fee: sum(items[].fee)}" }, undefined, subtotals],
  ["api_get", { path: "/undescribed" }, "may not be ready", () => ({ status: 202, body: {} })],
  ["api_get", { path: "/xml", select: "length(ids.id)" }, "single id", () => xml("<ids><id>123</id></ids>")],
  ["run", { code: 'return Object.keys((await api.get("/xml")).orders.order).length' }, "single row", oneOrder],
  ["api_post", { path: "/capped" }, "may not have taken effect", () => ({ body: { ok: false, error: "invalid" } })],
  ["api_post", { path: "/capped" }, "may have failed", () => ({ status: 207, body: rows })],
  ["api_post", { path: "/capped" }, undefined, () => ({ body: { id: 1, errors: [] } })],
  ["api_post", { path: "/capped" }, "may not have taken", () => ({ body: { success: false, message: "Closed" } })],
  ["api_post", { path: "/capped" }, "may not have taken", () => ({ body: { errcode: 40003, errmsg: "Bad id" } })],
  [
    "api_post",
    { path: "/capped" },
    "may not have taken",
    () => ({ body: { jsonrpc: "2.0", id: 1, error: { code: 1 } } }),
  ],
  ["api_post", { path: "/capped" }, "may have failed", () => ({ body: [{ success: true }, { success: false }] })],
  ["api_post", { path: "/capped" }, "may not have taken", () => plain("ERROR: duplicate order")],
  ["api_post", { path: "/capped" }, undefined, () => plain("error=0&id=7")],
  ["api_post", { path: "/capped" }, "only accepted", () => ({ status: 202, body: "" })],
  ["api_post", { path: "/capped" }, undefined, () => ({ body: { code: 101, message: "Order created" } })],
  ["api_post", { path: "/capped" }, undefined, () => ({ body: { imported: 3, failed: 0, errors: [] } })],
  [
    "api_get",
    { path: "/undescribed" },
    "in place of data",
    () => xml("<s:Envelope><s:Body><s:Fault>Busy</s:Fault></s:Body></s:Envelope>"),
  ],
  [
    "api_get",
    { path: "/undescribed", select: "data" },
    "may have failed",
    () => ({ body: { data: { a: 1 }, errors: ["b"] } }),
  ],
  [
    "api_get",
    { path: "/undescribed", select: "length(log.rows)" },
    "only a part",
    () => ({ body: { id: 1, log: { total: 9, rows } } }),
  ],
  ["api_get", { path: "/members" }, "no body", () => ({ body: "" })],
  ["api_post", { path: "/capped" }, "may not have taken", () => ({ body: { result: "error", message: "No funds" } })],
  ["api_get", { path: "/piped", query: { tags: ["a|b", "c"] } }, "read as several", () => ({ body: rows })],
  ["fees", {}, "no value", () => ({ body: { items: rows, total: 2 } })],
  ["fees", {}, undefined, () => ({ body: { items: [{ fee: 5 }, {}], total: 2 } })],
  ["top", {}, "this tool compares", () => ({ body: { items: [{ fee: "900" }, { fee: "10000" }], total: 2 } })],
  ["top", {}, "this tool compares", () => ({ body: { items: [{ fee: "12/1/2025" }, { fee: "1/5/2026" }], total: 2 } })],
  ["paid", {}, "this tool compares", () => ({ body: { items: [{ paid: 1 }, { paid: 0 }], total: 2 } })],
  ["paid", {}, "this tool compares", () => ({ body: { items: [{ paid: "true" }], total: 1 } })],
  ["paid", {}, undefined, () => ({ body: { items: [{ paid: true }, { paid: false }, {}], total: 3 } })],
  ["top", {}, undefined, () => ({ body: { items: [{ fee: 900 }, { fee: 10_000 }], total: 2 } })],
  [
    "inner",
    {},
    "leave them out",
    () => ({ body: { items: [{ id: 1, lines: { data: [{ fee: 1 }], has_more: true } }], total: 1 } }),
  ],
])("%s with %j warns of %s", async (tool, args, warning, answer) => {
  upstream.answer = answer;
  expect((await client.call(tool, args)).warnings?.[0]).toEqual(warning && expect.stringMatching(warning));
});

test("a narrow tool's total that was reached through next says what it covers", async () => {
  upstream.answer = ({ url }) => ({ body: { items: [{ fee: url.search ? 5 : 7 }], total: 2 } });
  const { data, warnings } = await client.call("fees", (await client.call("fees", {})).next);
  expect([data, warnings]).toEqual([5, [expect.stringContaining("only the last 1 rows")]]);
});

test.each([
  ["files(id)", "partial"],
  ["nextPageToken,files(id)", "ok"],
  ["id,fee", "ok"],
])("without a cursor, a page under the field mask %s is %s", async (fields, outcome) => {
  upstream.answer = () => ({ body: { files: dozen } });
  expect((await client.call("api_get", { path: "/masked", query: { fields } })).outcome).toBe(outcome);
});

test("a list that is read backward is not ended by a page that lies ahead", async () => {
  upstream.answer = ({ url }) => ({
    body: url.searchParams.has("after") ? { data: [], has_more: false } : { data: rows, has_more: true },
  });
  const { outcome, next } = await client.call("api_get", { path: "/both-ways", query: { before: "2" }, pages: 5 });
  expect([outcome, next]).toEqual(["partial", undefined]);
});

test("errors that were asked for get no warning", async () => {
  upstream.answer = () => ({ body: { errors: [{ line: 3 }] } });
  const { outcome, warnings } = await client.call("api_get", { path: "/syntax/errors" });
  expect([outcome, warnings]).toEqual(["ok", undefined]);
});

test.each([
  [ten, {}, "partial"],
  [dozen, {}, "ok"],
  [ten, { limit: 1000 }, "ok"],
])("a documented maximum does not show that a page of the default size is short (%#)", async (body, query, outcome) => {
  upstream.answer = () => ({ body });
  expect((await client.call("api_get", { path: "/generous", query })).outcome).toBe(outcome);
});

test.each([
  [{ status: 207, body: { items: [{ id: 9 }], next_cursor: null } }, "some may have failed"],
  [{ body: "" }, "lacks a page that it had announced"],
])("a later page that is %j is not passed over", async (reply, words) => {
  upstream.answer = ({ url }) => (url.searchParams.has("cursor") ? reply : { body: { items: rows, next_cursor: "a" } });
  expect((await client.call("api_get", { path: "/cursor", pages: 3 })).text).toContain(words);
  expect((await client.call("run", { code: "return api.all('/cursor')" })).text).toContain(words);
});
