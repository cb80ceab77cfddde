// Generated lists, paging styles, caps and faults, judged against the list that the upstream really holds.
import { setTimeout as sleep } from "node:timers/promises";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { integer, list, object, operation, query, string } from "../support/document.ts";
import { openApi } from "../support/project.ts";
import { serve, upstreamServer } from "../support/suite.ts";

const items = list(object({ id: integer }));
const json =
  (more = () => ({})) =>
  (rows, facts) => ({ body: { items: rows, ...more(facts) } });
const text = (type, body) => ({ headers: { "content-type": type }, body });
const cursorOf = ({ after }) => ({ next_cursor: after });
const totalOnFirstPage = ({ start, total }) => (start === 0 ? { total } : {});

/** For each style: the parameter that names a page, the documented fields beside the rows, and the reply. */
const STYLES = {
  offset: { by: "offset", write: json() },
  offsetTotal: { by: "offset", fields: { total: integer }, write: json(({ total }) => ({ total })) },
  offsetFlag: { by: "offset", write: json(({ more }) => ({ meta: { has_more: more } })) },
  offsetHeader: { by: "offset", write: (rows, { total }) => ({ headers: { "x-total-count": total }, body: rows }) },
  page: { by: "page", write: json() },
  pageTotal: { by: "page", fields: { total: integer }, write: json(({ total }) => ({ total })) },
  pageCount: { by: "page", fields: { total_pages: integer }, write: json(({ pages }) => ({ total_pages: pages })) },
  offsetCountedOnce: { by: "offset", fields: { total: integer }, write: json(totalOnFirstPage) },
  pageCountedOnce: { by: "page", fields: { total: integer }, write: json(totalOnFirstPage) },
  cursor: { by: "cursor", fields: { next_cursor: string }, write: json(cursorOf) },
  cursorTotal: {
    by: "cursor",
    fields: { next_cursor: string, total: integer },
    write: json((facts) => ({ ...cursorOf(facts), total: facts.total })),
  },
  link: {
    by: "page",
    write: (rows, { more, page }) => ({ headers: more ? { link: `<?page=${page + 1}>; rel="next"` } : {}, body: rows }),
  },
  csv: {
    by: "offset",
    type: "text/csv",
    write: (rows) => text("text/csv", `id,note\r\n${rows.map(({ id }) => `${id},"a\nb"\r\n`).join("")}`),
  },
  xml: {
    by: "offset",
    type: "application/xml",
    write: (rows) =>
      text("application/xml", `<r><items>${rows.map(({ id }) => `<item><id>${id}</id></item>`).join("")}</items></r>`),
  },
};

function idsIn(style, data) {
  if (style === "csv") return [...data.matchAll(/^(\d+),/gm)].map(([, id]) => Number(id));
  const rows = style === "xml" ? [data.r.items.item ?? []].flat() : (data.items ?? data);
  return rows.map(({ id }) => Number(id));
}

const paths = Object.fromEntries(
  Object.entries(STYLES).map(([name, { by, fields, type }]) => {
    const parameters = [query(by, by === "cursor" ? string : integer), query("limit", integer)];
    const responses = { 200: { description: "", content: { [type]: {} } } };
    const get = type ? { parameters, responses } : operation({ parameters, reply: object({ items, ...fields }) });
    return [`/${name}`, { get }];
  }),
);
const upstream = await upstreamServer();
const gateway = await serve({
  config: {
    limits: { callsPerMinute: 100_000 },
    services: { api: { spec: "api.json", retries: 0, outcomes: [{ status: 404, outcome: "empty" }] } },
  },
  files: { "api.json": openApi(upstream.origin, paths) },
});
const client = await gateway.client();

/** Serves `length` rows, disturbed by `fault` from its request on. It gives the list before and after. */
function serveList({ style, length, cap, fault }) {
  const before = Array.from({ length }, (_, at) => ({ id: (at + 1) * 10 }));
  const place = fault ? fault.place % (length + 1) : 0;
  const changes = {
    add: before.toSpliced(place, 0, { id: place * 10 + 5 }),
    remove: before.toSpliced(place, 1),
    replace: [...before.toSpliced(place, 1), { id: 9999 }],
  };
  const after = changes[fault?.kind] ?? before;
  let served = 0;
  upstream.answer = ({ url: { searchParams } }) => {
    const kind = fault && served++ >= fault.from ? fault.kind : undefined;
    if (kind === "500" || kind === "404") return { status: Number(kind), body: {} };
    if (kind === "error") return { body: { error: "busy" } };
    if (kind === "errorBesideEmptyList") return { body: { items: [], errors: ["busy"] } };
    const given = (name, otherwise) =>
      kind === "ignoresPosition" ? otherwise : Number(searchParams.get(name) ?? otherwise);
    const rows = kind ? after : before;
    const size = Math.min(cap, Number(searchParams.get("limit") ?? 4));
    const page = given("page", 1);
    const start = given("offset", 0) + (page - 1) * size + rows.filter(({ id }) => id <= given("cursor", 0)).length;
    const slice = rows.slice(start, start + size);
    const more = start + size < rows.length && kind !== "endsEarly";
    const facts = { total: rows.length, pages: Math.ceil(rows.length / size), page, start, more };
    return STYLES[style].write(slice, { ...facts, after: more ? String(slice.at(-1).id) : null });
  };
  return [before, after].map((rows) => rows.map(({ id }) => id));
}

