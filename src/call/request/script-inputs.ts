import { own } from "../../base/json.ts";
import type { Schema } from "../../catalog/operation.ts";
import { Checker } from "../schema/checker.ts";

/** A saved script's `input`: the given values, validated and with defaults filled in. */
export function checkInputs(schema: Schema, given: Record<string, unknown>) {
  const { properties = {} } = schema;
  // Some clients write null for an argument that they leave out.
  const isOmitted = (name: string, value: unknown) =>
    value === null && ![own(properties, name)?.type].flat().includes("null");
  const values = Object.fromEntries([
    ...Object.entries(properties).flatMap(([name, field]) =>
      field.default === undefined ? [] : [[name, field.default]],
    ),
    ...Object.entries(given).filter(([name, value]) => !isOmitted(name, value)),
  ]);
  const { value, issues } = new Checker({}).check(schema, values, "", "json");
  return { input: value as Record<string, unknown>, issues };
}
