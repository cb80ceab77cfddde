import { expect, test } from "vitest";
import { stringify } from "yaml";
import { matches } from "../../src/base/pattern.ts";
import { compile } from "../../src/compile/compile.ts";
import { integer, list, object, operation, parameter, query, string } from "../support/document.ts";
import { openApi } from "../support/project.ts";
import { project } from "../support/suite.ts";

const ORIGIN = "https://api.example.com";
const build = (files, service = {}) =>
  compile(project({ "monban.yaml": { services: { api: { spec: "api.yaml", ...service } } }, ...files }).configFile);
const withPost = (post) => openApi(ORIGIN, { "/items": { post } });
const withField = (schema) => operation({ body: object({ field: schema }) });
const withParameter = (given) => operation({ parameters: [given] });
const withBody = (requestBody) => operation({ requestBody });
const json = (schema) => ({ content: { "application/json": { schema } } });

const SCHEMAS = [
  [
    object({ a: { ...string, required: true }, b: { ...string, required: false } }),
    object({ a: string, b: string }, ["a"]),
  ],
  [object({ a: { ...string, required: "true" } }), object({ a: string }, ["a"])],
  [object({ a: string }, "a"), object({ a: string }, ["a"])],
  [object({ 1: string }, [1]), object({ 1: string }, ["1"])],
  [object({ a: "string" }), object({ a: string })],
  [
    { type: "int", minimum: "1", maximum: "1e3" },
    { ...integer, minimum: 1, maximum: 1000 },
  ],
  [{ type: "long" }, { ...integer, format: "int64" }],
  [{ type: ["Float", null] }, { type: ["number", "null"] }],
  [
    { ...integer, minimum: 0, exclusiveMinimum: "true" },
    { ...integer, exclusiveMinimum: 0 },
  ],
  [
    { ...integer, enum: ["1", "2"], default: "1" },
    { ...integer, enum: [1, 2], default: 1 },
  ],
  [
    { ...string, max_length: "5", nullable: "true" },
    { type: ["string", "null"], maxLength: 5 },
  ],
  [
    { ...string, readonly: true },
    { ...string, readOnly: true },
  ],
  [
    { ...string, pattern: "/^a+$/" },
    { ...string, pattern: "^a+$" },
  ],
  [{ ...list(string), enum: ["a", "b"] }, list({ ...string, enum: ["a", "b"] })],
  [list([string]), list(string)],
  [list([string, integer]), { type: "array", prefixItems: [string, integer] }],
  [{ allOf: string }, { allOf: [string] }],
  [{ additionalProperties: "false" }, { additionalProperties: false }],
  [{ dependencies: { a: ["b"] } }, { dependentRequired: { a: ["b"] } }],
];

const required = withParameter(query("q", string, { required: true }));
const OPERATIONS = [
  [withParameter(query("q", string, { required: "true" })), required],
  [withParameter(query("q", { ...string, required: true })), required],
  [withParameter({ name: "q", in: "Query", Required: true, schema: string }), required],
  [operation({ parameters: query("q", string, { required: true }) }), required],
  [
    withParameter({ name: "q", in: "query", ...integer, maximum: 9 }),
    withParameter(query("q", { ...integer, maximum: 9 })),
  ],
  [withParameter(query("q", integer, { enum: [1] })), withParameter(query("q", { ...integer, enum: [1] }))],
  [
    withParameter(query("q", list(string), { collectionFormat: "csv" })),
    withParameter(query("q", list(string), { explode: "false" })),
  ],
  [withBody({ required: "true", schema: string }), withBody({ required: true, ...json(string) })],
  [
    withBody({ content: { "application/json": object({ a: string }, ["a"]) } }),
    withBody(json(object({ a: string }, ["a"]))),
  ],
  [operation({ requestbody: json(string), tags: "Items" }), operation({ requestBody: json(string), tags: ["Items"] })],
  [operation({ "x-mcp": "false" }), operation({ "x-mcp": false })],
];

test.each([...SCHEMAS.map((pair) => pair.map(withField)), ...OPERATIONS])(
  "sloppy case %# is read as meant",
  async (sloppy, clean) => {
    const [got, wanted] = [await build({ "api.yaml": withPost(sloppy) }), await build({ "api.yaml": withPost(clean) })];
    expect(got.compilation.services.api.operations.map(({ route, operation }) => [route, operation])).toEqual(
      wanted.compilation.services.api.operations.map(({ route, operation }) => [route, operation]),
    );
    expect(got.warnings).toEqual([]);
  },
);

