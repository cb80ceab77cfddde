import { nestsDeeperThan } from "../../base/json.ts";
import type { Schema } from "../../catalog/operation.ts";
import { typesOf } from "../../catalog/schema-view.ts";
import { looksLikeJson, tryParseJson } from "./json-text.ts";
import { equivalentScalars, hasType, isAmong } from "./scalars.ts";

/** Converts `value` to the declared type, and to an allowed value, where that does not change its meaning. */
export function coerce(all: Schema[], value: unknown): unknown {
  const typed = (each: unknown) => all.every((schema) => !schema.type || hasType(each, typesOf(schema)));
  const listed = (each: unknown) =>
    all.every(
      (schema) =>
        (!schema.enum || isAmong(schema.enum, each)) && (!("const" in schema) || isAmong([schema.const], each)),
    );
  if (typed(value) && listed(value)) return value;
  const structured = looksLikeJson(value) ? tryParseJson(value) : undefined;
  const others = [
    ...equivalentScalars(value),
    ...(structured === undefined || nestsDeeperThan(structured, 32) ? [] : [structured]),
  ].filter(typed);
  return others.find(listed) ?? (typed(value) ? value : (others[0] ?? value));
}
