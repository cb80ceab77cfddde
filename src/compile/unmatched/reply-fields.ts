import { distance } from "fastest-levenshtein";
import { isRecord } from "../../base/json.ts";
import { nearest } from "../../base/nearest.ts";
import { asList } from "../document/keywords.ts";
import { type Json, recordOf } from "../document/parse.ts";
import type { DocumentSchema } from "../operation/reply-schemas.ts";

/** The fields that some schemas declare at one level. Lists count as their items. */
interface Level {
  fields: Map<string, DocumentSchema[]>;
  /** Whether a value may also have fields that the document does not name. */
  isOpen: boolean;
}

/** A name that the document lacks, with what was probably meant. */
export interface Mismatch {
  name: string;
  suggestion?: string;
}

const COMBINATORS = ["allOf", "oneOf", "anyOf", "then", "else", "items", "prefixItems"];
const SCALAR_TYPES = /^(string|number|integer|boolean|null)$/;

/** A schema with all the schemas that it refers to or combines. */
function partsOf({ bundle, schema }: DocumentSchema): Json[] {
  const parts = new Set([schema]);
  const references = new Set<unknown>();
  for (const part of parts) {
    if (!isRecord(part)) continue;
    const subtypes = Object.values(recordOf(recordOf(part.discriminator).mapping));
    for (const $ref of [part.$ref, ...subtypes]) {
      if (typeof $ref !== "string" || references.has($ref)) continue;
      references.add($ref);
      parts.add(bundle.tryFollow({ $ref }));
    }
    for (const key of COMBINATORS) for (const each of asList(part[key] ?? [])) parts.add(each);
  }
  return [...parts].filter(isRecord);
}

function levelOf(schemas: DocumentSchema[]): Level {
  const level: Level = { fields: new Map(), isOpen: false };
  for (const { bundle, schema } of schemas) {
    const parts = partsOf({ bundle, schema });
    const properties = parts.flatMap((part) => Object.entries(recordOf(part.properties)));
    for (const [name, field] of properties) {
      if (!level.fields.has(name)) level.fields.set(name, []);
      level.fields.get(name)?.push({ bundle, schema: field });
    }
    const types = parts.flatMap(({ type }) => asList(type ?? [])).filter((type) => type !== "array");
    const isScalar = types.length > 0 && types.every((type) => SCALAR_TYPES.test(String(type)));
    const allowsMore = parts.some((part) => part.additionalProperties || part.patternProperties || part.discriminator);
    if (allowsMore || (properties.length === 0 && !isScalar)) level.isOpen = true;
  }
  return level;
}

/** Every field at any depth, nearest the top first. A schema that is used twice is listed under its first path. */
function allFields(roots: DocumentSchema[]): { keys: string[]; schemas: DocumentSchema[] }[] {
  const found = [{ keys: [] as string[], schemas: roots }];
  const seen = new Set<unknown>();
  for (const { keys, schemas } of found)
    for (const [name, fields] of levelOf(schemas).fields) {
      const unseen = fields.filter(({ schema }) => !seen.has(schema));
      for (const { schema } of unseen) if (isRecord(schema)) seen.add(schema);
      if (unseen.length > 0) found.push({ keys: [...keys, name], schemas: unseen });
    }
  return found;
}

/** Where other names are allowed too, only a name that is very like a declared one is taken for a mistake. */
function mismatchIn({ fields, isOpen }: Level, name: string): Mismatch | undefined {
  const suggestion = nearest(name, fields.keys());
  const isTypo = suggestion && distance(name.toLowerCase(), suggestion.toLowerCase()) <= Math.min(2, name.length / 3);
  return isOpen && !isTypo ? undefined : { name, suggestion };
}

const everySchemaIn = (roots: DocumentSchema[]) => allFields(roots).flatMap(({ schemas }) => schemas);

/** Follows a path of keys, in which `*` is any key and `**` any depth. */
export function findFields(
  roots: DocumentSchema[],
  keys: string[],
): { schemas: DocumentSchema[]; mismatch?: Mismatch } {
  let schemas = roots;
  for (const key of keys) {
    if (key === "**") {
      schemas = everySchemaIn(schemas);
      continue;
    }
    const level = levelOf(schemas);
    const next = key === "*" ? [...level.fields.values()].flat() : (level.fields.get(key) ?? []);
    if (key === "*" && level.isOpen) next.push(...schemas.slice(0, 1).map(({ bundle }) => ({ bundle, schema: {} })));
    if (next.length > 0) {
      schemas = next;
      continue;
    }
    const mismatch = mismatchIn(level, key);
    // The field may exist at another depth, as when `cost` is written for `items.cost`.
    const elsewhere = mismatch && allFields(roots).find((field) => field.keys.at(-1) === key);
    return { schemas: [], mismatch: elsewhere ? { name: key, suggestion: elsewhere.keys.join(".") } : mismatch };
  }
  return { schemas };
}

/** Looks for an XML element at any depth. It is named after its property, or by the `xml.name` of its schema. */
export function findUnknownElement(roots: DocumentSchema[], name: string): Mismatch | undefined {
  const schemas = everySchemaIn(roots);
  const level = levelOf(schemas);
  for (const { xml, $ref } of schemas.flatMap(partsOf))
    for (const other of [recordOf(xml).name, typeof $ref === "string" && $ref.split("/").at(-1)])
      if (typeof other === "string") level.fields.set(other, []);
  const localName = name.replace(/^\w+:/, "");
  return level.fields.has(name) || level.fields.has(localName) ? undefined : mismatchIn(level, localName);
}

/** The first of `names` that is no field at any depth. */
export function findUnknownName(roots: DocumentSchema[], names: string[]): Mismatch | undefined {
  const level = levelOf(everySchemaIn(roots));
  return names.flatMap((name) => (level.fields.has(name) ? [] : (mismatchIn(level, name) ?? [])))[0];
}
