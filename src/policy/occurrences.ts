import { isRecord } from "../base/json.ts";
import { keysOfPlace } from "../catalog/places.ts";
import type { Input } from "./call.ts";

// Frameworks read `Company_Id`, `company.id` and `company_id[]` as the one name, so a guard must too.
function fold(name: string): string {
  if (/^[a-z\d_]*$/.test(name)) return name;
  return name.normalize("NFKC").replace(/\[.*/s, "").trim().toLowerCase().replace(/[-. ]/g, "_");
}

function under(value: unknown, keys: string[]): unknown[] {
  const [key, ...rest] = keys;
  if (Array.isArray(value)) return value.flatMap((item) => under(item, keys));
  if (key === undefined) return value === undefined ? [] : [value];
  return isRecord(value)
    ? Object.keys(value).flatMap((name) => (name === key || fold(name) === fold(key) ? under(value[name], rest) : []))
    : [];
}

/** Every value that an upstream could take to stand at this place. */
export function occurrences(input: Input, place: string): unknown[] {
  const [part, ...keys] = keysOfPlace(place);
  const direct = under(input[part], keys);
  // An exploded object's fields become parameters of their own.
  return part === "query" || part === "cookies" ? [...direct, ...under(Object.values(input[part]), keys)] : direct;
}

/** Every value of a field of this name, at any depth. */
export function fieldsNamed(value: unknown, name: string): unknown[] {
  if (!isRecord(value) && !Array.isArray(value)) return [];
  const own = isRecord(value) ? under(value, [name]) : [];
  return [...own, ...Object.values(value).flatMap((item) => fieldsNamed(item, name))];
}
