import * as fc from "fast-check";
import { expect, test } from "vitest";
import { integer, list, object, operation, query, string } from "../support/document.ts";
import { openApi } from "../support/project.ts";
import { serve, upstreamServer } from "../support/suite.ts";

let rows = [];
const items = list(object({ id: integer, text: string }));
const size = query("limit", { ...integer, default: 5 });
const byPage = (given, limit) => (Number(given.get("page") ?? 1) - 1) * limit;
const byName = (name) => (given) => Number(given.get(name) ?? 0);

/** How each style is documented, where its page starts, and what it says of the rest. */
const STYLES = {
  offset: {
    parameter: query("offset", integer),
    reply: { total: integer },
    start: byName("offset"),
    tell: () => ({ total: rows.length }),
  },
  blind: { parameter: query("offset", integer), start: byName("offset"), tell: () => ({}) },
  page: {
    parameter: query("page", integer),
    reply: { total: integer },
    start: byPage,
    tell: () => ({ total: rows.length }),
  },
  pages: {
    parameter: query("page", integer),
    reply: { total_pages: integer },
    start: byPage,
    tell: (_, limit) => ({ total_pages: Math.ceil(rows.length / limit) }),
  },
  cursor: {
    parameter: query("cursor"),
    reply: { next_cursor: string },
    start: byName("cursor"),
    tell: (next) => ({ next_cursor: next && String(next) }),
  },
  position: { parameter: query("from", integer), start: byName("from"), tell: (next) => ({ info: { resume: next } }) },
  link: { parameter: query("at"), start: byName("at"), tell: () => ({}) },
};

function page({ url }) {
  const style = url.pathname.slice(1);
  const limit = Number(url.searchParams.get("limit") ?? 5);
  const start = STYLES[style].start(url.searchParams, limit);
  const next = start + limit < rows.length ? start + limit : undefined;
  const link = `<${url.origin}/link?limit=${limit}&at=${next ?? 0}>; rel="${next ? "next" : "first"}"`;
  const headers = style === "link" ? { link } : {};
  return { headers, body: { items: rows.slice(start, start + limit), ...STYLES[style].tell(next, limit) } };
}

const upstream = await upstreamServer(page);
const paths = Object.fromEntries(
  Object.entries(STYLES).map(([name, { parameter, reply }]) => [
    `/${name}`,
    { get: operation({ operationId: name, parameters: [parameter, size], reply: object({ items, ...reply }) }) },
  ]),
);
const narrowTools = Object.fromEntries(
  Object.keys(STYLES).map((name) => [
    `narrow_${name}`,
    { description: name, service: "api", operation: name, arguments: { limit: integer }, output: ["items"] },
  ]),
);
const config = (resultBytes) => ({
  limits: { resultBytes, pages: 4, callsPerMinute: 100_000 },
  services: {
    api: {
      spec: "api.json",
      retries: 0,
      operations: { position: { paging: { style: "cursor", parameter: "from", next: "info.resume" } } },
    },
  },
  narrowTools,
  servers: { default: {}, each: { tools: "operations" } },
});
const gateway = await serve({ config: config(2000), files: { "api.json": openApi(upstream.origin, paths) } });
const [client, each] = [await gateway.client(), await gateway.client({ server: "each" })];
const numbered = (length, text = "") => Array.from({ length }, (_, id) => ({ id, text }));

async function follow(caller, tool, first, limit = 2000) {
  const pieces = [];
  for (let args = first; args; ) {
    const { outcome, data, next, warnings, text } = await caller.call(tool, args);
    expect(outcome, text).toMatch(next ? /partial/ : /ok|empty/);
    expect(Buffer.byteLength(text)).toBeLessThanOrEqual(limit);
    if (next) expect(warnings, text).toContainEqual(expect.any(String));
    pieces.push(data);
    args = next;
  }
  return pieces;
}

test("a partial result says how much is missing, also under a total", async () => {
  rows = numbered(23);
  expect(await client.call("api_get", { path: "/offset", pages: 2, select: "length(items)" })).toMatchObject({
    outcome: "partial",
    data: 10,
    next: { path: "/offset", query: { offset: 10 } },
    warnings: [expect.stringMatching(/10 of 23.*13 follow/)],
  });
});

