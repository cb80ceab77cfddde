import { defined, isNumeric, isRecord, mapValues, textOf, toDouble } from "../../base/json.ts";
import { isRunnable } from "../../base/pattern.ts";
import type { Schema, SchemaTable, SchemaType } from "../../catalog/operation.ts";
import { clip, plainText } from "../../catalog/prose.ts";
import { type Json, listOf, recordOf, stringOf } from "../document/parse.ts";
import type { Bundle } from "../document/references.ts";
import { discriminatorOf } from "./discriminator.ts";

const TYPES = new Set(["string", "number", "integer", "boolean", "object", "array", "null"]);
const BOUNDS = ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"];
const COUNTS = ["multipleOf", "minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties"];
const SINGLE = ["items", "contains", "propertyNames", "not", "if", "then", "else"];
const LISTS = ["allOf", "oneOf", "anyOf", "prefixItems"];
const MAX_DESCRIPTION_LENGTH = 400;
const MAX_EXAMPLE_LENGTH = 80;

export const shortText = (text: unknown, length = MAX_DESCRIPTION_LENGTH): string | undefined =>
  clip(plainText(stringOf(text)?.slice(0, length * 8)), length) || undefined;

function formatOf({ type, format, contentMediaType, contentEncoding }: Json): string | undefined {
  if (contentEncoding === "base64" || format === "base64") return "byte";
  const holdsBytes = typeof contentMediaType === "string" && !contentEncoding && !/json|^text\//.test(contentMediaType);
  return type === "file" || holdsBytes ? "binary" : stringOf(format);
}

function scalarKeywords(source: Json): Schema {
  const schema: Json = {};
  const types = [source.type === "file" ? "string" : source.type].flat().map((type) => String(type).toLowerCase());
  const known = types.filter((type) => TYPES.has(type));
  if (known.length > 0) schema.type = known.length === 1 ? known[0] : known;
  for (const key of BOUNDS) if (isNumeric(source[key])) schema[key] = source[key];
  for (const key of COUNTS) if (toDouble(source[key]) <= Number.MAX_SAFE_INTEGER) schema[key] = toDouble(source[key]);
  for (const [flag, bound] of [
    ["exclusiveMinimum", "minimum"],
    ["exclusiveMaximum", "maximum"],
  ] as const)
    if (source[flag] === true) [schema[flag], schema[bound]] = [schema[bound], undefined];
  const example = source.example ?? listOf(source.examples)[0];
  // YAML reads an unquoted 200 or true in a list of strings as something else.
  const asDeclared = (value: unknown) =>
    schema.type === "string" && value !== null && (typeof value !== "object" || isNumeric(value))
      ? textOf(value)
      : value;
  const required = listOf(source.required).filter((name) => typeof name === "string");
  return defined({
    ...schema,
    description: shortText(source.description ?? source.title),
    enum: listOf(source.enum).length > 0 ? listOf(source.enum).map(asDeclared) : undefined,
    const: source.const,
    default: source.default,
    example: (JSON.stringify(example)?.length ?? 0) <= MAX_EXAMPLE_LENGTH ? example : undefined,
    format: formatOf(source),
    required: required.length > 0 ? required : undefined,
    dependentRequired: isRecord(source.dependentRequired)
      ? mapValues(source.dependentRequired, (names) => listOf(names).map(String))
      : undefined,
    uniqueItems: source.uniqueItems === true || undefined,
    deprecated: source.deprecated === true || undefined,
  });
}

function orNull(schema: Schema): Schema {
  if (schema.$ref || schema.allOf || schema.oneOf || schema.anyOf) {
    const { description, ...rest } = schema;
    return defined({ description, anyOf: [rest, { type: "null" }] });
  }
  const type = schema.type && [...new Set<SchemaType>([schema.type, "null" as const].flat())];
  return defined({ ...schema, type, enum: schema.enum && [...new Set([...schema.enum, null])] });
}

