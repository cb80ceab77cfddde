import { isRecord, own } from "./json.ts";

/** `a.b` as its keys; the empty path is the value itself. */
export const keysOf = (path: string): string[] => (path === "" ? [] : path.split("."));

export function valueAt(value: unknown, keys: readonly string[]): unknown {
  return keys.reduce((parent, key) => (isRecord(parent) ? own(parent, key) : undefined), value);
}

/** A copy with `item` at `keys`. Objects on the way are made where they are missing. */
export function withValueAt<T>(value: T, [key, ...rest]: readonly string[], item: unknown): T {
  if (key === undefined) return item as T;
  const parent = isRecord(value) ? value : {};
  return { ...parent, [key]: withValueAt(own(parent, key), rest, item) } as T;
}

/** The paths that go on below `key`. `*` is any key, and `**` any depth. */
function below(paths: string[][], key: string): string[][] {
  return paths.flatMap((path) => {
    const [first, ...rest] = path;
    if (first === "**") return [path, ...below([rest], key)];
    return first === key || first === "*" ? [rest] : [];
  });
}

function filtered(value: unknown, paths: string[][], keeping: boolean): unknown {
  if (Array.isArray(value))
    return value.map((item) => filtered(item, paths, keeping)).filter((item) => item !== undefined);
  if (!isRecord(value)) return keeping && value !== null ? undefined : value;
  const entries = Object.entries(value).flatMap(([key, item]) => {
    const rest = below(paths, key);
    if (rest.some((path) => path.length === 0)) return keeping ? [[key, item]] : [];
    if (rest.length === 0) return keeping ? [] : [[key, item]];
    const inner = filtered(item, rest, keeping);
    return inner === undefined ? [] : [[key, inner]];
  });
  return Object.fromEntries(entries);
}

export const keepPaths = (value: unknown, paths: string[]): unknown => filtered(value, paths.map(keysOf), true);
export const dropPaths = (value: unknown, paths: string[]): unknown => filtered(value, paths.map(keysOf), false);
