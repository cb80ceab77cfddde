import { isNumeric, isRecord, mapValues, own, textOf, toDouble } from "../../base/json.ts";
import { isRunnable } from "../../base/pattern.ts";
import { asList, booleanOf, Keywords, numberOf, readKeys, setsFlag } from "./keywords.ts";
import { type Json, listOf, recordOf } from "./parse.ts";
import type { DocumentProblems } from "./problems.ts";
import type { Bundle } from "./references.ts";

export const BOUNDS = ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"];
export const COUNTS = [
  "multipleOf",
  "minLength",
  "maxLength",
  "minItems",
  "maxItems",
  "minProperties",
  "maxProperties",
];
export const SUBSCHEMAS = ["items", "contains", "propertyNames", "not", "if", "then", "else"];
export const SUBSCHEMA_LISTS = ["allOf", "oneOf", "anyOf", "prefixItems"];
const MAPS = ["properties", "patternProperties", "dependentRequired", "dependencies"];
const FLAGS = ["nullable", "x-nullable", "readOnly", "uniqueItems", "deprecated"];
const UNSUPPORTED = [
  "dependentSchemas",
  "minContains",
  "maxContains",
  "unevaluatedItems",
  "$dynamicRef",
  "$recursiveRef",
];

/** The keywords that constrain a value. Swagger 2.0 writes them on a parameter itself. */
export const SCHEMA_KEYWORDS = [
  ...[...BOUNDS, ...COUNTS, ...SUBSCHEMAS, ...SUBSCHEMA_LISTS, ...MAPS, ...FLAGS, ...UNSUPPORTED],
  ...["type", "format", "enum", "const", "default", "pattern", "discriminator", "contentMediaType", "contentEncoding"],
  ...["additionalProperties", "unevaluatedProperties", "additionalItems"],
];

const KEYWORDS = new Keywords(
  [...SCHEMA_KEYWORDS, "required", "$ref"],
  [
    ...["title", "summary", "description", "example", "examples", "externalDocs", "xml", "writeOnly", "contentSchema"],
    ...["$schema", "$id", "id", "$anchor", "$dynamicAnchor", "$recursiveAnchor", "$comment", "$defs", "definitions"],
    "collectionFormat",
  ],
);

const TYPE_NAMES = {
  string: /^(string|str|text|date|date-?time|uuid)$/,
  integer: /^(integer|u?int(8|16|32|64)?|long)$/,
  number: /^(number|float(32|64)?|double|decimal|numeric)$/,
  boolean: /^bool(ean)?$/,
  array: /^(array|list)$/,
  object: /^(object|map|dict|hash)$/,
  null: /^null$/,
  file: /^file$/,
};

function normalizeType(schema: Json, problems: DocumentProblems): void {
  if (schema.type === undefined || schema.type === null) return;
  const written = asList(schema.type).map((type) => textOf(type).trim().toLowerCase());
  const types = written.map((type) => Object.entries(TYPE_NAMES).find(([, names]) => names.test(type))?.[0]);
  const isKnown = types.length > 0 && !types.includes(undefined);
  if (!isKnown && !written.includes("any")) problems.add("type", schema, "type", `type: ${textOf(schema.type)}`);
  if (written.includes("int64") || written.includes("long")) schema.format ??= "int64";
  if (!isKnown) schema.type = undefined;
  else schema.type = types.length === 1 ? types[0] : [...new Set(types)];
}

function normalizeBounds(schema: Json, problems: DocumentProblems): void {
  readKeys(schema, ["minimum", "maximum"], numberOf, problems);
  readKeys(schema, COUNTS, (value) => (toDouble(numberOf(value)) >= 0 ? numberOf(value) : undefined), problems);
  readKeys(schema, ["exclusiveMinimum", "exclusiveMaximum"], (value) => numberOf(value) ?? booleanOf(value), problems);
  // Up to OpenAPI 3.0, these two are flags that change the meaning of the bound beside them.
  for (const [exclusive, bound] of Object.entries({ exclusiveMinimum: "minimum", exclusiveMaximum: "maximum" })) {
    if (schema[exclusive] !== true) continue;
    schema[exclusive] = schema[bound];
    schema[bound] = undefined;
  }
}

/** YAML reads an unquoted `200` in a list of strings as a number, and authors quote numbers and booleans. */
function asDeclaredType(value: unknown, types: unknown[]): unknown {
  if (value === null || (typeof value === "object" && !isNumeric(value))) return value;
  const type = types.length === 1 ? types[0] : undefined;
  if (type === "string") return textOf(value);
  if (type === "integer" || type === "number") return numberOf(value) ?? value;
  return type === "boolean" ? (booleanOf(value) ?? value) : value;
}

