import { createHash } from "node:crypto";
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { build } from "esbuild";
import type { Manifest } from "../catalog/manifest.ts";
import type { Compiled } from "./compile.ts";
import { PACKAGE_ROOT } from "./package-root.ts";

export interface Output {
  /** The deploy bundle. */
  worker: string;
  /** The shipped copy of the catalog. */
  catalog: string;
}

async function bundleWorker(manifest: Manifest): Promise<string> {
  // As text, so that no key or number in it is read as JavaScript.
  const entry = `import { parseJson } from "./src/base/json.ts";
import { createWorker } from "./src/worker.ts";
export { Directory, UpstreamState, UserState } from "./src/worker.ts";
export default createWorker(parseJson(${JSON.stringify(JSON.stringify(manifest))}));`;
  const { outputFiles } = await build({
    stdin: { contents: entry, resolveDir: PACKAGE_ROOT },
    absWorkingDir: PACKAGE_ROOT,
    bundle: true,
    format: "esm",
    target: "es2024",
    conditions: ["workerd", "worker", "browser"],
    external: ["cloudflare:*", "node:*"],
    minifyWhitespace: true,
    minifySyntax: true,
    lineLimit: 200,
    write: false,
    logLevel: "silent",
  });
  return outputFiles.map(({ text }) => text).join("");
}

/** A reader sees the old file or the new one, and a watcher is not woken for nothing. */
function replaceFile(file: string, text: string): void {
  if (existsSync(file) && readFileSync(file, "utf8") === text) return;
  const temporary = join(dirname(file), `.${process.pid}.tmp`);
  writeFileSync(temporary, text);
  renameSync(temporary, file);
}

/** wrangler watches a fixed list of paths, so one folder there holds a link to each file that the build read. */
function linkSources(folder: string, sources: string[]): void {
  const wanted = new Map(sources.map((file) => [createHash("sha256").update(file).digest("hex").slice(0, 16), file]));
  mkdirSync(folder, { recursive: true });
  const present = readdirSync(folder);
  for (const name of present) if (!wanted.has(name)) rmSync(join(folder, name));
  for (const [name, file] of wanted) if (!present.includes(name)) symlinkSync(file, join(folder, name));
}

/** Writes `.monban/` beside the configuration. The Worker names its catalog, so it goes in after it. */
export async function writeOutput({ compilation, manifest, blobs, downloads, sources }: Compiled): Promise<Output> {
  const folder = join(compilation.folder, ".monban");
  const output = { worker: join(folder, "worker.js"), catalog: join(folder, "catalog") };
  const bundle = await bundleWorker(manifest);
  mkdirSync(output.catalog, { recursive: true });
  for (const [key, text] of blobs) replaceFile(join(output.catalog, key), text);
  replaceFile(output.worker, bundle);
  for (const key of readdirSync(output.catalog)) if (!blobs.has(key)) rmSync(join(output.catalog, key));
  downloads.saveLock();
  if (process.env.WRANGLER_COMMAND === "dev") linkSources(join(folder, "sources"), sources);
  return output;
}
