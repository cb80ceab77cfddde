import { isRecord, own } from "./json.ts";

/** Splits a path such as `a.b` into keys. The empty path has none, and names the value itself. */
export const keysOf = (path: string): string[] => (path === "" ? [] : path.split("."));

export function valueAt(value: unknown, keys: readonly string[]): unknown {
  return keys.reduce((parent, key) => (isRecord(parent) ? own(parent, key) : undefined), value);
}

/** Copies `value` with `item` set at the given keys, creating any missing objects on the way. */
export function withValueAt<T>(value: T, [key, ...rest]: readonly string[], item: unknown): T {
  if (key === undefined) return item as T;
  const parent = isRecord(value) ? value : {};
  return { ...parent, [key]: withValueAt(own(parent, key), rest, item) } as T;
}

/** What remains of each path that matches `key`. `*` matches any key, and `**` any depth. */
function remainingPaths(paths: string[][], key: string): string[][] {
  return paths.flatMap((path) => {
    const [first, ...rest] = path;
    if (first === "**") return [path, ...remainingPaths([rest], key)];
    return first === key || first === "*" ? [rest] : [];
  });
}

function filterPaths(value: unknown, paths: string[][], keepMatches: boolean): unknown {
  if (Array.isArray(value))
    return value.map((item) => filterPaths(item, paths, keepMatches)).filter((item) => item !== undefined);
  if (!isRecord(value)) return keepMatches && value !== null ? undefined : value;
  const entries = Object.entries(value).flatMap(([key, item]) => {
    const rest = remainingPaths(paths, key);
    if (rest.some((path) => path.length === 0)) return keepMatches ? [[key, item]] : [];
    if (rest.length === 0) return keepMatches ? [] : [[key, item]];
    const inner = filterPaths(item, rest, keepMatches);
    return inner === undefined ? [] : [[key, inner]];
  });
  return Object.fromEntries(entries);
}

export const keepPaths = (value: unknown, paths: string[]): unknown => filterPaths(value, paths.map(keysOf), true);
export const dropPaths = (value: unknown, paths: string[]): unknown => filterPaths(value, paths.map(keysOf), false);
