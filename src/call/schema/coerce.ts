import { nestsDeeperThan } from "../../base/json.ts";
import type { Schema } from "../../catalog/operation.ts";
import { typesOf } from "../../catalog/schema-view.ts";
import { parsedText } from "../request/resolve.ts";
import { hasType, isAmong, readings } from "./scalars.ts";

/** A reading of `value` that has the declared type and is among the allowed values, where it is not itself. */
export function coerce(all: Schema[], value: unknown): unknown {
  const typed = (each: unknown) => all.every((schema) => !schema.type || hasType(each, typesOf(schema)));
  const listed = (each: unknown) =>
    all.every(
      (schema) =>
        (!schema.enum || isAmong(schema.enum, each)) && (!("const" in schema) || isAmong([schema.const], each)),
    );
  if (typed(value) && listed(value)) return value;
  const structured = typeof value === "string" && /^\s*[[{]/.test(value) ? parsedText(value) : undefined;
  const others = [
    ...readings(value),
    ...(structured === undefined || nestsDeeperThan(structured, 32) ? [] : [structured]),
  ].filter(typed);
  return others.find(listed) ?? (typed(value) ? value : (others[0] ?? value));
}
