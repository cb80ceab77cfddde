import { defined, mapValues } from "../base/json.ts";
import { FILE_REFERENCE_SCHEMA, isFileSchema } from "../catalog/file-schema.ts";
import type { Schema, SchemaTable, SchemaType } from "../catalog/operation.ts";
import { clip } from "../catalog/prose.ts";
import { branchesOf, typesOf, view } from "../catalog/schema-view.ts";

const MAX_BYTES = 3900;
const ANY: SchemaType[] = ["string", "number", "boolean", "object", "null"];
const COPIED_KEYWORDS = [
  "default",
  "pattern",
  "minLength",
  "maxLength",
  "minimum",
  "maximum",
  "minItems",
  "maxItems",
] as const;
const FOLDED = "Folded: describe opens it.";

/** Levels of nesting, the length of a description and of an enum: each tried in turn until the schema fits. */
const DETAILS = [
  [5, 400, 100],
  [4, 160, 40],
  [3, 80, 20],
  [2, 80, 20],
  [2, 0, 12],
  [1, 60, 12],
  [1, 0, 0],
  [0, 0, 0],
] as const;

class TooLarge extends Error {}

function typeFor(flat: Schema): SchemaType[] {
  const declared = typesOf(flat);
  // Clients parse numbers as doubles, so a long id must be able to come as text.
  if (declared.includes("integer") && flat.format === "int64") return [...new Set([...declared, "string" as const])];
  if (declared.length > 0) return declared;
  if (flat.properties || flat.additionalProperties) return ["object"];
  if (flat.items) return ["array"];
  const values = flat.enum ?? ("const" in flat ? [flat.const] : []);
  return values.length > 0 && values.every((value) => typeof value === "string") ? ["string"] : ANY;
}

function render(
  root: Schema,
  schemas: SchemaTable,
  [levels, descriptionLength, enumLength]: readonly number[],
): Schema {
  let remaining = 600;
  function convert(schema: Schema, depth: number): Schema {
    if (--remaining < 0 && levels) throw new TooLarge();
    const flat = view(schema, schemas);
    const description =
      (descriptionLength && flat.description && clip(flat.description, descriptionLength)) || undefined;
    if (isFileSchema(flat) && (flat.format === "binary" || depth > 0)) return FILE_REFERENCE_SCHEMA;
    const branches = flat.properties ? [] : branchesOf(flat);
    const kinds =
      branches.length > 0 ? [...new Set(branches.flatMap((branch) => typeFor(view(branch, schemas))))] : typeFor(flat);
    const values = flat.enum ?? ("const" in flat ? [flat.const] : undefined);
    const result: Schema = { type: kinds.length === 1 ? kinds[0] : kinds, description };
    if (values && values.length <= (enumLength ?? 0)) result.enum = values;
    if (descriptionLength) for (const key of COPIED_KEYWORDS) Object.assign(result, { [key]: flat[key] });
    const nested = flat.properties || branches.length > 0;
    if (kinds.includes("array"))
      result.items = flat.items && depth >= 0 ? convert(flat.items, depth - 0.5) : { type: ANY };
    if (nested && depth <= 0) result.description = [description, levels ? FOLDED : ""].join(" ").trim() || undefined;
    else if (branches.length > 0) result.anyOf = branches.map((branch) => convert(branch, depth - 0.5));
    else if (flat.properties) {
      const writable = Object.entries(flat.properties).filter(([, field]) => !field.readOnly && !field.supplied);
      result.properties = mapValues(Object.fromEntries(writable), (field) => convert(field, depth - 1));
      const required = flat.required?.filter((name) => Object.hasOwn(result.properties ?? {}, name));
      if (required?.length) result.required = required;
    }
    return defined(result);
  }
  return convert(root, (levels ?? 0) + 1);
}

/** A tool's input within what every client accepts: no references, a type on everything, under 4,000 bytes. */
export function clientSchema(input: Schema, schemas: SchemaTable): { schema: Schema; folded: boolean } {
  let schema: Schema = {};
  for (const [at, detail] of DETAILS.entries()) {
    try {
      schema = render(input, schemas, detail);
      const text = JSON.stringify(schema);
      if (Buffer.byteLength(text) <= MAX_BYTES) return { schema, folded: at > 0 || text.includes(FOLDED) };
    } catch (error) {
      if (!(error instanceof TooLarge)) throw error;
    }
  }
  return { schema, folded: true };
}
