import { spawn } from "node:child_process";
import { once } from "node:events";
import { globSync, readFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { operation } from "../support/document.ts";
import { openApi, ROOT } from "../support/project.ts";
import { serve, upstreamServer } from "../support/suite.ts";

const upstream = await upstreamServer();
const gateway = await serve({
  config: { services: { api: { spec: "api.json" } } },
  files: { "api.json": openApi(upstream.origin, { "/items": { get: operation() } }) },
});
const authorization = `Bearer ${await gateway.token()}`;

// The suite cannot sign in.
const proxy = await upstreamServer(({ method, headers, bytes }, response) => {
  request(gateway.url(), { method, headers: { ...headers, authorization } }, (reply) => {
    response.writeHead(reply.statusCode, reply.headers).flushHeaders();
    reply.on("error", () => response.destroy()).pipe(response);
  })
    .on("error", () => response.destroy())
    .end(bytes);
});

const RUNS = [
  ...["2025-11-25", "2026-07-28"].map((version) => ["--suite", "all", "--spec-version", version]),
  ...["directory", "enumeration", "manifest"].map((name) => ["--scenario", `sep-2640-skills-${name}`]),
];

test("the official suite fails only where a reason is given, on both protocol versions", async () => {
  const failed = new Set();
  for (const args of RUNS) {
    const folder = join(gateway.project.folder, args.at(-1));
    const command = ["server", "--url", `${proxy.origin}/mcp`, "--output-dir", folder, ...args];
    await once(spawn(join(ROOT, "node_modules/.bin/conformance"), command, { stdio: "ignore" }), "close");
    const checks = globSync(`${folder}/*/checks.json`).flatMap((file) => JSON.parse(readFileSync(file, "utf8")));
    expect(checks.filter(({ status }) => status === "SUCCESS").length).toBeGreaterThan(5);
    for (const { id, status } of checks) if (status === "FAILURE") failed.add(id);
  }
  const expected = parse(readFileSync(new URL("expected-failures.yaml", import.meta.url), "utf8"));
  expect([...failed].sort()).toEqual(Object.values(expected).flat().sort());
});
