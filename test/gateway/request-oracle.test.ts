import * as fc from "fast-check";
import SwaggerClient from "swagger-client";
import { expect, test } from "vitest";
import { integer, list, object, operation, parameter, string } from "../support/document.ts";
import { openApi } from "../support/project.ts";
import { serve, upstreamServer } from "../support/suite.ts";

// Arguments are generated from each schema, and swagger-client, which shares no code with us, builds the same request.

const SCHEMAS = {
  string,
  integer: { ...integer, minimum: -5, maximum: 10 ** 12 },
  boolean: { type: "boolean" },
  list: list(string),
  object: object({ a: string, b: integer }, ["a", "b"]),
};
const ALL = Object.keys(SCHEMAS);
const STYLES = [
  ...["simple", "matrix"].map((style) => ["path", style, [false, true], ALL]),
  // Unexploded, the judge joins a label's members with dots, where RFC 6570 and OpenAPI 3.1.1 have commas.
  ["path", "label", [true], ALL],
  ["query", "form", [false, true], ALL],
  ...["spaceDelimited", "pipeDelimited"].map((style) => ["query", style, [false], ["list"]]),
  ["query", "deepObject", [true], ["object"]],
  ["header", "simple", [false, true], ALL],
  ["cookie", "form", [false], ["integer", "boolean"]],
];
const BODY = object(
  { name: { ...string, maxLength: 8 }, count: SCHEMAS.integer, state: { enum: ["on", "off"] }, tags: list(string) },
  ["name"],
);
const NESTED = object({ lines: list(BODY), head: BODY }, ["lines"]);

const cases = [
  ...STYLES.flatMap(([place, style, explodes, kinds]) =>
    explodes.flatMap((explode) =>
      kinds.map((kind) => ({ parameters: [parameter(place, "value", SCHEMAS[kind], { style, explode })] })),
    ),
  ),
  { body: NESTED },
  { body: list(NESTED) },
  { body: object({ name: string, count: integer }, ["name"]), bodyType: "application/x-www-form-urlencoded" },
].map((each, at) => ({ ...each, operationId: `case${at}` }));

function valid(schema, letters) {
  if (schema.enum) return fc.constantFrom(...schema.enum);
  if (schema.type === "string")
    return fc.string({ unit: fc.constantFrom(...letters), minLength: 1, maxLength: schema.maxLength ?? 6 });
  if (schema.type === "integer") return fc.integer({ min: schema.minimum ?? 0, max: schema.maximum ?? 999 });
  if (schema.type === "boolean") return fc.boolean();
  if (schema.type === "array") return fc.array(valid(schema.items, letters), { minLength: 1, maxLength: 3 });
  const fields = Object.entries(schema.properties).map(([name, field]) => [name, valid(field, letters)]);
  return fc.record(Object.fromEntries(fields), { requiredKeys: schema.required, noNullPrototype: true });
}

const upstream = await upstreamServer();
const paths = Object.fromEntries(
  cases.map((each) => [
    `/${each.operationId}${each.parameters?.[0].in === "path" ? "/{value}" : ""}`,
    { post: operation(each) },
  ]),
);
const spec = openApi(upstream.origin, paths);
const gateway = await serve({
  config: {
    limits: { callsPerMinute: 100_000 },
    services: { api: { spec: "api.json", writes: "allow" } },
    servers: { default: { tools: "operations" } },
  },
  files: { "api.json": spec },
});
const client = await gateway.client();

/** Split before it is decoded, so that a separator inside a value still differs from one between values. */
const pieces = (text) => text.split(/([/?&=,;])/).map(decodeURIComponent);

test.each(cases.map((each) => [JSON.stringify(each.parameters?.[0] ?? each.bodyType ?? each.body.type), each]))(
  "%s",
  async (_, { operationId, parameters, body, bodyType }) => {
    // After a label's dot, a slash would make a dot segment, which the gate refuses.
    const slash = parameters?.[0].style === "label" ? "" : "/";
    const letters = parameters?.[0].in === "header" ? "aZ0-_:/" : `aZ0-_&=?#+請 😀${slash}`;
    const property = fc.asyncProperty(valid(body ?? parameters[0].schema, letters), async (value) => {
      const { text, isError } = await client.call(operationId, body ? { body: value } : { value });
      expect(isError, text).toBe(false);
      const sent = upstream.requests.at(-1);
      const wanted = SwaggerClient.buildRequest({
        spec,
        operationId,
        ...(body ? { requestBody: value } : { parameters: { value } }),
      });

      expect(pieces(sent.rawUrl)).toEqual(pieces(wanted.url.slice(upstream.origin.length)));
      expect([sent.headers.value, sent.headers.cookie]).toEqual([wanted.headers.value, wanted.headers.Cookie]);
      if (bodyType) expect(pieces(sent.text)).toEqual(pieces(wanted.body));
      else if (body)
        expect(JSON.parse(sent.text)).toEqual(typeof wanted.body === "string" ? JSON.parse(wanted.body) : wanted.body);
    });
    await fc.assert(property, { seed: 3, numRuns: 10 });
  },
);
