import { once } from "node:events";
import { request } from "node:http";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { integer, list, object, operation, query, string } from "../support/document.ts";
import { openApi } from "../support/project.ts";
import { serve, upstreamServer } from "../support/suite.ts";

const rows = Array.from({ length: 500 }, (_, id) => ({ id }));
const upstream = await upstreamServer(() => ({ body: { rows } }));
const node = { $ref: "#/components/schemas/Node" };
const paths = {
  "/rows": {
    get: operation({ parameters: [query("ids", list(integer)), query("word", { ...string, pattern: "^(a+)+$" })] }),
    post: operation({ body: object({ amount: integer, node }, ["amount"]) }),
  },
};
const branch = (name) => object({ next: node, [name]: integer });
const components = { schemas: { Node: { oneOf: [branch("a"), branch("b"), branch("c")] } } };
const gateway = await serve({
  config: {
    limits: { callsPerMinute: 100_000, resultBytes: 2000 },
    services: { api: { spec: "api.json", writes: "allow" } },
  },
  files: { "api.json": openApi(upstream.origin, paths, { components }) },
});
const client = await gateway.client();

const field = fc.constantFrom("amount", "node", "next", "a", "ids", "word", "accept", "__proto__", "constructor");
const { value } = fc.letrec((tie) => ({
  value: fc.oneof({ maxDepth: 4 }, fc.jsonValue({ maxDepth: 1 }), fc.nat(), fc.dictionary(field, tie("value"))),
}));

test("any arguments to any tool end in a result or a typed error", async () => {
  // test/scripts/sandbox.test.ts does this for scripts.
  const tools = (await client.tools()).filter(({ name }) => name !== "run");
  const call = fc.constantFrom(...tools).chain(({ name, inputSchema }) => {
    const key = fc.constantFrom(...Object.keys(inputSchema.properties).filter((each) => each !== "path"));
    const args = fc.dictionary(key, fc.oneof(value, value.map(JSON.stringify)), { maxKeys: 2 });
    return args.map((given) => [name, { ...(inputSchema.properties.path && { path: "/rows" }), ...given }]);
  });
  const typed = fc.asyncProperty(call, async ([name, args]) => {
    expect((await client.call(name, args)).error?.type).toBeOneOf([
      undefined,
      "schema_validation",
      "unknown_operation",
    ]);
  });
  await fc.assert(typed, { seed: 1, numRuns: 1000 });
});

test("a body goes out only with a whole number as its amount", async () => {
  const body = fc.record({ amount: fc.oneof(value, fc.nat().map(String)), node: value }, { requiredKeys: [] });
  const bodies = await fc.sample(body, { seed: 1, numRuns: 150 });
  for (const body of bodies) await client.call("api_post", { path: "/rows", body });
  const amounts = upstream.requests.map(({ text }) => JSON.parse(text).amount);
  expect(amounts.length).toBeGreaterThan(5);
  expect(amounts.filter((amount) => !Number.isInteger(amount))).toEqual([]);
});

test("a cursor with any character changed is refused unsent", async () => {
  const { next } = await client.call("api_get", { path: "/rows" });
  // The last character holds bits that base64 does not use.
  const edits = fc.tuple(fc.nat(next.cursor.length - 2), fc.string({ unit: "grapheme", maxLength: 2 }));
  const refused = fc.asyncProperty(edits, async ([at, text]) => {
    const cursor = next.cursor.slice(0, at) + text + next.cursor.slice(at + 1);
    fc.pre(cursor.replaceAll(" ", "") !== next.cursor);
    expect((await client.call("api_get", { ...next, cursor })).error.type).toBe("schema_validation");
  });
  await fc.assert(refused, { seed: 1, numRuns: 200 });
  expect(upstream.requests).toHaveLength(1);
});

test("a pattern that backtracks, and a union that branches at every level, end in a typed error", async () => {
  const pattern = await client.call("api_get", { path: "/rows", query: { word: `${"a".repeat(5000)}!` } });
  const deep = Array.from({ length: 40 }).reduce((next) => ({ next }), { other: 1 });
  const union = await client.call("api_post", { path: "/rows", body: { amount: 1, node: deep } });
  expect([pattern.error.type, union.error.type]).toEqual(["schema_validation", "too_large"]);
});

test("a body that never ends is given up on", async () => {
  const headers = { authorization: `Bearer ${client.token}`, "content-length": "100" };
  const slow = request(gateway.url(), { method: "POST", headers }).on("error", () => {});
  slow.write("{");
  expect((await once(slow, "response"))[0].statusCode).toBe(408);
  slow.destroy();
});
