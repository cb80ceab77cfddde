import { distance } from "fastest-levenshtein";
import { isNumeric, parseNumber, textOf } from "../../base/json.ts";
import type { Json } from "./parse.ts";
import type { DocumentProblems } from "./problems.ts";

const foldKey = (key: string) => key.toLowerCase().replace(/[-_ ]/g, "");

/** The keys that one kind of object in a document may have. */
export class Keywords {
  readonly #byFoldedName: Map<string, string>;
  readonly #known: Set<string>;
  readonly #used: string[];

  /** `used` are the keys that affect a call. `ignored` are valid keys that have no effect on one. */
  constructor(used: string[], ignored: string[]) {
    this.#byFoldedName = new Map([...used, ...ignored].map((key) => [foldKey(key), key]));
    this.#known = new Set([...used, ...ignored]);
    this.#used = used;
  }

  /** A copy of `source` in which keys such as `max_length` have their standard spelling. Reports unknown keys. */
  normalize(source: Json, problems: DocumentProblems): Json {
    const result = { ...source };
    for (const key of Object.keys(source)) {
      if (this.#known.has(key) || /^x-/i.test(key)) continue;
      const standard = this.#byFoldedName.get(foldKey(key));
      if (standard && !Object.hasOwn(source, standard)) {
        result[standard] = source[key];
        delete result[key];
        continue;
      }
      const near = this.#used.find((each) => distance(foldKey(key), foldKey(each)) <= (each.length > 4 ? 2 : 1));
      problems.add("unknownKey", source, key, near ? `${key}, perhaps for ${near}` : key);
    }
    return result;
  }
}

/** Reads a boolean, or text such as `"true"` or `"no"`. Undefined for anything else. */
export function booleanOf(value: unknown): boolean | undefined {
  if (typeof value === "boolean") return value;
  const text = textOf(value).trim();
  if (/^(true|yes|1)$/i.test(text)) return true;
  return /^(false|no|0)$/i.test(text) ? false : undefined;
}

/** Whether an object that is not yet normalized sets a flag, in any spelling of its key and value. */
export const setsFlag = (node: Json, flag: string): boolean =>
  Object.keys(node).some((key) => key.length >= flag.length && foldKey(key) === foldKey(flag) && booleanOf(node[key]));

/** Reads a number, or text that holds one. Undefined for anything else. */
export function numberOf(value: unknown): unknown {
  if (isNumeric(value)) return value;
  const text = typeof value === "string" ? value.trim() : "";
  return /^-?(0|[1-9]\d*)(\.\d+)?(e[+-]?\d{1,3})?$/i.test(text) ? parseNumber(text) : undefined;
}

/** Replaces the value of each of `keys` by what `read` makes of it. One that it cannot read is removed and reported. */
export function readKeys(node: Json, keys: string[], read: (value: unknown) => unknown, problems: DocumentProblems) {
  for (const key of keys) {
    const written = node[key];
    if (written === undefined) continue;
    node[key] = written === null ? undefined : read(written);
    if (node[key] === undefined && written !== null)
      problems.add("value", node, key, `${key}: ${JSON.stringify(written)}`);
  }
}

/** Wraps a single value in a list, because documents often write a list of one as its item. */
export const asList = (value: unknown): unknown[] => (Array.isArray(value) ? value : [value]);
