// wrangler accepts this checkout's Worker with all its bindings, at under 1 MB gzipped.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { DURABLE_OBJECTS, KV_NAMESPACES, SHIPPED_CATALOG } from "../../src/cli/platform.ts";

const report = execFileSync("node_modules/.bin/wrangler", ["deploy", "--dry-run"], { encoding: "utf8" });
console.log(report);
for (const binding of [...KV_NAMESPACES, ...Object.keys(DURABLE_OBJECTS), SHIPPED_CATALOG]) {
  assert.ok(report.includes(`env.${binding}`), `The deploy has no binding ${binding}.`);
}
assert.match(report, /quickjs\.wasm.*compiled-wasm/, "The deploy lacks QuickJS as a compiled module.");
assert.match(report, /json\.wasm.*compiled-wasm/, "The deploy lacks json.wasm as a compiled module.");
const gzippedBytes = Number(/gzip: ([\d.]+) KiB/.exec(report)?.[1]) * 1024;
assert.ok(gzippedBytes < 1_000_000, `The bundle is ${gzippedBytes} bytes gzipped.`);