test("an agent cannot raise the limit of pages", async () => {
  rows = numbered(100);
  expect((await client.call("api_get", { path: "/cursor", pages: 1000 })).data.items).toHaveLength(20);
});

test("a repeated cursor stops the merge, and no row comes twice", async () => {
  upstream.answer = () => ({ body: { items: [{ id: 1 }], next_cursor: "same" } });
  const { outcome, data, next } = await client.call("api_get", { path: "/cursor", pages: 4 });
  expect([outcome, data.items, next]).toEqual(["partial", [{ id: 1 }], undefined]);
});

test("a failure midway returns what was fetched, and where to go on", async () => {
  rows = numbered(20);
  upstream.answer = (request) => (upstream.requests.length > 2 ? { status: 500, body: {} } : page(request));
  expect(await client.call("api_get", { path: "/offset", pages: 4 })).toMatchObject({
    outcome: "partial",
    data: { items: numbered(10) },
    next: { query: { offset: 10 } },
  });
});

test("one long text, or a tree, is cut and continued inside", async () => {
  const text = '行😀"\n'.repeat(1500);
  upstream.answer = () => ({ body: { title: "Act", body: { text } } });
  const pieces = await follow(client, "api_get", { path: "/blind" });
  expect(pieces.map(({ body }) => body.text).join("")).toBe(text);
  expect(pieces.every(({ title, body }) => title === "Act" && body.text.isWellFormed())).toBe(true);

  upstream.answer = () => ({ body: { items: [{ id: 1, children: numbered(300) }] } });
  expect((await follow(client, "api_get", { path: "/blind" })).flatMap(({ items }) => items[0].children)).toEqual(
    numbered(300),
  );
});

test("a cursor fails where the data has changed, and serves no other call, user or spelling", async () => {
  rows = numbered(5, "x".repeat(600));
  const { next } = await client.call("api_get", { path: "/cursor" });
  const typeFor = async (caller, args) => (await caller.call("api_get", args)).error?.type;
  expect(await typeFor(client, { ...next, path: "/offset" })).toBe("schema_validation");
  expect(await typeFor(await gateway.client({ user: "other" }), next)).toBe("schema_validation");
  const edited = fc
    .tuple(fc.nat(next.cursor.length - 2), fc.string())
    .map(([at, text]) => `${next.cursor.slice(0, at)}~${text}${next.cursor.slice(at + 1)}`);
  await fc.assert(
    fc.asyncProperty(edited, async (cursor) => (await typeFor(client, { ...next, cursor })) === "schema_validation"),
    { seed: 4, numRuns: 40 },
  );

  rows = rows.slice(1);
  expect(await typeFor(client, next)).toBe("conflict");
});

test("a per-operation tool says how it pages", async () => {
  expect((await each.tools()).find(({ name }) => name === "cursor").description).toContain("`next`");
});

test.each([2000, 4500])(
  "for any list, style and tool, following next gives every row once, within %i bytes",
  async (limit) => {
    await gateway.restart({ config: config(limit) });
    const texts = fc.array(fc.string({ unit: "grapheme", maxLength: 60, size: "max" }), { maxLength: 40, size: "max" });
    const given = [
      texts,
      fc.constantFrom(...Object.keys(STYLES)),
      fc.integer({ min: 1, max: 15 }),
      fc.integer({ min: 1, max: 5 }),
      fc.nat(2),
    ];
    const property = fc.asyncProperty(...given, async (texts, style, size, pages, surface) => {
      rows = texts.map((text, id) => ({ id, text }));
      const [caller, tool, args] = [
        [client, "api_get", { path: `/${style}`, query: { limit: size }, pages }],
        [each, style, { limit: size, pages }],
        [client, `narrow_${style}`, { limit: size }],
      ][surface];
      expect((await follow(caller, tool, args, limit)).flatMap(({ items }) => items)).toEqual(rows);
    });
    await fc.assert(property, { seed: limit, numRuns: 70 });
  },
);
