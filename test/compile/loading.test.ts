import { expect, test } from "vitest";
import { stringify } from "yaml";
import { compile } from "../../src/compile/compile.ts";
import { integer, object, operation, parameter, query, string } from "../support/document.ts";
import { openApi } from "../support/project.ts";
import { project } from "../support/suite.ts";

const ORIGIN = "https://api.example.com";
const build = (files, service = {}) =>
  compile(project({ "monban.yaml": { services: { api: { spec: "api.yaml", ...service } } }, ...files }).configFile);
const operationsOf = ({ compilation }) => compilation.services.api.operations;
const routesOf = (built) => operationsOf(built).map(({ route }) => `${route.method} ${route.path}`);

const CLEAN = `openapi: 3.0.3
info: { title: 在庫, version: "2026-04-01" }
servers: [{ url: "${ORIGIN}" }]
paths:
  /items:
    get:
      summary: 品目の一覧
      parameters:
        - { name: since, in: query, schema: { type: string, enum: ["2026-04-01", "200"] } }
      responses: { "200": { description: Done } }
    post:
      responses: { "200": { description: Done } }
`;

test.each([
  ["a byte order mark", `\ufeff${CLEAN}`],
  ["CRLF", CLEAN.replaceAll("\n", "\r\n")],
  ["CR", CLEAN.replaceAll("\n", "\r")],
  ["unquoted status codes and dates", CLEAN.replace(/"(200|2026-04-01)"/g, "$1")],
  ["anchors", CLEAN.replace("responses: {", "responses: &done {").replace(/responses: \{.*/, "responses: *done")],
  ["no final line break, and a document marker", `---\n${CLEAN.trimEnd()}`],
  ["a key that is written twice", CLEAN.replace("      summary:", "      summary: first\n      summary:")],
])("a document with %s gives the same catalog", async (_, text) => {
  const built = await build({ "api.yaml": text });
  expect(routesOf(built)).toEqual(["GET /items", "POST /items"]);
  expect(built.blobs).toEqual((await build({ "api.yaml": CLEAN })).blobs);
});

test.each(["3.0.3", "3.1.1", "3.2.0"])("OpenAPI %s as JSON with a byte order mark loads", async (openapi) => {
  const document = { ...openApi(ORIGIN, { "/items": { get: operation() } }), openapi };
  expect(routesOf(await build({ "api.yaml": `\ufeff${JSON.stringify(document)}` }))).toEqual(["GET /items"]);
});

test("Swagger 2.0 keeps its base path, lists and form fields", async () => {
  const parameters = [
    { name: "ids", in: "query", type: "array", items: integer, collectionFormat: "pipes" },
    { name: "scan", in: "formData", type: "file", required: true },
  ];
  const paths = { "/scans": { post: { parameters, responses: {} } } };
  const built = await build({ "api.yaml": { swagger: "2.0", host: "api.example.com", basePath: "/v2", paths } });
  expect(built.manifest.services.api.baseUrl).toBe(`${ORIGIN}/v2`);
  expect(operationsOf(built)[0].operation).toMatchObject({
    parameters: [{ name: "ids", style: "pipeDelimited" }],
    body: { kind: "multipart", schema: { properties: { scan: { format: "binary" } }, required: ["scan"] } },
  });
});

test("a folder of files is joined, through a recursive schema outside components", async () => {
  const files = {
    "api/openapi.yaml": stringify(openApi(ORIGIN, { "/trees": { $ref: "paths/trees.yaml" } })),
    "api/paths/trees.yaml": { post: operation({ body: { $ref: "../tree.yaml" } }) },
    "api/tree.yaml": object({ name: string, parent: { $ref: "#" } }),
  };
  const { compilation } = await build(files, { spec: "api" });
  expect(compilation.services.api.schemas.tree.properties).toEqual({ name: string, parent: { $ref: "tree" } });
});

test("what cannot work is skipped with its reason and place, and the rest stays", async () => {
  const stream = { "text/event-stream": {} };
  const paths = {
    "/fine": { get: operation({ reply: { $ref: "#/nowhere" }, "x-sample": { $ref: "missing.yaml" } }) },
    "/dangling": { post: operation({ body: { $ref: "#/nowhere" } }) },
    "/loop": { post: operation({ body: { $ref: "#/components/schemas/A" } }) },
    "/events": { get: { responses: { 200: { content: stream } } } },
    "/either": { get: { responses: { 200: { content: { ...stream, "application/json": {} } } } } },
    "/socket": { get: { responses: { 101: { description: "Upgrade" } } } },
    "/optional": { get: { requestBody: { content: { "application/json": {} } } } },
    "/hooks": { post: operation({ callbacks: { done: { "{$url}": { post: operation() } } } }) },
  };
  const components = { schemas: { A: { $ref: "#/components/schemas/B" }, B: { $ref: "#/components/schemas/A" } } };
  const built = await build({ "api.yaml": openApi(ORIGIN, paths, { components, webhooks: { paid: { post: {} } } }) });
  const [{ skipped, webhooks }] = built.services;
  expect(routesOf(built)).toEqual(["GET /fine", "GET /either", "GET /optional", "POST /hooks"]);
  expect(skipped.map(({ location, reason }) => `${location} ${reason}`)).toEqual([
    expect.stringMatching(/^#\/paths\/~1dangling\/post .*points at nothing/),
    expect.stringMatching(/~1loop.*a loop/),
    expect.stringMatching(/~1events.*only streams/),
    expect.stringMatching(/~1socket.*WebSocket/),
  ]);
  expect(webhooks.map(({ kind, name }) => `${kind} ${name}`)).toEqual(["webhook paid", "callback done"]);
});

test.each([
  ["a path that is written twice", CLEAN.replace("    post:", "  /items:\n    post:")],
  ["a method in upper case", CLEAN.replace("post:", "POST:")],
])("%s loses no operation", async (_, text) => {
  expect(routesOf(await build({ "api.yaml": text }))).toEqual(["GET /items", "POST /items"]);
});

test.each([
  ["a colon that swallows the next lines", CLEAN.replace("品目の一覧", "Internal: all"), "POST /items", /api.yaml:7/],
  ["a method among the paths", CLEAN.replace("    post:", "  post:"), "GET /items", /Indent it/],
])("%s skips its operation alone", async (_, text, left, reason) => {
  const built = await build({ "api.yaml": text });
  expect([routesOf(built), built.services[0].skipped]).toMatchObject([
    [left],
    [{ reason: expect.stringMatching(reason) }],
  ]);
});

test("unquoted codes of a string keep their spelling", async () => {
  const [{ operation: read }] = operationsOf(
    await build({ "api.yaml": CLEAN.replace('"2026-04-01", "200"', "01, 1.10") }),
  );
  expect(read.parameters[0].schema.enum).toEqual(["01", "1.10"]);
});

test("paging is found beside a credential named token, and beside a list of warnings", async () => {
  const rows = { type: "array" };
  const paths = {
    "/a": {
      get: operation({ parameters: [query("token"), query("cursor")], reply: object({ rows, next_cursor: string }) }),
    },
    "/b": {
      get: operation({ parameters: [query("page", integer)], reply: object({ Warnings: rows, Invoices: rows }) }),
    },
  };
  const built = await build({ "api.yaml": openApi(ORIGIN, paths) });
  expect(operationsOf(built).map(({ operation }) => operation.settings.paging.parameter)).toEqual(["cursor", "page"]);
});

const BOMB = `openapi: 3.1.0\na0: &a0 [x, x]\n${Array.from({ length: 40 }, (_, n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}]`).join("\n")}`;

test.each([
  ["a file of another kind", "name: monban", /no OpenAPI document/],
  ["an empty file", "", /no OpenAPI document/],
  ["an HTML page", "<!doctype html><title>Docs</title>", /HTML or XML page/],
  ["a future version", "openapi: 4.0.0", /is of version 4\.0\.0/],
  ["JSON that was cut short", '{"openapi": "3.1.0", "paths": {', /not valid JSON/],
  ["an alias bomb", BOMB, /aliases/],
  ["an alias that holds itself", "openapi: 3.1.0\npaths: &self { again: *self }", /aliases/],
  ["nesting past the limit", `{"openapi":"3.1.0","x":${"[".repeat(20_000)}${"]".repeat(20_000)}}`, /200 levels/],
  ["Shift_JIS", Buffer.from([0x61, 0x3a, 0x20, 0x8d, 0xdd]), /Save it as UTF-8/],
])("%s is refused with its cause", async (_, content, message) => {
  await expect(build({ "api.yaml": content })).rejects.toThrow(message);
});

const CURATED = openApi(ORIGIN, {
  "/items": { get: operation({ operationId: "list", tags: ["Items"] }), post: operation({ "x-mcp": true }) },
  "/items/{id}": { parameters: [parameter("path", "id")], delete: operation({ tags: ["Items"] }) },
  "/admin/keys": { get: operation({ parameters: [query("all")] }), put: operation({ "x-mcp": false }) },
});

test.each([
  [{ include: ["tag:Items"] }, ["GET /items", "DELETE /items/{id}"]],
  [{ include: ["x-mcp", "list"] }, ["GET /items", "POST /items"]],
  [{ exclude: ["/admin/*", "DELETE *"] }, ["GET /items", "POST /items"]],
  [{ include: ["GET *"], exclude: ["list"] }, ["GET /admin/keys"]],
])("%j chooses %j", async (curation, routes) => {
  expect(routesOf(await build({ "api.yaml": CURATED }, curation))).toEqual(routes);
});

test("an overlay updates and removes, and is told of an action that matches nothing", async () => {
  const actions = [
    { target: "$.paths['/items'].get", update: { summary: "All items" } },
    { target: "$.paths['/admin/keys']", remove: true },
    { target: "$.paths['/gone']", remove: true },
  ];
  const files = { "api.yaml": CURATED, "fix.yaml": { overlay: "1.0.0", actions } };
  const built = await build(files, { overlays: ["fix.yaml"], operations: { "POST /items": { effect: "read" } } });
  expect(operationsOf(built).map(({ route }) => [route.summary, route.effect])).toEqual([
    ["All items", "read"],
    ["POST /items", "read"],
    ["DELETE /items/{id}", "write"],
  ]);
  expect(built.warnings).toEqual([expect.stringMatching(/action 3.*matches nothing/)]);
});
