// Holds the import direction of docs/architecture.md.
import { globSync, readFileSync } from "node:fs";
import { dirname, join, sep } from "node:path";

const SHARED = ["catalog", "config", "base"];
const PIPELINE = ["call", "auth", "state", ...SHARED];

const MAY_IMPORT: Record<string, string[]> = {
  "worker.ts": ["mcp", "web", ...PIPELINE],
  mcp: PIPELINE,
  web: PIPELINE,
  call: ["auth", "state", ...SHARED],
  auth: ["state", ...SHARED],
  state: SHARED,
  catalog: ["config", "base"],
  config: ["base"],
  base: [],
  cli: ["compile", "client", ...SHARED],
  compile: SHARED,
  client: ["base"],
};

const layerOf = (file: string) => file.split(sep)[1] ?? "";

for (const file of globSync("src/**/*.ts")) {
  const layer = layerOf(file);
  const allowed = MAY_IMPORT[layer] ? [layer, ...MAY_IMPORT[layer]] : [];
  for (const [, specifier = ""] of readFileSync(file, "utf8").matchAll(/(?:from |import\(?\s*)"(\.\.?\/[^"]+\.ts)"/g)) {
    const target = join(dirname(file), specifier);
    // The Worker's entry is written as text inside compile/.
    if (specifier.startsWith("./src/") || allowed.includes(layerOf(target))) continue;
    console.error(`${file} imports ${target}, but ${layer} may import only: ${allowed.join(", ")}`);
    process.exitCode = 1;
  }
}
