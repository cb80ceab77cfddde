// A monban.lock that a release wrote must build in every later one. Never change a file in test/fixtures/locks/.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { compile } from "../../src/compile/compile.ts";
import { writeLock } from "../../src/compile/lock-file.ts";
import { ROOT } from "../support/project.ts";
import { project, upstreamServer } from "../support/suite.ts";

// Both locks hold the hash of exactly this text.
const DOCUMENT =
  '{"openapi":"3.1.0","info":{"title":"Shop","version":"1"},"servers":[{"url":"https://shop.example.com"}],"paths":{"/items":{"get":{}}}}';

const host = await upstreamServer(() => ({ body: DOCUMENT }));
const crm = await upstreamServer();
const origins = { "https://shop.example.com": host.origin, "https://crm.example.com": crm.origin };
const shop = { spec: "https://shop.example.com/openapi.json" };
const CONFIGS = {
  1: { origins, services: { shop } },
  2: {
    origins,
    credentials: { crm: { type: "oauth2", discover: true } },
    services: { shop, crm: { mcp: "https://crm.example.com/mcp", credential: "crm" } },
  },
};

const storedLock = (version) => readFileSync(join(ROOT, `test/fixtures/locks/version-${version}.lock`), "utf8");
const freshClone = (version) => project({ "monban.yaml": CONFIGS[version], "monban.lock": storedLock(version) });

test.each([1, 2])("a lock of version %i builds, loses no pin, and refuses a changed document", async (version) => {
  const { folder, configFile } = freshClone(version);
  const { compilation, lock } = await compile(configFile);
  expect(compilation.services.shop.operations.map(({ route }) => route.path)).toEqual(["/items"]);
  writeLock(folder, lock);
  expect(JSON.parse(readFileSync(join(folder, "monban.lock"), "utf8"))).toEqual(JSON.parse(storedLock(version)));

  host.answer = () => ({ body: DOCUMENT.replace("/items", "/other") });
  await expect(compile(freshClone(version).configFile)).rejects.toThrow("has changed since monban.lock pinned it");
});

test("version 2 gives an MCP server's tools and OAuth addresses without asking the server", async () => {
  const { compilation, manifest } = await compile(freshClone(2).configFile);
  expect(compilation.services.crm.operations.map(({ route }) => `${route.effect} ${route.path}`).sort()).toEqual([
    "read /tools/find_contact",
    "write /tools/add_note",
  ]);
  expect(manifest.config.credentials.crm).toMatchObject({
    authorizeUrl: "https://crm.example.com/authorize",
    tokenUrl: "https://crm.example.com/token",
    revokeUrl: "https://crm.example.com/revoke",
    scopes: ["contacts"],
    clientAuth: "body",
    discovered: { registerUrl: "https://crm.example.com/register", sendsIssuer: true },
  });
  expect([host.requests.length, crm.requests]).toEqual([1, []]);
});
