import { defined, isNumeric, isRecord, mapValues, toDouble } from "../../base/json.ts";
import { isRunnable } from "../../base/pattern.ts";
import type { Schema, SchemaTable, SchemaType } from "../../catalog/operation.ts";
import { clip, plainText } from "../../catalog/prose.ts";
import { setsFlag } from "../document/keywords.ts";
import { BOUNDS, COUNTS, normalizeSchema, SUBSCHEMA_LISTS, SUBSCHEMAS } from "../document/normalize-schema.ts";
import { type Json, listOf, recordOf, stringOf } from "../document/parse.ts";
import type { Bundle } from "../document/references.ts";
import { discriminatorOf } from "./discriminator.ts";

const MAX_DESCRIPTION_LENGTH = 400;
const MAX_TITLE_LENGTH = 80;
const MAX_EXAMPLE_LENGTH = 80;

export const shortText = (text: unknown, length = MAX_DESCRIPTION_LENGTH): string | undefined =>
  clip(plainText(stringOf(text)?.slice(0, length * 8)), length) || undefined;

function formatOf({ type, format, contentMediaType, contentEncoding }: Json): string | undefined {
  if (contentEncoding === "base64" || format === "base64") return "byte";
  const holdsBytes = typeof contentMediaType === "string" && !contentEncoding && !/json|^text\//.test(contentMediaType);
  return type === "file" || holdsBytes ? "binary" : stringOf(format);
}

const fileAsString = (type: unknown) => (type === "file" ? "string" : type);

function scalarKeywords(source: Json): Schema {
  const schema: Json = { type: Array.isArray(source.type) ? source.type.map(fileAsString) : fileAsString(source.type) };
  for (const key of BOUNDS) if (isNumeric(source[key])) schema[key] = source[key];
  for (const key of COUNTS) if (toDouble(source[key]) <= Number.MAX_SAFE_INTEGER) schema[key] = toDouble(source[key]);
  const example = source.example ?? listOf(source.examples)[0];
  const required = listOf(source.required) as string[];
  // The title of an object or an enum is usually the name of its type, and no label for a field.
  const isScalar = !source.properties && !source.enum && source.type !== "object";
  return defined({
    ...schema,
    title: source.description && isScalar ? shortText(source.title, MAX_TITLE_LENGTH) : undefined,
    description: shortText(source.description ?? source.title),
    enum: source.enum as Schema["enum"],
    const: source.const,
    default: source.default,
    example: (JSON.stringify(example)?.length ?? 0) <= MAX_EXAMPLE_LENGTH ? example : undefined,
    format: formatOf(source),
    required: required.length > 0 ? required : undefined,
    dependentRequired: source.dependentRequired as Schema["dependentRequired"],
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
  const nested = [...SUBSCHEMAS, ...SUBSCHEMA_LISTS].flatMap((key) => schema[key]);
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

  #property(source: unknown): Schema {
    const parts = [source, ...listOf(recordOf(source).allOf)];
    return parts.some((part) => setsFlag(this.bundle.tryFollow(part), "readOnly"))
      ? { readOnly: true }
      : this.convert(source);
  }

  convert(given: unknown): Schema {
    if (given === false) return { not: {} };
    const source = normalizeSchema(recordOf(given), this.bundle);
    const schema = scalarKeywords(source) as Schema & Json;
    if (typeof source.$ref === "string") schema.$ref = this.keyFor(source.$ref);
    if (typeof source.pattern === "string") schema.pattern = source.pattern;
    for (const key of SUBSCHEMAS) if (source[key] !== undefined) schema[key] = this.convert(source[key]);
    for (const key of SUBSCHEMA_LISTS)
      if (listOf(source[key]).length > 0) schema[key] = listOf(source[key]).map((part) => this.convert(part));
    if (isRecord(source.properties))
      schema.properties = mapValues(source.properties, (property) => this.#property(property));
    const extra = source.additionalProperties ?? source.unevaluatedProperties;
    if (extra !== undefined) schema.additionalProperties = isRecord(extra) ? this.convert(extra) : extra !== false;
    for (const [pattern, property] of Object.entries(recordOf(source.patternProperties))) {
      if (isRunnable(pattern))
        schema.patternProperties = { ...schema.patternProperties, [pattern]: this.convert(property) };
      else {
        this.bundle.problems.add("pattern", source, "patternProperties", pattern);
        schema.additionalProperties = true;
      }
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

  /** The keys of every schema that these need. Throws an `UnusableOperationError` where one is broken. */
  closure(schemas: unknown[]): Set<string> {
    const keys = schemas.reduce<Set<string>>((found, schema) => referencesIn(schema, found), new Set());
    for (const key of keys) for (const next of this.#compile(key)) keys.add(next);

    return keys;
  }
}
