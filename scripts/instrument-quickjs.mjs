// Writes src/scripts/sandbox/quickjs.wasm: the pinned QuickJS build, with a fuel counter in every function and loop.
// QuickJS's own interrupt handler never runs inside built-in loops, and a Worker's clock stands still while it computes.
//
// Run this after changing the version of QuickJS. binaryen is 104 MB, so it is not a dependency:
//   npm install --no-save binaryen@132.0.0 && node scripts/instrument-quickjs.mjs
import { createHash } from "node:crypto";
import { copyFileSync, readFileSync, writeFileSync } from "node:fs";
import binaryen from "binaryen";

const PACKAGE = "@jitl/quickjs-wasmfile-release-sync";
const packageFolder = new URL(".", import.meta.resolve(`${PACKAGE}/package.json`));
const outputFolder = new URL("../src/scripts/sandbox/", import.meta.url);
const sha256 = (bytes) => createHash("sha256").update(bytes).digest("hex");

const original = readFileSync(new URL(import.meta.resolve(`${PACKAGE}/wasm`)));
const wasm = binaryen.readBinary(original);
const { MutableGlobals, BulkMemory, BulkMemoryOpt, SignExt, NontrappingFPToInt } = binaryen.Features;
const features = MutableGlobals | BulkMemory | BulkMemoryOpt | SignExt | NontrappingFPToInt;
wasm.setFeatures(features);

// The first pass calls an import at the start of each function and loop. The second turns each `memory.copy` and
// `memory.fill` into a call. All three callees are replaced below.
wasm.runPasses(["log-execution", "llvm-memory-copy-fill-lowering"]);
wasm.setFeatures(features);

const { i32 } = wasm;
const fuel = () => wasm.global.get("fuel", binaryen.i32);
const argument = (index) => wasm.local.get(index, binaryen.i32);
// The module's start function runs before the host can set the fuel.
wasm.addGlobal("fuel", binaryen.i32, true, i32.const(1_000_000));
wasm.addGlobalExport("fuel", "fuel");

/** Instructions that use up `amount()` of fuel, and trap if there is not that much. */
const spend = (amount) => [
  wasm.if(i32.lt_u(fuel(), amount()), wasm.block(null, [wasm.global.set("fuel", i32.const(0)), wasm.unreachable()])),
  wasm.global.set("fuel", i32.sub(fuel(), amount())),
];

function replaceFunction(name, parameterCount, body) {
  const parameters = binaryen.createType(Array(parameterCount).fill(binaryen.i32));
  wasm.removeFunction(name);
  wasm.addFunction(name, parameters, binaryen.none, [], wasm.block(null, body));
}

const oneUnit = () => i32.const(1);
replaceFunction("log_execution", 1, spend(oneUnit));

// One such instruction can move megabytes, so it costs a unit for every 16 bytes.
const unitsForLength = () => i32.shr_u(argument(2), i32.const(4));
for (const operation of ["copy", "fill"]) {
  const instruction = wasm.memory[operation](argument(0), argument(1), argument(2));
  replaceFunction(`__memory_${operation}`, 3, [...spend(unitsForLength), instruction]);
}

binaryen.setAlwaysInlineMaxSize(14);
wasm.runPasses([
  "inlining",
  "simplify-locals",
  "vacuum",
  "coalesce-locals",
  "reorder-locals",
  "merge-blocks",
  "vacuum",
]);
if (!wasm.validate()) throw new Error("The instrumented module is not valid.");

const instrumented = wasm.emitBinary();
const { version } = JSON.parse(readFileSync(new URL("package.json", packageFolder), "utf8"));
const origin = { package: PACKAGE, version, originalSha256: sha256(original), sha256: sha256(instrumented) };
writeFileSync(new URL("quickjs.wasm", outputFolder), instrumented);
writeFileSync(new URL("quickjs.json", outputFolder), `${JSON.stringify(origin, null, 2)}\n`);
copyFileSync(new URL("LICENSE", packageFolder), new URL("quickjs.LICENSE", outputFolder));
console.log(`Wrote quickjs.wasm, ${instrumented.length} bytes.`);
