import { createHash } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { basename, join } from "node:path";
import type { Manifest } from "../catalog/manifest.ts";
import { cachedBundle } from "./bundle-cache.ts";
import type { Compiled } from "./compile.ts";
import { EAGER_FUNCTIONS_FILE, withEagerFunctions } from "./eager-functions.ts";
import { writeLock } from "./lock-file.ts";
import { PACKAGE_ROOT } from "./package-root.ts";
import { replaceFile } from "./replace-file.ts";

export interface Output {
  /** The deploy bundle. */
  worker: string;
  /** The WebAssembly that it imports. wrangler uploads each such file as a compiled module, with no rule for it. */
  wasm: string[];
  /** The shipped copy of the catalog. */
  catalog: string;
}

const WASM_FILES = ["src/scripts/sandbox/quickjs.wasm", "src/base/simd/json.wasm"];

/** The same for every project, so that its bundle can be cached. `bundleWorker` declares MONBAN_MANIFEST. */
const ENTRY = `import { parseJson } from "./src/base/json.ts";
import { createScriptRunner, createWorker } from "./src/worker.ts";
export { Directory, UpstreamState, UserState } from "./src/worker.ts";
const manifest = parseJson(MONBAN_MANIFEST);
export const ScriptRunner = createScriptRunner(manifest);
export default createWorker(manifest);`;

async function bundleWorker(manifest: Manifest): Promise<string> {
  const code = await cachedBundle(
    PACKAGE_ROOT,
    ENTRY,
    {
      format: "esm",
      target: "es2024",
      conditions: ["workerd", "worker", "browser"],
      external: ["cloudflare:*", "node:*", "*.wasm"],
      minifySyntax: true,
      logLevel: "silent",
    },
    { file: EAGER_FUNCTIONS_FILE, apply: withEagerFunctions },
  );
  // The manifest goes in as a string, so that no key or number in it is read as JavaScript. The string is escaped to
  // ASCII because one wider character makes V8 hold the whole script at two bytes a character.
  const literal = JSON.stringify(JSON.stringify(manifest)).replace(
    /[\u0080-\uffff]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
  return `const MONBAN_MANIFEST = ${literal};\n${code}`;
}

/** wrangler watches a fixed list of paths, so one folder there holds a link to each file that the build read. */
function linkSources(folder: string, sources: string[]): void {
  const wanted = new Map(sources.map((file) => [createHash("sha256").update(file).digest("hex").slice(0, 16), file]));
  mkdirSync(folder, { recursive: true });
  const present = readdirSync(folder);
  for (const name of present) if (!wanted.has(name)) rmSync(join(folder, name));
  for (const [name, file] of wanted) if (!present.includes(name)) symlinkSync(file, join(folder, name));
}

/**
 * Writes `.monban/` beside the configuration. The Worker refers to the catalog's files, so it is written after them.
 */
export async function writeOutput({ compilation, manifest, blobs, lock, sources }: Compiled): Promise<Output> {
  const folder = join(compilation.folder, ".monban");
  const copyOf = (file: string) => join(folder, basename(file));
  const output = {
    worker: join(folder, "worker.js"),
    wasm: WASM_FILES.map(copyOf),
    catalog: join(folder, "catalog"),
  };
  const bundle = await bundleWorker(manifest);
  mkdirSync(output.catalog, { recursive: true });
  for (const [key, text] of blobs) replaceFile(join(output.catalog, key), text);
  for (const file of WASM_FILES) replaceFile(copyOf(file), readFileSync(join(PACKAGE_ROOT, file)));
  replaceFile(output.worker, bundle);
  for (const key of readdirSync(output.catalog)) if (!blobs.has(key)) rmSync(join(output.catalog, key));
  writeLock(compilation.folder, lock);
  if (process.env.WRANGLER_COMMAND === "dev") linkSources(join(folder, "sources"), sources);
  return output;
}
