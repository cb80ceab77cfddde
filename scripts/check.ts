// Everything that CI holds beside the tests.
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { PACKAGE_ROOT } from "../src/compile/package-root.ts";
import { keepWranglerOffline } from "./offline.ts";

const tool = (name: string) => join("node_modules", ".bin", name);

const STEPS: Record<string, [string, ...string[]]> = {
  Biome: [tool("biome"), "ci", "--error-on-warnings"],
  "types in Node": [tool("tsc"), "-p", "tsconfig.json"],
  "types in the Worker": [tool("tsc"), "-p", "tsconfig.worker.json"],
  "import direction": [process.execPath, "scripts/checks/imports.ts"],
  "generated reference": [process.execPath, "scripts/write-reference.ts", "--check"],
  "compiled WebAssembly": [process.execPath, "scripts/write-wasm.ts", "--check"],
  "deploy bundle": [process.execPath, "scripts/checks/bundle.ts"],
};

keepWranglerOffline();
for (const [name, [command, ...args]] of Object.entries(STEPS)) {
  const passed = spawnSync(command, args, { cwd: PACKAGE_ROOT, stdio: "inherit" }).status === 0;
  console.log(`${passed ? "ok    " : "FAILED"} ${name}`);
  if (!passed) process.exitCode = 1;
}
