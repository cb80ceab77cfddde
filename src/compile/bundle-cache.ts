import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { type BuildOptions, build, version } from "esbuild";
import { replaceFile } from "./replace-file.ts";

interface CacheEntry {
  /** The fingerprint of each path that the bundle depends on. */
  fingerprints: Record<string, string>;
  code: string;
}

/** A last change to the bundle's text. `file` holds its code, so that editing it outdates the cache. */
interface Rewrite {
  file: string;
  apply(code: string): Promise<string>;
}

/** Some file systems round times to two seconds, so a second change within that span would go unnoticed. */
const TIME_RESOLUTION_MS = 2000;

/**
 * The paths whose times show a change to `path`. For `node_modules` those are its packages, because its own times also
 * change whenever a tool adds a hidden folder, as this cache does.
 */
function watchedPaths(path: string): string[] {
  if (basename(path) !== "node_modules" || !statSync(path, { throwIfNoEntry: false })?.isDirectory()) return [path];
  return readdirSync(path).flatMap((name) => (name.startsWith(".") ? [] : join(path, name)));
}

const statsOf = (path: string) => watchedPaths(path).flatMap((each) => statSync(each, { throwIfNoEntry: false }) ?? []);

/** Changes with any write to the path. Unlike the modification time, `ctime` cannot be set back by a tool. */
const fingerprint = (path: string): string =>
  statsOf(path)
    .map(({ ino, size, mtimeMs, ctimeMs }) => `${ino} ${size} ${mtimeMs} ${ctimeMs}`)
    .join();

/** The paths in and above the inputs' folders that decide which file an import means and how it is compiled. */
function resolutionPaths(inputs: string[]): string[] {
  const folders = new Set<string>();
  for (const file of inputs) {
    for (let folder = dirname(file); !folders.has(folder); folder = dirname(folder)) folders.add(folder);
  }
  return [...folders].flatMap((folder) => {
    const packages = join(folder, "node_modules");
    const scopes = existsSync(packages) ? readdirSync(packages).filter((name) => name.startsWith("@")) : [];
    const settings = [join(folder, "package.json"), join(folder, "tsconfig.json")];
    return [...settings, packages, ...scopes.map((scope) => join(packages, scope))];
  });
}

function readIfCurrent(file: string): string | undefined {
  try {
    const { fingerprints, code }: CacheEntry = JSON.parse(readFileSync(file, "utf8"));
    return Object.entries(fingerprints).every(([path, saved]) => fingerprint(path) === saved) ? code : undefined;
  } catch {
    return undefined; // A missing or damaged entry is built again.
  }
}

/** Saves nothing if a path changed so lately that esbuild may have read an earlier version of it. */
function save(file: string, code: string, inputs: string[], startedAt: number): void {
  try {
    mkdirSync(dirname(file), { recursive: true });
    const paths = [...inputs, ...resolutionPaths(inputs)];
    const fingerprints = Object.fromEntries(paths.map((path) => [path, fingerprint(path)]));
    const changedLately = paths.flatMap(statsOf).some(({ ctimeMs }) => ctimeMs > startedAt - TIME_RESOLUTION_MS);
    if (changedLately || !inputs.every(existsSync)) return;
    replaceFile(file, JSON.stringify({ fingerprints, code } satisfies CacheEntry));
  } catch {
    // A read-only installation works without the cache.
  }
}

/**
 * Bundles the module `entry`, whose imports are relative to `root`. The result is kept in `root/node_modules/.cache`
 * and used again until a file behind it changes. Plugins are left out of the options because they cannot be compared.
 */
export async function cachedBundle(
  root: string,
  entry: string,
  options: Omit<BuildOptions, "plugins">,
  rewrite?: Rewrite,
): Promise<string> {
  const key = createHash("sha256")
    .update(JSON.stringify([version, root, entry, options, rewrite?.file]))
    .digest("hex");
  const file = join(root, "node_modules", ".cache", "monban", `${key.slice(0, 16)}.json`);
  const cached = readIfCurrent(file);
  if (cached !== undefined) return cached;

  const startedAt = Date.now();
  const { outputFiles, metafile } = await build({
    ...options,
    stdin: { contents: entry, resolveDir: root },
    absWorkingDir: root,
    bundle: true,
    metafile: true,
    write: false,
  });
  const bundled = outputFiles.map(({ text }) => text).join("");
  const code = rewrite ? await rewrite.apply(bundled) : bundled;
  // esbuild also lists the entry, and the modules that a package's `browser` field replaces with nothing.
  const inputs = Object.keys(metafile.inputs).filter((name) => name !== "<stdin>" && !name.startsWith("(disabled):"));
  const inputFiles = [...inputs.map((name) => resolve(root, name)), ...(rewrite ? [rewrite.file] : [])];
  save(file, code, inputFiles, startedAt);
  return code;
}
