import { readFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { UserError } from "../../src/base/user-error.ts";
import { compile } from "../../src/compile/compile.ts";
import { editorSchema } from "../../src/compile/config/editor-schema.ts";
import { integer, list, object, operation, query } from "../support/document.ts";
import { openApi, ROOT } from "../support/project.ts";
import { project } from "../support/suite.ts";

const document = openApi("https://api.example.com", {
  "/items": {
    get: operation({ operationId: "listItems", parameters: [query("limit")] }),
    post: operation({ body: object({ lines: list(object({ price: integer })) }) }),
  },
});
const folder = project({ "api.json": document });
const SERVICE = "services:\n  shop:\n    spec: api.json\n";

function build(config) {
  folder.write({ "monban.yaml": config });
  return compile(folder.configFile);
}

test("a mistake gets its file, line and key, the nearest key, and no stack trace", async () => {
  folder.write({ "monban.yaml": `${SERVICE}    wirtes: allow\n` });
  expect(await folder.spawnMonban(["build"])).toEqual({
    code: 1,
    stdout: "",
    stderr: `${folder.configFile}:4: services.shop.wirtes: unknown key. Did you mean "writes"?\n`,
  });
});

test.each([
  ["    writes: sometimes", /:4: services.shop.writes: .*"approve"/],
  ["    baseUrl: http://api.example.com", /:4: .*not https/],
  ["    credential: shop", /:4: .*not under `credentials`/],
  ["    operations: { listItem: { effect: write } }", /:4: .*nearest is "listItems"/],
  ["    parameters: { limt: { max: 5 } }", /:4: .*no operation has this parameter/],
  ["    parameters: { body.lines.price: { hidden: true } }", /body.lines.price is inside a list/],
  ["    include:\n    # - listItems", /:4: services.shop.include: it is empty/],
  ["roles: { clerk: { services: [shop], effects: } }", /:4: roles.clerk.effects: it is empty/],
  ["    timeout: 30", /:4: .*duration/],
  ["    paging: { next: 'a[' }", /:4: .*JMESPath/],
  ["credentials: { shop: { type: bearer, token: s3cret } }", /:4: credentials.shop.token/],
  ["roles: { clerk: { services: [shop], arguments: { limt: [1] } } }", /:4: .*no operation or narrow tool has/],
  ["extends: [free]", /:4: .*no preset named "free".*freee/],
  ["\tlimits: {}", /:4: .*Correct the YAML/],
  [
    "narrowTools: { search: { description: d, service: shop, operation: listItems, output: [id] } }",
    /tool name search belongs to both/,
  ],
])("%s is refused", async (line, message) => {
  await expect(build(`${SERVICE}${line}\n`)).rejects.toThrow(message);
});

test("a configuration with a byte order mark and CRLF gives the same result", async () => {
  const clean = await build(SERVICE);
  expect((await build(`\ufeff${SERVICE.replaceAll("\n", "\r\n")}`)).manifest).toEqual(clean.manifest);
});

test("a recipe or .dev.vars that is not UTF-8 is refused", async () => {
  const utf16 = Buffer.from("\ufeffA=1", "utf16le");
  const other = project({ "api.json": document, "a.md": utf16, "monban.yaml": `${SERVICE}recipes: { a: a.md }` });
  await expect(compile(other.configFile)).rejects.toThrow(/a\.md is not UTF-8/);
  other.write({ "monban.yaml": SERVICE, ".dev.vars": utf16 });
  expect((await other.monban(["tools"])).stderr).toContain(".dev.vars is not UTF-8");
});

test("declared servers replace /mcp, and a wider one is warned of", async () => {
  const narrow = "servers:\n  reader: { readOnly: true }\n";
  expect(Object.keys((await build(SERVICE + narrow)).manifest.servers)).toEqual(["reader"]);
  expect((await build(`${SERVICE + narrow}  default: {}\n`)).warnings).toEqual([
    expect.stringContaining("reaches around the narrower /mcp/reader"),
  ]);
});

test("the editors' schema is up to date; npm run schema writes it", () => {
  expect(JSON.parse(readFileSync(join(ROOT, "schemas/monban.schema.json"), "utf8"))).toEqual(editorSchema());
});

test("any value at any key compiles, or is refused with its place", async () => {
  const { properties } = editorSchema();
  const ofService = properties.services.additionalProperties.anyOf[0].properties;
  // These name what to download or contact.
  const keys = (table) => fc.constantFrom(...Object.keys(table).filter((key) => !/spec|overlays|extends/.test(key)));
  const value = fc.oneof(fc.jsonValue({ maxDepth: 3 }), fc.dictionary(keys(ofService), fc.jsonValue({ maxDepth: 1 })));
  const shop = (more) => ({ services: { shop: { spec: "api.json", ...more } } });
  const config = fc.oneof(
    fc.tuple(keys(properties), value).map(([key, item]) => ({ ...shop(), [key]: item })),
    fc.tuple(keys(ofService), value).map(([key, item]) => shop({ [key]: item })),
  );
  const outcome = fc.asyncProperty(config, async (given) => {
    const error = await build(given).catch((thrown) => thrown);
    expect(error instanceof Error ? [error instanceof UserError, error.message] : undefined).toBeOneOf([
      undefined,
      [true, expect.stringMatching(/monban\.yaml:\d+: /)],
    ]);
  });
  await fc.assert(outcome, { seed: 1, numRuns: 400 });
});