function referencesIn(schema: unknown, found = new Set<string>()): Set<string> {
  if (!isRecord(schema)) return found;
  const { $ref, discriminator, properties = {}, patternProperties = {}, additionalProperties } = schema as Schema;
  for (const key of [$ref, ...Object.values(discriminator?.mapping ?? {})]) if (key) found.add(key);
  const nested = [...SINGLE, ...LISTS].flatMap((key) => schema[key]);
  for (const child of [
    ...nested,
    ...Object.values(properties),
    ...Object.values(patternProperties),
    additionalProperties,
  ])
    referencesIn(child, found);
  return found;
}

/** Turns a document's request schemas, of any OpenAPI version, into the catalog's. */
export class SchemaCompiler {
  readonly table: SchemaTable = Object.create(null);
  /** Patterns that are left to the upstream to check. */
  readonly unchecked = new Set<string>();
  readonly bundle: Bundle;
  readonly #keys = new Map<string, string>();
  readonly #sources = new Map<string, string>();
  readonly #needs = new Map<string, Set<string>>();

  constructor(bundle: Bundle) {
    this.bundle = bundle;
  }

  keyFor(reference: string): string {
    const canonical = this.bundle.canonical(reference);
    const known = this.#keys.get(canonical);
    if (known) return known;
    const stem =
      canonical
        .replace(/(\.\w+)?#$/, "")
        .split("/")
        .at(-1) || "schema";
    let key = stem;
    for (let number = 2; this.#sources.has(key); number++) key = `${stem}${number}`;
    this.#keys.set(canonical, key);
    this.#sources.set(key, reference);
    return key;
  }

  #runnable(pattern: string): boolean {
    if (isRunnable(pattern)) return true;
    this.unchecked.add(pattern);
    return false;
  }

  #property(source: unknown): Schema {
    const parts = [source, ...listOf(recordOf(source).allOf)];
    return parts.some((part) => this.bundle.tryFollow(part).readOnly === true)
      ? { readOnly: true }
      : this.convert(source);
  }

  convert(given: unknown): Schema {
    if (given === false) return { not: {} };
    const source = recordOf(given);
    const schema = scalarKeywords(source) as Schema & Json;
    if (typeof source.$ref === "string") schema.$ref = this.keyFor(source.$ref);
    if (typeof source.pattern === "string" && this.#runnable(source.pattern)) schema.pattern = source.pattern;
    for (const key of SINGLE) if (isRecord(source[key])) schema[key] = this.convert(source[key]);
    for (const key of LISTS)
      if (listOf(source[key]).length > 0) schema[key] = listOf(source[key]).map((part) => this.convert(part));
    if (isRecord(source.properties))
      schema.properties = mapValues(source.properties, (property) => this.#property(property));
    const extra = source.additionalProperties ?? source.unevaluatedProperties;
    if (extra !== undefined) schema.additionalProperties = isRecord(extra) ? this.convert(extra) : extra !== false;
    for (const [pattern, property] of Object.entries(recordOf(source.patternProperties))) {
      if (this.#runnable(pattern))
        schema.patternProperties = { ...schema.patternProperties, [pattern]: this.convert(property) };
      else schema.additionalProperties = true;
    }
    if (schema.format === "int-or-string") schema.type = ["integer", "string"];
    const discriminator = source.discriminator ? discriminatorOf(this.bundle, source) : undefined;
    if (discriminator)
      schema.discriminator = {
        ...discriminator,
        mapping: mapValues(discriminator.mapping, (target) => this.keyFor(target)),
      };
    return source.nullable === true || source["x-nullable"] === true ? orNull(schema) : schema;
  }

  #compile(key: string): Set<string> {
    const known = this.#needs.get(key);
    if (known) return known;
    const reference = this.#sources.get(key) ?? "";
    this.bundle.follow({ $ref: reference });
    this.table[key] = this.convert(this.bundle.target(reference));
    const needs = referencesIn(this.table[key]);
    this.#needs.set(key, needs);
    return needs;
  }

  /** The keys of every schema that these need. Throws a `Flaw` where one is broken. */
  closure(schemas: unknown[]): Set<string> {
    const keys = schemas.reduce<Set<string>>((found, schema) => referencesIn(schema, found), new Set());
    for (const key of keys) for (const next of this.#compile(key)) keys.add(next);

    return keys;
  }
}
