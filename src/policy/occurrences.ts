import { isRecord } from "../base/json.ts";
import { keysOfPlace } from "../catalog/places.ts";
import type { Input } from "./call.ts";

// Frameworks read `Company_Id`, `company.id` and `company_id[]` as the one name, so a guard must too.
function fold(name: string): string {
  if (/^[a-z\d_]*$/.test(name)) return name;
  return name.normalize("NFKC").replace(/\[.*/s, "").trim().toLowerCase().replace(/[-. ]/g, "_");
}

/** Adds each value at `keys` to `found`. It runs several times in every call, so it makes no lists of its own. */
function collect(value: unknown, keys: string[], found: unknown[], depth = 0): unknown[] {
  const key = keys[depth];
  if (Array.isArray(value)) for (const item of value) collect(item, keys, found, depth);
  else if (key === undefined) {
    if (value !== undefined) found.push(value);
  } else if (isRecord(value)) {
    const folded = fold(key);
    for (const name of Object.keys(value))
      if (name === key || fold(name) === folded) collect(value[name], keys, found, depth + 1);
  }
  return found;
}

/** Every value that an upstream could take to stand at this place. */
export function occurrences(input: Input, place: string): unknown[] {
  const [part, ...keys] = keysOfPlace(place);
  const direct = collect(input[part], keys, []);
  // An exploded object's fields become parameters of their own.
  return part === "query" || part === "cookies" ? collect(Object.values(input[part]), keys, direct) : direct;
}

/** Every value of a field of this name, at any depth. */
export function fieldsNamed(value: unknown, name: string): unknown[] {
  if (!isRecord(value) && !Array.isArray(value)) return [];
  const own = isRecord(value) ? collect(value, [name], []) : [];
  return [...own, ...Object.values(value).flatMap((item) => fieldsNamed(item, name))];
}
