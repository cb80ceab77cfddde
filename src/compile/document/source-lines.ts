import { isRecord } from "../../base/json.ts";
import type { KeyPath } from "../config/layer.ts";

/** A parsed file that can tell on which line a key path was written. */
export interface SourceFile {
  name: string;
  lineOf(path: KeyPath): number;
}

type Origin = { file: SourceFile } | { parent: Origin; key: string | number };

// A symbol key survives the `{ ...object }` copies that reading a document makes, and JSON never includes it.
const ORIGIN = Symbol("origin");
type Tracked = { [ORIGIN]?: Origin };

// These keys hold sample values, which go into the catalog as they are.
const VALUE_KEYS = new Set(["example", "examples", "default", "enum", "const"]);

function track(value: unknown, origin: Origin): void {
  if (Array.isArray(value)) for (const [key, item] of value.entries()) track(item, { parent: origin, key });
  if (!isRecord(value)) return;
  (value as Tracked)[ORIGIN] = origin;
  const keysAreFieldNames = "key" in origin && origin.key === "properties";
  for (const key of Object.keys(value))
    if (typeof value[key] === "object" && (keysAreFieldNames || !VALUE_KEYS.has(key)))
      track(value[key], { parent: origin, key });
}

/** Records on every object of a parsed file where it came from, for `sourceLine`. */
export const trackOrigins = (data: unknown, file: SourceFile): void => track(data, { file });

/** A deep copy whose objects remember where the originals were written. */
export function copyWithOrigins(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(copyWithOrigins);
  if (!isRecord(value)) return value;
  const entries = Object.entries(value).map(([key, item]) => [key, copyWithOrigins(item)]);
  return { ...value, ...Object.fromEntries(entries) };
}

/** The identity of the place where an object was written. Copies of one object share it. */
export const originOf = (node: object): object | undefined => (node as Tracked)[ORIGIN];

/** `file:line` of an object, or of one of its keys. Undefined for an object that no file holds. */
export function sourceLine(node: object, key?: string): string | undefined {
  const path: PropertyKey[] = key === undefined ? [] : [key];
  let origin = (node as Tracked)[ORIGIN];
  while (origin && "parent" in origin) {
    path.unshift(origin.key);
    origin = origin.parent;
  }
  return origin && `${origin.file.name}:${origin.file.lineOf(path)}`;
}

const JSON_TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"\s*:?|[{}[\],]/g;

/** The line of the longest start of `path` that valid JSON text has. A YAML parser takes seconds on a large file. */
export function jsonLineOf(text: string, path: KeyPath): number {
  const current: (string | number)[] = [];
  let found = { offset: 0, depth: 0 };
  for (const { 0: token, index } of text.matchAll(JSON_TOKEN)) {
    const last = current.length - 1;
    const key = current[last];
    if (token === "}" || token === "]") current.pop();
    else if (token === "," && typeof key === "number") current[last] = key + 1;
    else if (token.endsWith(":")) current[last] = JSON.parse(token.slice(0, -1));
    const startsValue = token === "{" || token === "[" || token.endsWith(":");
    if (startsValue && current.length > found.depth && current.every((each, level) => each === path[level]))
      found = { offset: index, depth: current.length };
    if (found.depth === path.length) break;
    if (token === "{" || token === "[") current.push(token === "[" ? 0 : "");
  }
  return text.slice(0, found.offset).split("\n").length;
}
