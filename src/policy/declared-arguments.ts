import { isRecord, own } from "../base/json.ts";
import type { Schema } from "../catalog/operation.ts";
import { PART_OF } from "../catalog/places.ts";
import { branchesOf, view } from "../catalog/schema-view.ts";
import type { Call } from "./call.ts";

const MAX_LEVELS = 5;
const MAX_FIELDS = 5000;

/** Where the operation declares a value of this name, as keys into its input: those nearest the top. */
export function placesNamed({ operation: { parameters, body }, schemas }: Call, name: string): string[][] {
  function fieldsOf(schema: Schema): [string, Schema][] {
    const whole = view(schema, schemas);
    const flat = whole.items ? view(whole.items, schemas) : whole;
    return [flat, ...branchesOf(flat).map((branch) => view(branch, schemas))].flatMap(({ properties = {} }) =>
      Object.entries(properties).filter(([, field]) => !field.readOnly),
    );
  }
  const inside = (keys: string[], schema: Schema) =>
    fieldsOf(schema).map(([key, field]) => ({ keys: [...keys, key], schema: field }));
  let level = [
    ...parameters.map((each) => ({ keys: [PART_OF[each.in] as string, each.name], schema: each.schema })),
    ...inside(["body"], body?.schema ?? {}),
  ];
  for (let depth = 0; depth < MAX_LEVELS; depth++) {
    const found = level.filter(({ keys }) => keys.at(-1)?.toLowerCase() === name.toLowerCase());
    if (found.length > 0) return found.map(({ keys }) => keys);
    level = level.slice(0, MAX_FIELDS).flatMap(({ keys, schema }) => inside(keys, schema));
  }
  return [];
}

/** Whether a value stands at `keys`, in every item of any list on the way. */
export function isFilled(value: unknown, keys: string[]): boolean {
  if (Array.isArray(value)) return value.length > 0 && value.every((item) => isFilled(item, keys));
  const [key, ...rest] = keys;
  return key === undefined ? value !== undefined && value !== null : isRecord(value) && isFilled(own(value, key), rest);
}
