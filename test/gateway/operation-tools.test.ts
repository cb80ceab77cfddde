import { expect, test } from "vitest";
import { compile } from "../../src/compile/compile.ts";
import { integer, list, object, operation, parameter, query, string } from "../support/document.ts";
import { openApi } from "../support/project.ts";
import { project, serve, upstreamServer } from "../support/suite.ts";

const upstream = await upstreamServer();
const many = (count, make) => Object.fromEntries(Array.from({ length: count }, (_, at) => make(at)));
const large = object(many(40, (a) => [`part${a}`, object(many(12, (b) => [`field${b}`, integer]))]));
const paths = {
  "/items/{id}": {
    parameters: [parameter("path", "id")],
    get: operation({
      operationId: "getHTTPItem",
      summary: "Get an item",
      parameters: [
        query("StartTime<"),
        query("filter[name]"),
        query("select"),
        query("id"),
        query("tags", { type: "array" }),
      ],
      reply: object({ id: integer }, ["id"]),
    }),
    put: operation({ body: { oneOf: [object({ a: string }), list(string)] } }),
    patch: operation({ operationId: "search" }),
    delete: operation({ operationId: `remove${"Something".repeat(10)}` }),
  },
  "/forms": { post: operation({ operationId: "fill", body: large }) },
};
const config = {
  services: { api: { spec: "api.json", writes: "allow" } },
  servers: { default: { tools: "operations" }, typed: { tools: "operations", outputSchema: true } },
};
const gateway = await serve({ config, files: { "api.json": openApi(upstream.origin, paths) } });
const client = await gateway.client();
const tools = await client.tools();

function expectTyped(schema) {
  expect(schema.type).toBeDefined();
  if ([schema.type].flat().includes("array")) expectTyped(schema.items);
  for (const property of Object.values(schema.properties ?? {})) expectTyped(property);
}

test("every tool is within what all clients accept", () => {
  expect(tools.length).toBeGreaterThan(5);
  for (const { name, description, inputSchema, annotations } of tools) {
    expect(name).toMatch(/^\w{1,48}$/);
    expect([Buffer.byteLength(description) < 2048, JSON.stringify(inputSchema).length < 4000]).toEqual([true, true]);
    expect(Object.keys(inputSchema).join()).not.toMatch(/Of|not|\$/);
    for (const key of Object.keys(inputSchema.properties)) expect(key).toMatch(/^[\w.-]{1,64}$/);
    expect(Object.values(annotations).map((hint) => typeof hint)).toEqual(Array(4).fill("boolean"));
    expectTyped(inputSchema);
  }
});

test("names come from the id or else the route, and stay when other operations are added", async () => {
  const names = tools.map(({ name }) => name).slice(1);
  expect(names).toEqual([
    "get_http_item",
    "put_items_by_id",
    expect.stringMatching(/^search_[\da-f]{6}$/),
    expect.stringMatching(/^remove_something_.*_[\da-f]{6}$/),
    "fill",
  ]);
  const more = many(90, (at) => [`/a${at}`, { get: operation({ operationId: `remove${"Something".repeat(10)}` }) }]);
  const files = { "monban.yaml": config, "api.json": openApi(upstream.origin, { ...more, ...paths }) };
  const { compilation, warnings } = await compile(project(files).configFile);
  expect(compilation.services.api.operations.slice(90).map(({ route }) => route.tool)).toEqual(names);
  expect(warnings).toContainEqual(expect.stringContaining("has 95 tools"));
});

test("a new operation cannot take over an old one's name", async () => {
  const more = { "/first": { post: operation({ operationId: "Fill" }) } };
  const files = { "monban.yaml": config, "api.json": openApi(upstream.origin, { ...more, ...paths }) };
  const { operations } = (await compile(project(files).configFile)).compilation.services.api;
  const names = operations.map(({ route }) => route.tool).filter((name) => name.startsWith("fill"));
  expect(names).toEqual(Array(2).fill(expect.stringMatching(/^fill_[\da-f]{6}$/)));
});

test("names that clients refuse, or that are ours, are restored on the wire", async () => {
  const args = { id: "a/b", StartTime_lt: "1", filter_name: "2", query_select: "3", query_id: "4", select: "ok" };
  expect((await client.call("get_http_item", args)).data).toBe(true);
  const [{ url }] = upstream.requests;
  expect([url.pathname, Object.fromEntries(url.searchParams)]).toEqual([
    "/items/a%2Fb",
    { "StartTime<": "1", "filter[name]": "2", select: "3", id: "4" },
  ]);
});

test("a folded schema is opened by describe, and still validated whole", async () => {
  expect(tools.at(-1).description).toContain("describe");
  const { data } = await client.call("describe", { method: "POST", path: "/forms", part: "body.part39" });
  expect(data.value.field11).toBe("integer");
  const { error } = await client.call("fill", { body: { part39: { field11: "many" } } });
  expect([error.issues[0].path, upstream.requests]).toEqual(["body.part39.field11", []]);
});

test("with an output schema, an upstream that breaks its own still answers", async () => {
  const typed = await gateway.client({ server: "typed" });
  expect((await typed.tools())[1].outputSchema.properties.data.properties).toHaveProperty("id");
  upstream.answer = () => ({ body: ["no", "object"] });
  const { raw, text } = await typed.call("get_http_item", { id: "1" });
  expect([raw.structuredContent, raw.structuredContent.data]).toEqual([JSON.parse(text), ["no", "object"]]);
});
