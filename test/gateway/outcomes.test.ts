import { deflateSync, gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { integer, list, object, operation, parameter, string } from "../support/document.ts";
import { openApi } from "../support/project.ts";
import { serve, upstreamServer } from "../support/suite.ts";

const upstream = await upstreamServer();
const paths = {
  "/items": { get: operation({ reply: object({ items: list(object({ id: integer })) }) }), post: operation() },
  "/items/{id}": { get: operation({ parameters: [parameter("path", "id")] }) },
  "/runs": { post: operation({ body: { type: "object" } }) },
  "/receipt": { get: operation({ replyType: "application/pdf" }) },
  "/report": { get: operation({ reply: string, replyType: "text/csv" }) },
};
const common = { spec: "api.json", writes: "allow", retries: 0 };
const services = {
  plain: common,
  ruled: {
    ...common,
    charset: "shift_jis",
    xmlArrays: ["item"],
    drop: ["**.cost"],
    outcomes: [
      { status: 200, when: "code == `100`", outcome: "upstream_auth", advice: "キーを確認してください。" },
      { status: 404, outcome: "empty" },
      { status: 203, outcome: "ok" },
      { status: 403, contentType: "html", text: "Too busy", outcome: "rate_limited", retryAfter: "10m" },
    ],
    source: { attribution: "Test data", asOf: { updated: "updated" }, link: "https://example.com/items/{name}" },
  },
  kept: { ...common, keep: ["items.id"] },
};
const gateway = await serve({
  config: { services, limits: { replyBytes: 200_000 } },
  files: { "api.json": openApi(upstream.origin, paths) },
});
const client = await gateway.client();

function call(reply, service = "plain", args = {}, tool = "api_get") {
  upstream.answer = typeof reply === "function" ? reply : () => reply;
  return client.call(tool, { service, path: "/items", ...args });
}
const typed = (type, body, status = 200) => ({ status, headers: { "content-type": type }, body });
function breaksOff(_, response) {
  response.writeHead(200, { "content-type": "application/json" }).write('{"items":[1]}', () => response.destroy());
}

test.each([
  ["rows", { body: { items: [{ id: 1 }] } }, "ok", "ok"],
  ["no rows", { body: { items: [] } }, "empty", "ok"],
  ["204", { status: 204 }, "ok", "ok"],
  ["400", { status: 400, body: {} }, "upstream_rejected", "upstream_rejected"],
  ["401", { status: 401, body: {} }, "upstream_auth", "upstream_auth"],
  ["429", { status: 429, body: {} }, "rate_limited", "rate_limited"],
  ["500", { status: 500, body: {} }, "upstream_failure", "outcome_unknown"],
  ["a reset", (_, response) => void response.destroy(), "upstream_failure", "outcome_unknown"],
  ["a body that breaks off", breaksOff, "upstream_failure", "ok"],
  ["HTML", typed("text/html", "<html>Sign in</html>"), "upstream_failure", "outcome_unknown"],
  ["cut JSON", { body: '{"items":[' }, "upstream_failure", "ok"],
  ["cut XML", typed("application/xml", "<items><item>1</item>"), "upstream_failure", "ok"],
  ["a body past the cap", { body: { items: ["x".repeat(300_000)] } }, "too_large", "ok"],
])("a read and a write that get %s", async (_, reply, read, write) => {
  const results = [await call(reply), await call(reply, "plain", {}, "api_post")];
  expect(results.map(({ outcome, error }) => error?.type ?? outcome)).toEqual([read, write]);
  expect(upstream.requests.filter(({ method }) => method === "POST")).toHaveLength(1);
  if (write === "outcome_unknown") expect(results[1].error.retryable).toBe(false);
  if (results[0].isError && write === "ok") expect(results[1].warnings).toHaveLength(1);
});

const problem = typed("application/problem+json", { title: "Out of credit", status: 403 });
test.each([
  ["api_get", "/items/1", { status: 202, body: { job: "7", status: "pending" } }, "may not be ready"],
  ["api_get", "/items/1", problem, "in place of data"],
  ["api_get", "/report", typed("text/plain", "Error: invalid date range"), "in place of data"],
  ["api_get", "/report", typed("text/plain", "Error code,Count\nE1,2\n"), undefined],
  ["api_get", "/receipt", typed("application/pdf", ""), "no body"],
  ["api_post", "/items", problem, "may not have taken"],
  ["api_post", "/items", { body: { success: false, id: null, message: "Duplicate" } }, "may not have taken"],
  ["api_post", "/items", { body: { success: false, reason: "Duplicate" } }, "may not have taken"],
  ["api_post", "/items", { body: { status: "failed", reason: "No funds" } }, "may not have taken"],
  ["api_post", "/items", { body: { id: 7, status: "failed" } }, undefined],
])("%s of %s that gets %j warns of %s", async (tool, path, reply, warning) => {
  const { warnings } = await call(reply, "plain", { path }, tool);
  expect(warnings).toEqual(warning && [expect.stringContaining(warning)]);
});

test.each([
  [{ status: "failed" }, { body: { run_id: 7, status: "failed" } }, false],
  [{ success: false }, { body: { _id: "a", success: false } }, false],
  [{ error: "Timeout" }, { body: { uuid: "a", error: "Timeout" } }, false],
  [{ status: "failed" }, { body: { status: "failed", reason: "The run is locked" } }, true],
  [{ status: "passed" }, { body: { run_id: 7, status: "failed" } }, true],
  [{ errors: ["Timeout"] }, { body: { uuid: "a", errors: ["Timeout"] } }, false],
  [{}, { body: { accepted: 1, rejected: [{ index: 2 }] } }, true],
  [{}, { body: { accepted: 2, rejected: 0 } }, false],
  [{}, { body: { rejected: 2 } }, false],
  [{}, typed("text/plain", "Failed jobs cleared"), false],
  [{}, typed("text/plain", "Failed to clear jobs"), true],
])("a write of %j that is answered with %j is doubted: %s", async (body, reply, isDoubted) => {
  const { outcome, warnings } = await call(reply, "plain", { path: "/runs", body }, "api_post");
  expect([outcome, warnings !== undefined]).toEqual(["ok", isDoubted]);
});

test("an endless body is abandoned", async () => {
  let closed;
  const { error } = await call((_, response) => {
    response.writeHead(200, { "content-type": "application/json" });
    const timer = setInterval(() => response.write(" ".repeat(50_000)), 1);
    closed = new Promise((resolve) => response.on("close", () => resolve(clearInterval(timer))));
  });
  expect(error.type).toBe("too_large");
  await closed;
});

test.each([1, 8191, 8192, 8193, 131_072, 200_000])(
  "a body of %i bytes and no declared length arrives whole",
  async (length) => {
    expect(
      (await call(typed("text/csv", "x".repeat(length)), "plain", { path: "/report", select: "length(@)" })).data,
    ).toBe(length);
  },
);

test("an error keeps the upstream's message and request id", async () => {
  const { error } = await call({
    status: 422,
    headers: { "x-request-id": "r-1" },
    body: { message: "No such partner" },
  });
  expect(error).toMatchObject({
    status: 422,
    requestId: "r-1",
    upstream: { message: "No such partner" },
    retryable: false,
  });
});

test("rules reclassify replies, in order and with advice", async () => {
  expect((await call({ body: { code: 100 } }, "ruled")).error).toMatchObject({
    type: "upstream_auth",
    advice: "キーを確認してください。",
  });
  expect((await call({ status: 404, body: {} }, "ruled")).outcome).toBe("empty");
  expect((await call(typed("text/html", "<p>Too busy</p>", 403), "ruled")).error).toMatchObject({
    type: "rate_limited",
    retryAfter: 600,
  });
  expect((await call(typed("text/html", "<p>No</p>", 403), "ruled")).error.type).toBe("upstream_auth");
});

test("where errors come inside a 200, an unreadable answer to a write is unknown", async () => {
  expect((await call(breaksOff, "ruled", {}, "api_post")).error.type).toBe("outcome_unknown");
});

test("a rule that makes a read empty does not make a refused write a success", async () => {
  expect((await call({ status: 404, body: {} }, "ruled", {}, "api_post")).error.type).toBe("upstream_rejected");
});

test("a rule that says ok does not excuse a damaged reply", async () => {
  expect((await call({ status: 203, body: '{"items":[' }, "ruled")).error.type).toBe("upstream_failure");
});

test("JSON is decoded by its declared charset, and broken characters get a warning", async () => {
  const bytes = Buffer.from([0x22, 0x93, 0x8c, 0x22]);
  expect((await call(typed("application/json; charset=Shift_JIS", bytes))).data).toBe("東");
  expect((await call(typed("application/json", bytes))).warnings).toEqual([expect.stringContaining("not valid utf-8")]);
});

test.each([
  ["true Latin-1", "application/json; charset=ISO-8859-1", Buffer.from('"Müller"', "latin1")],
  ["UTF-8 with a byte order mark", "text/csv; charset=windows-1252", Buffer.from("\ufeffMüller")],
  ["a label in single quotes", "text/csv; charset='windows-1252'", Buffer.from("Müller", "latin1")],
])("%s is read as it was written", async (_, type, bytes) => {
  const { data, warnings } = await call(typed(type, bytes), "plain", { path: "/report" });
  expect([data, warnings]).toEqual(["Müller", undefined]);
});

test("a replacement character that the upstream itself holds gets no warning", async () => {
  const { data, warnings } = await call({ body: { id: 1, name: "Caf\ufffd" } }, "plain", { path: "/items/1" });
  expect([data.name, warnings]).toEqual(["Caf\ufffd", undefined]);
});

test("text under the wrong label gets a warning or an error", async () => {
  const read = (type, bytes) => call(typed(type, bytes), "plain", { path: "/report" });
  const { warnings } = await read("application/json; charset=ISO-8859-1", Buffer.from('"Müller"'));
  expect(warnings).toEqual([expect.stringContaining("looks like UTF-8")]);
  for (const bytes of [Buffer.from("Müller", "utf16le"), Buffer.from("Müller", "utf16le").swap16()])
    expect((await read("text/csv", bytes)).error.message).toContain("not utf-8 text");
});

test.each([
  ["deflate", deflateSync],
  ["GZIP", gzipSync],
])("text that is still compressed as %s is not shown as data", async (encoding, compress) => {
  const headers = { "content-type": "text/csv; charset=iso-8859-1", "content-encoding": encoding };
  const { error } = await call({ headers, body: compress("id\n1\n") }, "plain", { path: "/report" });
  expect(error.message).toContain("compressed");
});

test("a withheld field comes back neither in another format nor in an error", async () => {
  expect((await call(typed("text/csv", "id,cost\n1,77"), "ruled")).error.type).toBe("forbidden");
  const { error } = await call({ status: 409, body: { error: { message: "Taken" }, cost: 77 } }, "kept");
  expect(error.upstream).toEqual({ error: { message: "Taken" } });
});

test("XML keeps its zeros, and named elements are always lists", async () => {
  expect((await call(typed("application/xml", '<items><item code="007">0120</item></items>'), "ruled")).data).toEqual({
    items: { item: [{ "#text": "0120", "@code": "007" }] },
  });
});

test.each([
  ["plain", "text/csv; charset=Shift_JIS"],
  ["plain", "text/csv; charset=CP932"],
  ["ruled", "text/csv"],
])("Shift_JIS is decoded for %s as %s", async (service, type) => {
  expect((await call(typed(type, Buffer.from("8e6496f32c8740", "hex")), service, { path: "/report" })).data).toBe(
    "仕訳,①",
  );
});

test("a reply is compact whatever the upstream's spacing or byte order mark, and keeps every digit", async () => {
  const { text } = await call({ body: '\ufeff{\n  "items": [9007199254740993, 0.12345678901234567891, 1e400]\n}' });
  expect(text).toContain('"data":{"items":[9007199254740993,0.12345678901234567891,1e400]}');
});

test.each(["9007199254740993", "0.12345678901234567891", "1e400"])(
  "%s is kept at the end of a long reply",
  async (last) => {
    const body = `{"notes":"${"取引".repeat(25_000)}","last":${last}}`;
    expect((await call({ body }, "plain", { path: "/items/1", select: "last" })).text).toContain(`"data":${last},`);
  },
);

test("a long compact reply arrives whole, even with tabs between its rows", async () => {
  const rows = Array.from({ length: 900 }, (_, id) => ({ id, name: `取引😀${"x".repeat(id % 17)}` }));
  const body = `{"items":[${rows.map((row) => JSON.stringify(row)).join(",\t")}]}`;
  expect((await call({ body })).data).toEqual({ items: rows });
});

test("source names the request, the time, the credit and a page for people", async () => {
  expect((await call({ body: { name: "a/b?", updated: "2026-04-01" } }, "ruled", { path: "/items/1" })).source).toEqual(
    {
      url: `${upstream.origin}/items/1`,
      retrievedAt: expect.stringMatching(/^\d{4}-.*Z$/),
      asOf: { updated: "2026-04-01" },
      attribution: "Test data",
      link: "https://example.com/items/a%2Fb%3F",
    },
  );
});

const ROWS = { body: '{"items":[{"id":9007199254740993,"price":2,"cost":1},{"id":2,"price":3,"cost":1}]}' };

test("select filters, projects and totals", async () => {
  expect((await call(ROWS, "plain", { select: "items[?id == `9007199254740993`].id" })).text).toContain(
    '"data":[9007199254740993]',
  );
  expect((await call(ROWS, "plain", { select: "sum(items[].price)" })).data).toBe(5);
});

test("a select that matches nothing shows the keys, but none that was dropped", async () => {
  const { data, warnings, text } = await call(ROWS, "ruled", { select: "items[].cost" });
  expect([data, warnings]).toEqual([[], [expect.stringContaining("items[].price")]]);
  expect(text).not.toContain("cost");
  expect((await call(ROWS, "kept", { select: "items[1]" })).data).toEqual({ id: 2 });
  expect((await call({ status: 400, body: { cost: 1, message: "No" } }, "ruled")).error.upstream).toEqual({
    message: "No",
  });
});

test.each(["items[", "nothing(@)", "a".repeat(2001)])(
  "the expression %.20s is refused before anything is sent",
  async (select) => {
    expect([(await call(ROWS, "plain", { select }, "api_post")).error.type, upstream.requests]).toEqual([
      "schema_validation",
      [],
    ]);
  },
);

test.each([
  Array(60).fill("[@, @]").join(" | "),
  Array(60).fill("[@, @][]").join(" | "),
  `'ab' | ${Array(60).fill("join('', [@, @])").join(" | ")}`,
  "pad_left('a', `2000000000`)",
])("the costly expression %.30s ends in a typed error", async (select) => {
  expect((await call(ROWS, "plain", { select })).error.type).toBe("too_large");
});

test.each(["round(@)", "pad_left('a', `2000000000`)"])("the error for %s points to scripts", async (select) => {
  expect((await call(ROWS, "plain", { select })).error.message).toContain("`run`");
});

test("a write's reply that select cannot shape is a warning", async () => {
  expect(await call(ROWS, "plain", { select: "sum(items)" }, "api_post")).toMatchObject({
    outcome: "ok",
    warnings: [expect.stringContaining("succeeded")],
  });
});

test.each([
  '{"sha":"3e1234567890123456e999","id":1}',
  '{"a":[1e400,-1.5E-400]}',
  "[\n  -12345678901234567890.5\n]",
  "9007199254740993",
])("every number of %j survives a select", async (body) => {
  expect((await call({ body }, "plain", { select: "[@]" })).text).toContain(`"data":[${body.replace(/\s/g, "")}]`);
});
