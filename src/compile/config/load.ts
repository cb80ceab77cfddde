import { dirname, resolve } from "node:path";
import { isRecord, own } from "../../base/json.ts";
import { valueAt } from "../../base/paths.ts";
import { UserError } from "../../base/user-error.ts";
import { isSecure, withHttpOrigins } from "../../config/origins.ts";
import { type Config, configSchema } from "../../config/schema.ts";
import { type KeyPath, type Layer, readLayer } from "./layer.ts";
import { mistakesIn } from "./mistakes.ts";
import { noSuchPreset, presetFile, presetNames } from "./presets.ts";

export interface LoadedConfig {
  file: string;
  folder: string;
  /** Every file that was read, presets aside. */
  files: string[];
  config: Config;
  /** Services that `false` removed. */
  dropped: string[];
  /** Each `NAME: false` that has no entry to remove, with the names that its section does have. */
  unmatchedDrops: { path: KeyPath; names: string[] }[];
  /** Where the setting at this key path was written, as `file:line`, and whether that is a preset. */
  locate(path: KeyPath): { where: string; preset?: string };
  /** The absolute path or URL that `value`, written at this key path, stands for. */
  resolvePath(path: KeyPath, value: string): string;
  mistake(path: KeyPath, message: string): UserError;
}

export const DROPPABLE = ["services", "servers", "narrowTools", "roles", "credentials", "tenants", "savedScripts"];
const MAX_MISTAKES = 20;

export const isUrl = (text: string): boolean => /^https?:\/\//i.test(text);

function layersOf(file: string, preset: string | undefined, seen: Set<string>): Layer[] {
  if (seen.has(file)) return [];
  seen.add(file);
  const layer = readLayer(file, preset);
  const names = Array.isArray(layer.values.extends) ? layer.values.extends : [];
  const under = names.flatMap((name, at) => {
    if (/^\.{0,2}\//.test(name)) return layersOf(resolve(dirname(file), name), preset, seen);
    if (presetNames().includes(name)) return layersOf(presetFile(name), name, seen);
    throw new UserError(`${file}:${layer.find(["extends", at]).line}: extends: ${noSuchPreset(name)}.`);
  });
  return [...under, layer];
}

/** Merges objects and replaces lists, except `outcomes`, `exclude` and `drop`: there a user's entries add to a preset's. */
function merge(under: unknown, over: unknown, key = ""): unknown {
  if (over === undefined || (over === null && key !== "const")) return under;
  if (Array.isArray(under) && Array.isArray(over) && ["outcomes", "exclude", "drop"].includes(key))
    return [...over, ...under];
  if (!isRecord(over)) return over;
  const base = isRecord(under) ? under : {};
  // Of `operations`, later entries win, so one that the user repeats goes last.
  const earlier = Object.keys(base).filter((name) => key !== "operations" || !Object.hasOwn(over, name));
  const entries = [...new Set([...earlier, ...Object.keys(over)])].map((name) => [
    name,
    merge(own(base, name), own(over, name), name),
  ]);
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}

function removeDropped(values: Record<string, unknown>, section: string): string[] {
  const entries = values[section];
  if (!isRecord(entries)) return [];
  const names = Object.keys(entries).filter((name) => entries[name] === false);
  for (const name of names) delete entries[name];
  return names;
}

function unmatchedDrops(layers: Layer[]): LoadedConfig["unmatchedDrops"] {
  return [...DROPPABLE, "recipes"].flatMap((section) => {
    const entries = layers.flatMap(({ values }) => Object.entries(values[section] ?? {}));
    const names = entries.filter(([, entry]) => entry !== false).map(([name]) => name);
    if (section === "servers") names.push("default");
    return entries.filter(([name]) => !names.includes(name)).map(([name]) => ({ path: [section, name], names }));
  });
}

function emptyEntry(values: Record<string, unknown>): KeyPath | undefined {
  const paths = DROPPABLE.flatMap((section) => Object.keys(values[section] ?? {}).map((name) => [section, name]));
  return paths.find((path) => valueAt(values, path) === null);
}

/** Finds a restriction without a value, such as a list whose items are commented out. It must not mean "allow all". */
function emptyRestriction(value: unknown, path: string[] = []): KeyPath | undefined {
  const [section = "", key = ""] = [path[0], path.at(-1)];
  const restricts = ["roles", "servers", "tenants"].includes(section)
    ? path.length > 2
    : section === "services" && /^(include|keep)$/.test(key);
  if (value === null && restricts) return path;
  return Object.entries(isRecord(value) ? value : {})
    .map(([name, item]) => emptyRestriction(item, [...path, name]))
    .find(Boolean);
}

export function loadConfig(path: string): LoadedConfig {
  const file = resolve(path);
  const layers = layersOf(file, undefined, new Set());
  const own = layers.filter(({ preset }) => !preset);
  const layerOf = (keys: KeyPath) =>
    layers
      .map((layer) => ({ ...layer, ...layer.find(keys) }))
      .reduce((best, next) => (next.depth >= best.depth ? next : best));
  function locate(keys: KeyPath) {
    const { file, line, preset } = layerOf(keys);
    return { where: `${file}:${line}`, preset };
  }
  const describe = (keys: KeyPath, message: string) =>
    `${locate(keys).where}: ${keys.map(String).join(".") || "the file"}: ${message}`;
  const mistake = (keys: KeyPath, message: string) => new UserError(describe(keys, message));

  const empty = own.map(({ values }) => emptyEntry(values)).find(Boolean);
  if (empty) throw mistake(empty, "it is empty. Give it settings, {} for the defaults, or false to drop it.");
  const unrestricted = own.map(({ values }) => emptyRestriction(values)).find(Boolean);
  if (unrestricted) throw mistake(unrestricted, "it is empty. Give it a value, [] for none, or remove the key.");
  const values = layers.map((layer) => layer.values as unknown).reduce((a, b) => merge(a, b), {}) as Record<
    string,
    unknown
  >;
  const [dropped = [], droppedServers = []] = DROPPABLE.map((section) => removeDropped(values, section));
  const declaresServers = own.some(({ values }) =>
    Object.values(values.servers ?? {}).some((server) => server !== false),
  );
  if (!declaresServers && !droppedServers.includes("default")) values.servers = merge({ default: {} }, values.servers);

  const parsed = configSchema.safeParse(values);
  if (!parsed.success) {
    const mistakes = mistakesIn(parsed.error.issues).slice(0, MAX_MISTAKES);
    throw new UserError(mistakes.map(({ path, message }) => describe(path, message)).join("\n"));
  }
  const { origins, allowHttp } = parsed.data;
  for (const [from, to] of Object.entries(origins)) {
    const plain = [from, to].find((origin) => !isSecure(new URL(origin)) && !allowHttp.includes(origin));
    if (plain)
      throw mistake(["origins", from], `use an https origin (http only on loopback), or list ${plain} in allowHttp.`);
  }
  parsed.data.origins = withHttpOrigins(origins, allowHttp);
  return {
    file,
    folder: dirname(file),
    files: own.map((layer) => layer.file),
    config: parsed.data,
    dropped,
    unmatchedDrops: unmatchedDrops(layers),
    locate,
    mistake,
    resolvePath: (keys, value) => (isUrl(value) ? value : resolve(dirname(layerOf(keys).file), value)),
  };
}
