import { z } from "zod";
import type { Schema } from "../../catalog/operation.ts";

/** Validates inputs outside the gateway, and fills in their defaults. Throws where Zod cannot express the schema. */
export function parseInputs(schema: Schema, given: Record<string, unknown>) {
  const defaults = Object.entries(schema.properties ?? {}).filter(([, field]) => field.default !== undefined);
  const input = { ...Object.fromEntries(defaults.map(([name, field]) => [name, field.default])), ...given };
  const { error } = z.fromJSONSchema(schema as z.core.JSONSchema.JSONSchema).safeParse(input);
  const problems = (error?.issues ?? []).map(({ path, message }) => `${["input", ...path].join(".")}: ${message}`);
  return { input, problems };
}
