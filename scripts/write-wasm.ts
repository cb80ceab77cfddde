// Compiles json.wat into json.wasm. With --check, it writes nothing, and fails while that file is out of date.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import loadWabt from "wabt";
import { PACKAGE_ROOT } from "../src/compile/package-root.ts";

const source = join(PACKAGE_ROOT, "src/base/simd/json.wat");
const target = source.replace(/wat$/, "wasm");

const parsed = (await loadWabt()).parseWat(source, readFileSync(source, "utf8"));
parsed.validate();
const { buffer } = parsed.toBinary({});

if (process.argv.includes("--check"))
  assert.ok(readFileSync(target).equals(buffer), `${target} is out of date. Run "npm run wasm".`);
else writeFileSync(target, buffer);
