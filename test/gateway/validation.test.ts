import { expect, test } from "vitest";
import { integer, list, object, operation, parameter, query, string } from "../support/document.ts";
import { openApi } from "../support/project.ts";
import { serve, upstreamServer } from "../support/suite.ts";

const upstream = await upstreamServer();
const ref = (name) => ({ $ref: `#/components/schemas/${name}` });
const schemas = {
  Pet: { ...object({ kind: string, name: string }, ["kind"]), discriminator: { propertyName: "kind" } },
  Cat: { allOf: [ref("Pet"), object({ lives: { ...integer, maximum: 9 } })] },
  Dog: { allOf: [ref("Pet"), object({ bark: string })] },
  Node: object({ child: ref("Node") }),
};
const order = object(
  {
    id: { ...integer, readOnly: true },
    amount: { ...integer, minimum: 1 },
    big: { ...integer, format: "int64" },
    code: { ...string, pattern: "^(a+)+$" },
    status: { enum: ["open", "closed"] },
    due: { ...string, format: "date" },
    note: { type: ["string", "null"] },
    labels: { type: "object" },
    pet: ref("Pet"),
    tree: ref("Node"),
    pay: { oneOf: [object({ card: string, expiry: string }, ["card", "expiry"]), object({ iban: string }, ["iban"])] },
  },
  ["id", "amount"],
);
const searchParameters = [
  query("limit", integer),
  query("format"),
  query("debug"),
  query("number"),
  query("name"),
  query("on", { type: "boolean" }),
];
const paths = {
  "/orders": { post: operation({ body: order }) },
  "/search": {
    get: operation({
      parameters: [...searchParameters, parameter("header", "X-Note")],
      requestBody: { content: { "application/json": {} } },
    }),
  },
  "/legacy": {
    post: operation({
      parameters: [parameter("header", "X-Tags", list(string))],
      body: object({ name: string }),
      bodyType: "application/x-www-form-urlencoded; charset=Shift_JIS",
    }),
  },
  "/notes": {
    put: operation({ body: string, bodyType: "text/plain" }),
    patch: operation({ body: list(integer), bodyType: "application/vnd.x+json" }),
  },
};
const rules = {
  parameters: {
    limit: { default: 20, max: 100 },
    format: { pin: "json" },
    debug: { hidden: true },
    number: { width: "half", checkDigit: { weights: [3, 1], modulus: 10 } },
    name: { width: "full" },
  },
  atLeastOne: ["number", "name"],
};
const gateway = await serve({
  config: {
    services: {
      shop: { spec: "api.json", writes: "allow" },
      loose: { spec: "api.json", writes: "allow", relax: ["undeclared", "enum"] },
      ruled: { spec: "api.json", operations: { "GET /search": rules } },
    },
  },
  files: { "api.json": openApi(upstream.origin, paths, { components: { schemas } }) },
});
const client = await gateway.client();
const post = (body, service = "shop") => client.call("api_post", { service, path: "/orders", body });
const search = (query, service = "ruled", more = {}) =>
  client.call("api_get", { service, path: "/search", query, ...more });

test("every problem comes back at once, with what is allowed or nearest", async () => {
  const { error } = await post({ id: 1, amuont: 5, status: "opne", due: "2026-02-30", code: "b", note: [] });
  expect(error.issues.toSorted((a, b) => a.path.localeCompare(b.path))).toMatchObject([
    { path: "body.amount", code: "required" },
    { path: "body.amuont", code: "undeclared", nearest: "amount" },
    { path: "body.code", code: "pattern" },
    { path: "body.due", code: "format" },
    { path: "body.id", code: "readOnly" },
    { path: "body.note", code: "type" },
    { path: "body.status", code: "enum", expected: ["open", "closed"], nearest: "open" },
  ]);
  expect(upstream.requests).toEqual([]);
});

test.each([
  [{ pet: { kind: "Cat", lives: 10 } }, "body.pet.lives"],
  [{ pet: { kind: "Cat", bark: "loud" } }, "body.pet.bark"],
  [{ pet: { kind: "Fish" } }, "body.pet.kind"],
  [{ pay: { card: "1" } }, "body.pay.expiry"],
  [{ amount: 1.5 }, "body.amount"],
  [{ amount: "010" }, "body.amount"],
  [{ amount: true }, "body.amount"],
  [{ big: "9223372036854775808" }, "body.big"],
  [{ code: `${"a".repeat(5000)}!` }, "body.code"],
])("%j has one problem, at %s", async (fields, path) => {
  expect((await post({ amount: 1, ...fields })).error.issues).toMatchObject([{ path }]);
});