/** The one line of `text` that holds `marker`. */
const lineOf = (text, marker) => text.split("\n").findIndex((line) => line.includes(marker)) + 1;

test.each([
  ["money", withField({ type: "money" }), "a type is unknown"],
  ["lots", withField({ ...integer, maximum: "lots" }), "cannot take"],
  ["a,b", withField({ ...string, enum: "a,b" }), "cannot take"],
  ["maximun", withField({ ...integer, maximun: 3 }), "perhaps for maximum"],
  ["minContains", withField({ contains: string, minContains: 2 }), "not supported"],
  ["(?=", withField({ ...string, pattern: "(?=a)" }), "linear time"],
  ["/^a$/i", withField({ ...string, pattern: "/^a$/i" }), "pattern"],
  ["enum", withField({ ...integer, enum: ["low"] }), "every value is refused"],
  ["commas", withParameter(query("q", list(string), { style: "commas" })), "cannot take"],
  ["itemId", withParameter(parameter("path", "itemId")), "has no {itemId}"],
  ["Cookie", withParameter(parameter("header", "Cookie", string, { required: true })), "may not set"],
  ["paramters", operation({ paramters: [query("q")] }), "perhaps for parameters"],
  ["content", { requestBody: { content: { "multipart/mixed": {} } } }, "a request body is left out"],
  ["schema", operation({ body: object({ a: string }), bodyType: "application/xml" }), "without a check"],
])("%s gets a warning with its line, in YAML and in JSON", async (marker, post, message) => {
  const yaml = stringify(withPost(post), { aliasDuplicateObjects: false });
  // With the first key of an object on the line of its brace, as it is in YAML.
  const text = JSON.stringify(withPost(post), null, 1).replace(/\{\s+"name"/g, '{"name"');
  for (const written of [yaml, text])
    expect((await build({ "api.yaml": written })).warnings).toEqual([
      expect.toSatisfy(
        (warning) => warning.includes(message) && warning.includes(`api.yaml:${lineOf(written, marker)})`),
      ),
    ]);
});

test("problems of one kind make one warning, in which a shared parameter counts once", async () => {
  const post = operation({
    parameters: [{ $ref: "shared.yaml" }],
    body: object(Object.fromEntries([..."abcde"].map((name) => [name, { type: "money" }]))),
  });
  const files = {
    "api.yaml": openApi(ORIGIN, { "/a": { post }, "/b": { post: operation({ parameters: post.parameters }) } }),
    "shared.yaml": "name: q\nin: query\ntype: yen\n",
  };
  expect((await build(files)).warnings).toEqual([expect.stringMatching(/type: yen \(\S+shared.yaml:3\).*and 3 more/)]);
});

test("a problem that an overlay adds is found in the overlay", async () => {
  const overlay = "actions:\n  - target: $..field\n    update:\n      items:\n        type: money\n";
  const files = { "api.yaml": withPost(withField({ type: "array" })), "fix.yaml": overlay };
  expect((await build(files, { overlays: ["fix.yaml"] })).warnings).toEqual([expect.stringContaining("fix.yaml:5")]);
});

test("a YAML key whose first value is lost gets a warning", async () => {
  const text = `openapi: 3.0.3
servers: [{ url: "${ORIGIN}" }]
paths:
  /items:
    get:
      parameters: [{ name: a, in: query }]
      parameters: [{ name: b, in: query }]
`;
  expect((await build({ "api.yaml": text })).warnings).toEqual([
    expect.stringMatching(/twice.*parameters.*api.yaml:6/),
  ]);
});

test.each(["^\\d{4}-\\d{2}$", "^[a-z_]+$", "^[\\w.-]{1,3}$", "b+", "^$", "^\\u3042"])(
  "the pattern %s matches what JavaScript matches",
  (pattern) => {
    for (const text of ["", "2026-04", "2026-04\n", "２０２６-04", "a_b", "A.b", "abba", "あ"])
      expect(matches(pattern, text), JSON.stringify(text)).toBe(new RegExp(pattern).test(text));
  },
);