function normalizeValues(schema: Json, problems: DocumentProblems): void {
  readKeys(schema, ["enum"], (values) => (listOf(values).length > 0 ? values : undefined), problems);
  const types = asList(schema.type ?? []).filter((type) => type !== "null");
  for (const key of ["const", "default"])
    if (schema[key] !== undefined) schema[key] = asDeclaredType(schema[key], types);
  if (!schema.enum) return;
  const values = listOf(schema.enum).map((value) => asDeclaredType(value, types));
  const isList = types.join() === "array";
  if (isList && !values.some(Array.isArray)) {
    // An enum of plain values on a list is meant for its items.
    schema.items = { enum: values, ...recordOf(schema.items) };
    schema.enum = undefined;
    return;
  }
  schema.enum = values;
  const hasType = (value: unknown) =>
    isNumeric(value) ? types.includes("integer") || types.includes("number") : types.includes(typeof value);
  if (types.length > 0 && !isList && !values.some((value) => value === null || hasType(value)))
    problems.add("enum", schema, "enum", `${JSON.stringify(values)} for type ${types.join(", ")}`);
}

function normalizePattern(schema: Json, problems: DocumentProblems): void {
  readKeys(schema, ["pattern"], (value) => (typeof value === "string" ? value : undefined), problems);
  if (typeof schema.pattern !== "string") return;
  // No text matches `/^a$/` literally, so its slashes must be those of a JavaScript literal.
  const [, source, flags = ""] = /^\/(\^.*|.*[^\\]\$)\/([a-z]*)$/s.exec(schema.pattern) ?? [];
  const pattern = source ?? schema.pattern;
  const isUsable = /^[gu]*$/.test(flags) && isRunnable(pattern);
  if (!isUsable) problems.add("pattern", schema, "pattern", schema.pattern);
  schema.pattern = isUsable ? pattern : undefined;
}

/** Reads a nested schema. A bare type name, as in `properties: { name: string }`, is accepted too. */
function subschemaOf(value: unknown): unknown {
  if (isRecord(value) || typeof value === "boolean") return value;
  const isTypeName = typeof value === "string" && Object.values(TYPE_NAMES).some((names) => names.test(value));
  return isTypeName ? { type: value } : undefined;
}

function normalizeSubschemas(schema: Json, problems: DocumentProblems): void {
  if (Array.isArray(schema.items)) {
    // Older JSON Schema writes a tuple as a list of `items`. A list of one is nearly always meant for every item.
    const isTuple = schema.items.length > 1 || schema.additionalItems !== undefined;
    if (isTuple) schema.prefixItems ??= schema.items;
    schema.items = isTuple ? schema.additionalItems : schema.items[0];
  }
  readKeys(schema, SUBSCHEMAS, subschemaOf, problems);
  const schemaList = (value: unknown) =>
    asList(value).every(subschemaOf) ? asList(value).map(subschemaOf) : undefined;
  readKeys(schema, SUBSCHEMA_LISTS, schemaList, problems);
  const flagOrSchema = (value: unknown) => booleanOf(value) ?? subschemaOf(value);
  readKeys(schema, ["additionalProperties", "unevaluatedProperties"], flagOrSchema, problems);
  // Some generators write an empty map as `[]`.
  const mapOf = (value: unknown) => (isRecord(value) ? value : textOf(value) === "[]" ? {} : undefined);
  readKeys(schema, MAPS, mapOf, problems);
  if (!isRecord(schema.properties)) return;
  const properties = { ...schema.properties };
  readKeys(properties, Object.keys(properties), subschemaOf, problems);
  schema.properties = properties;
}

function normalizeRequired(schema: Json, bundle: Bundle): void {
  // Reads `required` as a list of names. `required: true` is about the schema itself, and is read by its parent.
  const namesOf = (value: unknown) => {
    if (booleanOf(value) !== undefined) return [];
    return asList(value).some(isRecord) ? undefined : asList(value).map(textOf);
  };
  readKeys(schema, ["required"], namesOf, bundle.problems);
  const properties = recordOf(schema.properties);
  const flagged = Object.keys(properties).filter((name) =>
    setsFlag(bundle.tryFollow(own(properties, name)), "required"),
  );
  schema.required = [...new Set([...listOf(schema.required), ...flagged])];

  const dependencies = { ...recordOf(schema.dependencies), ...recordOf(schema.dependentRequired) };
  if (Object.values(dependencies).some(isRecord))
    bundle.problems.add("unsupported", schema, "dependencies", "dependencies on a schema");
  if (Object.keys(dependencies).length > 0)
    schema.dependentRequired = mapValues(dependencies, (names) => (isRecord(names) ? [] : asList(names).map(textOf)));
}

/** One level of a schema as its author meant it, in JSON Schema 2020-12. Reports whatever it has to leave out. */
export function normalizeSchema(written: Json, bundle: Bundle): Json {
  const { problems } = bundle;
  const schema = KEYWORDS.normalize(written, problems);
  for (const key of UNSUPPORTED) if (schema[key] !== undefined) problems.add("unsupported", schema, key, key);
  readKeys(schema, FLAGS, booleanOf, problems);
  readKeys(schema, ["$ref"], (value) => (typeof value === "string" ? value : undefined), problems);
  normalizeType(schema, problems);
  normalizeBounds(schema, problems);
  normalizePattern(schema, problems);
  normalizeSubschemas(schema, problems);
  normalizeValues(schema, problems);
  normalizeRequired(schema, bundle);
  return schema;
}