test("values of the wrong type are coerced, and no digit or null is lost", async () => {
  await post({
    amount: "10",
    big: "9007199254740993",
    note: null,
    labels: { any: 1 },
    pet: { kind: "Dog", name: "a", bark: "b" },
  });
  expect(upstream.requests[0].text).toBe(
    '{"amount":10,"big":9007199254740993,"note":null,"labels":{"any":1},"pet":{"kind":"Dog","name":"a","bark":"b"}}',
  );
});

test("text and +json bodies of any root type go out as declared", async () => {
  await client.call("api_put", { service: "shop", path: "/notes", body: '{"stays": "text"}' });
  await client.call("api_patch", { service: "shop", path: "/notes", body: "[1, 2]" });
  expect(upstream.requests.map(({ headers, text }) => [headers["content-type"], text])).toEqual([
    ["text/plain", '{"stays": "text"}'],
    ["application/vnd.x+json", "[1,2]"],
  ]);
});

test("only declared query names and headers pass, and a header holds no line break", async () => {
  const { error } = await search({ limt: 1 }, "shop", { headers: { "X-Other": "1", "X-Note": "a\r\nX-Admin: 1" } });
  expect(error.issues).toMatchObject([
    { path: "query.limt", nearest: "limit" },
    { path: "headers.x-other" },
    { path: "headers.X-Note" },
  ]);
  await search('{"name": "a&on=true"}', "shop");
  expect(upstream.requests).toMatchObject([{ rawUrl: "/search?name=a%26on%3Dtrue" }]);
});

test("a service can relax what its document has wrong, and nothing else", async () => {
  expect((await post({ amount: 1, status: "held", extra: 1 }, "loose")).outcome).toBe("ok");
  expect((await post({ amount: 0 }, "loose")).error.type).toBe("schema_validation");
});

test("arguments that nest too deeply are refused", async () => {
  const tree = Array.from({ length: 70 }).reduce((child) => ({ child }), {});
  expect((await post({ amount: 1, tree })).error.type).toBe("too_large");
  expect((await post(`${"[".repeat(100_000)}${"]".repeat(100_000)}`)).error.type).toMatch(
    /too_large|schema_validation/,
  );
});

test("configured rules pin, default, clamp and convert", async () => {
  await search({ name: "ab ｶﾞ" });
  const { warnings } = await search({ number: "４９０１２３４５６７８９４", limit: 5000 });
  expect(upstream.requests.map(({ url }) => Object.fromEntries(url.searchParams))).toEqual([
    { name: "ａｂ　ガ", limit: "20", format: "json" },
    { number: "4901234567894", limit: "100", format: "json" },
  ]);
  expect(warnings).toEqual([expect.stringMatching(/5000 to 100/)]);
});

test.each([
  [{ name: "a", format: "xml" }, "fixed"],
  [{ name: "a", debug: "1" }, "fixed"],
  [{ number: "4901234567890" }, "check_digit"],
  [{ on: true }, "at_least_one"],
])("and refuse %j", async (query, code) => {
  expect([(await search(query)).error.issues, upstream.requests]).toMatchObject([[{ code }], []]);
});

test("a body in another charset than UTF-8 takes only ASCII", async () => {
  const send = (name) => client.call("api_post", { service: "shop", path: "/legacy", body: { name } });
  expect((await send("東京")).error.issues).toMatchObject([{ expected: expect.stringContaining("Shift_JIS") }]);
  expect([(await send("Tokyo")).outcome, upstream.requests.map(({ text }) => text)]).toEqual(["ok", ["name=Tokyo"]]);
});

test("a comma in an item of a header's list gets a warning", async () => {
  const { warnings } = await client.call("api_post", {
    service: "shop",
    path: "/legacy",
    headers: { "X-Tags": ["a,b"] },
    body: {},
  });
  expect(warnings).toEqual([expect.stringContaining("read as several")]);
});
