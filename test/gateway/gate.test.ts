import * as fc from "fast-check";
import { expect, test } from "vitest";
import { integer, list, object, operation, parameter, query, string } from "../support/document.ts";
import { openApi } from "../support/project.ts";
import { serve, upstreamServer } from "../support/suite.ts";

const upstream = await upstreamServer();
const elsewhere = await upstreamServer();
const named = (operationId, more) => operation({ operationId, ...more });
const paths = {
  "/files/{name}": { get: named("getFile"), delete: named("deleteFile") },
  "/files/search": { get: named("searchFiles", { parameters: [query("q", string, { required: true })] }) },
  "/files/secrets": { get: named("getSecrets") },
  "/exports/{name}.{ext}": { get: named("getExport", { parameters: [parameter("path", "ext", { enum: ["csv"] })] }) },
  "/jobs/{id}:cancel": { post: named("cancelJob", { parameters: [parameter("path", "id", integer)] }) },
  "/lookups": { post: named("lookUp", { body: object({ ids: list(integer) }) }) },
  "/reset": { get: named("reset") },
  "/own-server": { get: named("ownServer", { servers: [{ url: `${elsewhere.origin}/v2` }] }) },
};
const operations = { lookUp: { effect: "read" }, reset: { effect: "write" }, deleteFile: { writes: "deny" } };
const gateway = await serve({
  config: {
    limits: { callsPerMinute: 100_000 },
    services: { files: { spec: "api.json", writes: "allow", exclude: ["getSecrets"], operations } },
  },
  files: { "api.json": openApi(`${upstream.origin}/v1`, paths) },
});
const client = await gateway.client();

test.each([
  "/files/a?admin=1",
  "/files/a#b",
  `${elsewhere.origin}/v1/files/a`,
  `//${new URL(elsewhere.origin).host}/files/a`,
  "/files/..",
  "/files/%2e%2E",
  "/files/a%2F..%2Fb",
  "/files/%252e%252e",
  "/files/a\\b",
  "/files/a%5Cb",
  "/files/{name}",
  "/exports/...csv",
  "/exports/a.exe",
  "/files/search",
  `/files/${"a".repeat(4000)}`,
])("the path %.60s is refused", async (path) => {
  expect((await client.call("api_get", { path })).error.type).toBe("schema_validation");
  expect([...upstream.requests, ...elsewhere.requests]).toEqual([]);
});

test.each(["/files/secrets", "/files/%73ecrets"])("no template reaches the excluded %s", async (path) => {
  expect([(await client.call("api_get", { path })).error.type, upstream.requests]).toEqual(["unknown_operation", []]);
});

test.each([
  ["api_get", "/files/a%2Fb%3Fc", "/v1/files/a%2Fb%3Fc"],
  ["api_get", "/files/請求 書", "/v1/files/%E8%AB%8B%E6%B1%82%20%E6%9B%B8"],
  ["api_get", "/exports/a.b.csv", "/v1/exports/a.b.csv"],
  ["api_post", "/jobs/9007199254740993:cancel", "/v1/jobs/9007199254740993:cancel"],
])("%s %s goes out as %s", async (tool, path, rawUrl) => {
  await client.call(tool, { path });
  expect(upstream.requests).toMatchObject([{ rawUrl, headers: { "user-agent": expect.stringMatching(/^monban\//) } }]);
});

test("whatever the path, only a declared one goes out", async () => {
  const piece = fc.constantFrom(
    "/",
    "/",
    "files",
    "secrets",
    "a",
    ".",
    "..",
    "%2e",
    "%2f",
    "%5c",
    "%25",
    "%",
    "\\",
    "?",
    "#",
    ";",
    "@",
    ":",
    "\t",
    "\n",
    " ",
    "é",
    "．",
  );
  let sent = 0;
  const property = fc.asyncProperty(
    fc.constantFrom("", "/files/"),
    fc.array(piece, { maxLength: 6 }),
    async (start, pieces) => {
      upstream.requests.length = 0;
      const { error } = await client.call("api_get", { path: start + pieces.join("") });
      expect([undefined, "schema_validation", "unknown_operation"]).toContain(error?.type);
      expect(upstream.requests).toHaveLength(error ? 0 : 1);
      for (const { rawUrl, url } of upstream.requests) {
        sent++;
        expect(rawUrl).toBe(url.pathname);
        expect(rawUrl).toMatch(/^\/v1\/files\/(?!secrets$)[^/]+$/);
        expect(decodeURIComponent(rawUrl)).not.toMatch(/\\|\/\.\.?(\/|$)/);
      }
    },
  );
  await fc.assert(property, { seed: 2, numRuns: 300 });
  expect(sent).toBeGreaterThan(10);
});

test("an unknown path gets the nearest real ones", async () => {
  const { error } = await client.call("api_get", { path: "/file/report" });
  expect([error.type, error.suggestions[0]]).toEqual(["unknown_operation", "GET /files/{name}"]);
});

test("a redirect is not followed", async () => {
  upstream.answer = () => ({ status: 302, headers: { location: `${elsewhere.origin}/files/a` } });
  expect((await client.call("api_get", { path: "/files/a" })).error).toMatchObject({
    type: "upstream_rejected",
    status: 302,
  });
  expect(elsewhere.requests).toEqual([]);
});

test("an operation's own server is used", async () => {
  await client.call("api_get", { path: "/own-server" });
  expect(elsewhere.requests).toMatchObject([{ rawUrl: "/v2/own-server" }]);
});

test("scopes follow an operation's effect, not its method, and a denied write is never sent", async () => {
  const reader = await gateway.client({ scopes: ["mcp:read"] });
  expect((await reader.call("api_get", { path: "/reset" })).error.type).toBe("forbidden");
  expect((await client.call("api_delete", { path: "/files/a" })).error.type).toBe("forbidden");
  expect(upstream.requests).toEqual([]);
  expect((await reader.call("api_post", { path: "/lookups", body: { ids: [1] } })).outcome).toBe("ok");
});
