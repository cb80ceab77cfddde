import { readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { integer, list, object, operation, query, string } from "../support/document.ts";
import { openApi } from "../support/project.ts";
import { project, upstreamServer } from "../support/suite.ts";

const [host, other] = [await upstreamServer(), await upstreamServer()];
const publish = (paths) => {
  host.answer = () => ({ body: openApi("https://api.example.com", paths) });
};
const downloading = (more = {}) =>
  project({ "monban.yaml": { services: { shop: { spec: `${host.origin}/api.json`, ...more } } } });
const FIRST = { "/items": { get: operation({ parameters: [query("tag")] }), delete: operation() } };
const SECOND = { "/items": { get: operation({ parameters: [query("tag", string, { required: true })] }), post: {} } };

test("a vendor's edit reaches the catalog only through update, which marks what breaks", async () => {
  const shop = downloading();
  publish(FIRST);
  await shop.monban(["build"]);
  const lock = () => readFileSync(join(shop.folder, "monban.lock"), "utf8");
  const pinned = lock();

  publish(SECOND);
  expect([(await shop.monban(["build"])).code, host.requests.length]).toEqual([0, 1]);
  const { code, stdout } = await shop.monban(["update", "--check"]);
  expect([code, lock()]).toEqual([3, pinned]);
  expect(stdout).toBe(
    [
      "~ shop: GET /items  [breaking]",
      "    query.tag is now required  [breaking]",
      "- shop: DELETE /items  [breaking]",
      "+ shop: POST /items",
      "1 added, 1 removed, 1 changed; 2 can break an agent.\n",
    ].join("\n"),
  );

  rmSync(join(shop.folder, ".monban"), { recursive: true });
  expect((await shop.monban(["build"])).stderr).toContain("has changed since monban.lock pinned it");
  const inFreshClone = await shop.monban(["update", "--check", "--json"]);
  expect([inFreshClone.code, lock()]).toEqual([3, pinned]);
  expect(JSON.parse(inFreshClone.stdout)).toMatchObject({
    compared: false,
    changes: [{ service: "shop", breaking: true }],
  });
  expect([(await shop.monban(["update"])).code, (await shop.monban(["build"])).code]).toEqual([0, 0]);
  expect(lock()).not.toBe(pinned);
});

test("a fresh clone names the document that changed, and leaves the other services unmarked", async () => {
  const specs = { shop: { spec: `${host.origin}/api.json` }, crm: { spec: `${other.origin}/api.json` } };
  const shop = project({ "monban.yaml": { services: specs } });
  publish(FIRST);
  other.answer = () => ({ body: openApi("https://crm.example.com", FIRST) });
  await shop.monban(["build"]);
  rmSync(join(shop.folder, ".monban"), { recursive: true });
  publish(SECOND);
  const { code, stdout, stderr } = await shop.monban(["update", "--check"]);
  expect([code, stdout.split("\n").slice(0, 2)]).toEqual([
    3,
    [`${specs.shop.spec} differs from its pin.`, "~ shop: *  [breaking]"],
  ]);
  expect([stdout.includes("crm"), stderr.includes("monban update")]).toEqual([false, false]);
});

test("an HTML page at the URL leaves the last good catalog and its pin", async () => {
  const shop = downloading();
  publish(FIRST);
  await shop.monban(["build"]);
  const built = () => [
    readdirSync(join(shop.folder, ".monban/catalog")),
    readFileSync(join(shop.folder, "monban.lock")),
  ];
  const before = built();
  host.answer = () => ({ body: "<html>Sign in</html>" });
  expect(await shop.monban(["update"])).toMatchObject({ code: 1, stderr: expect.stringContaining("HTML") });
  expect(built()).toEqual(before);
});

test("a private document's header goes only to its own origin, and so do its references", async () => {
  const shop = downloading({ specHeaders: { Authorization: { env: "DOCS_TOKEN" } } });
  const paths = { ...FIRST, "/far": { post: operation({ body: { $ref: `${other.origin}/body.json` } }) } };
  host.answer = () => ({ status: 302, headers: { location: `${other.origin}/api.json` } });
  other.answer = () => ({ body: openApi("https://api.example.com", paths) });
  expect((await shop.monban(["build"])).stderr).toContain("DOCS_TOKEN is not set");

  const { stdout } = await shop.monban(["build", "--json"], { DOCS_TOKEN: "Bearer docs" });
  expect(JSON.parse(stdout).services).toMatchObject([{ operations: 2, skipped: [{ method: "POST", path: "/far" }] }]);
  expect([...host.requests, ...other.requests].map(({ headers }) => headers.authorization)).toEqual([
    "Bearer docs",
    undefined,
  ]);
});

test("lint reports the worst first, each with its fix, and only what matters to this project", async () => {
  const reply = list(object({ id: integer }));
  const paths = {
    "/a": { get: operation({ operationId: "a", summary: "Same", parameters: [query("cursor")], reply }) },
    "/whole": { get: operation({ summary: "Needs no paging", reply }) },
    "/b": { post: operation({ operationId: "b", summary: "Same", body: { type: "object" } }), put: operation() },
  };
  const shop = project({
    "monban.yaml": { services: { shop: { spec: "api.json" } } },
    "api.json": openApi("https://api.example.com", paths),
  });
  const { findings } = JSON.parse((await shop.monban(["lint", "--json"])).stdout);
  expect(findings.map(({ rule, operations }) => `${rule} ${operations}`)).toEqual([
    "unknown-paging GET /a",
    "untyped-body POST /b",
    "duplicate-summary GET /a,POST /b",
    "no-summary PUT /b",
  ]);

  const ignore = ["untyped-body", "no-summary", "duplicate-summary"];
  const servers = { default: { tools: "operations" } };
  shop.write({ "monban.yaml": { services: { shop: { spec: "api.json" } }, servers, lint: { ignore } } });
  const { code, stdout } = await shop.monban(["lint", "--strict"]);
  expect([code, stdout.match(/Fix: /g).length]).toEqual([3, 2]);
  expect(stdout).toMatch(/^high: .*\[unknown-paging\][\s\S]*^low: .*\(2\) \[no-operation-id\]/m);
});

test("a build that fails because a document was misread names the broken line", async () => {
  const paths = "paths:\n  /items:\n    get: { operationId: listItems }\n";
  const shop = project({
    "monban.yaml": { services: { shop: { spec: "api.yaml", baseUrl: host.origin, operations: { listItems: {} } } } },
    "api.yaml": `openapi: 3.1.0\ninfo:\n\ttitle: Shop\n  version: "1"\n${paths}`,
  });
  expect((await shop.monban(["build"])).stderr).toMatch(/api\.yaml:3: Tabs are not[\s\S]*"listItems" matches no/);
  shop.write({ "api.yaml": `\`\`\`yaml\nopenapi: 3.1.0\n${paths}\`\`\`\n` });
  expect((await shop.monban(["build"])).stderr).toMatch(/no OpenAPI document.*api\.yaml:1: /);
});