const lists = {
  style: fc.constantFrom(...Object.keys(STYLES)),
  length: fc.integer({ min: 0, max: 16 }),
  cap: fc.integer({ min: 2, max: 9 }),
  limit: fc.option(fc.integer({ min: 2, max: 12 }), { nil: undefined }),
};
const read = ({ style, limit }, pages = 20) => client.call("api_get", { path: `/${style}`, query: { limit }, pages });

test("a whole, undisturbed list is ok, with no warning", async () => {
  const property = fc.asyncProperty(fc.record(lists), async (given) => {
    const [ids] = serveList(given);
    const { outcome, data, warnings, text } = await read(given);
    expect(outcome, text).toMatch(ids.length > 0 ? /ok/ : /empty|ok/);
    expect([idsIn(given.style, data), warnings], text).toEqual([ids, undefined]);
  });
  await fc.assert(property, { seed: 1, numRuns: 60 });
});

test("following next through capped pages gives every row once", async () => {
  const property = fc.asyncProperty(fc.record(lists), fc.integer({ min: 1, max: 3 }), async (given, pages) => {
    const [ids] = serveList(given);
    const results = [await read(given, pages)];
    while (results.at(-1).next) results.push(await client.call("api_get", results.at(-1).next));
    expect(results.at(-1).outcome, results.at(-1).text).toMatch(/ok|empty/);
    expect(results.flatMap(({ data }) => idsIn(given.style, data))).toEqual(ids);
  });
  await fc.assert(property, { seed: 2, numRuns: 30 });
});

/** The faults that leave no trace in any reply, as docs/paging.md lists them. */
function isInvisible({ style, fault: { kind } }) {
  const hasTotal = /Total|Header/.test(style);
  if (kind === "replace") return hasTotal && style !== "cursorTotal";
  if (kind === "endsEarly") return !hasTotal;
  // The configuration says that a 404 means "no rows", and only an overlap or a count can contradict that.
  return kind === "404" && style === "page";
}

/** The ids that were neither added nor removed between `before` and `after`. */
const lasting = (ids, before, after) => ids.filter((id) => before.includes(id) === after.includes(id));

test("under any fault, an ok has each row once, and lacks none that was there throughout", async () => {
  const fault = fc.record({
    kind: fc.constantFrom(
      "add",
      "remove",
      "replace",
      "500",
      "404",
      "error",
      "errorBesideEmptyList",
      "ignoresPosition",
      "endsEarly",
    ),
    from: fc.integer({ min: 1, max: 3 }),
    place: fc.nat(16),
  });
  const cases = fc.record({ ...lists, fault }).filter((given) => !isInvisible(given));
  const property = fc.asyncProperty(cases, async (given) => {
    const [before, after] = serveList(given);
    const { outcome, data, warnings, text } = await read(given);
    if (outcome === "partial") return void expect(warnings).toBeDefined();
    expect(lasting(idsIn(given.style, data), before, after), text).toEqual(lasting(before, before, after));
  });
  await fc.assert(property, { seed: 3, numRuns: 150 });
});

const OVERTAKING_MS = 20;

/** Holds back one request, so that any that were sent beside it are served first. `change` runs before it is served. */
function holdBack(number, change) {
  let arrived = 0;
  const { answer } = upstream;
  upstream.answer = async (request) => {
    if (++arrived !== number) return answer(request);
    await sleep(OVERTAKING_MS);
    change();
    return upstream.answer(request);
  };
}

test.each(["offsetTotal", "offsetCountedOnce", "pageTotal", "pageCountedOnce", "pageCount"])(
  "in the style %s, a row that is added while later pages overtake one is reported, or costs no other row",
  async (style) => {
    const warned = [];
    for (const [length, pages] of [
      [11, 20],
      [12, 20],
      [15, 20],
      [22, 3],
      [22, 4],
    ])
      for (const held of [2, 3]) {
        const given = { style, length, cap: 4, limit: 4 };
        serveList(given);
        let after;
        holdBack(held, () => {
          [, after] = serveList({ ...given, fault: { kind: "add", place: held * 4 - 3, from: 0 } });
        });
        const { data, warnings = [], text } = await read(given, pages);
        const ids = idsIn(style, data);
        if (/list changed|do not add up/.test(warnings.join())) warned.push(length);
        else expect(ids, text).toEqual(pages === 20 ? after : after.slice(0, ids.length));
      }
    expect(warned.length > 0).toBe(style !== "pageCount");
  },
);

test.each([
  ["pageCountedOnce", 12],
  ["offsetCountedOnce", 7],
])("a row that is pushed past a full last page is noticed in the style %s", async (style, length) => {
  const given = { style, length, cap: 4, limit: 4, fault: { kind: "add", place: length - 2, from: 1 } };
  serveList(given);
  expect(await read(given)).toMatchObject({ outcome: "partial", warnings: [expect.stringContaining("list changed")] });
});
