import { textOf } from "../../base/json.ts";
import { dropPaths, keepPaths, valueAt, withValueAt } from "../../base/paths.ts";
import { REPLIES_PER_FILE } from "../../catalog/discovery.ts";
import type { BlobKey } from "../../catalog/format.ts";
import type { Shape } from "../../catalog/operation.ts";
import { operationSettings } from "../../config/merge.ts";
import type { Settings } from "../../config/settings.ts";
import type { Compilation, CompiledService } from "../compilation.ts";
import { asList } from "../document/keywords.ts";
import { type Json, listOf, recordOf, stringOf } from "../document/parse.ts";
import type { Bundle } from "../document/references.ts";
import { replySchemaFinder } from "../operation/reply-schemas.ts";
import { shortText } from "../operation/schemas.ts";

const MAX_FIELDS = { read: 200, write: 60 };
const MAX_DESCRIBED_FIELDS = 80;
const MAX_DEPTH = 6;
const MAX_NESTED_COMBINATORS = 7;
const MAX_ENUM_VALUES = 12;
const MAX_DESCRIPTION_LENGTH = 60;

/** One level of a schema, with its references and combinators merged. */
interface Merged {
  types: string[];
  values: unknown[];
  properties: Map<string, unknown>;
  /** Undefined where the document does not say which fields are always present. */
  required?: string[];
  items?: unknown;
  format?: string;
  description?: string;
}

function merge(bundle: Bundle, given: unknown, nesting = 0): Merged {
  const schema: Json = nesting > MAX_NESTED_COMBINATORS ? {} : bundle.tryFollow(given);
  const mergeEach = (list: unknown) => listOf(list).map((part) => merge(bundle, part, nesting + 1));
  const own: Merged = {
    types: [...asList(schema.type ?? []).map(String), ...(schema.nullable || schema["x-nullable"] ? ["null"] : [])],
    values: "const" in schema ? [schema.const] : listOf(schema.enum),
    properties: new Map(Object.entries(recordOf(schema.properties))),
    required: Array.isArray(schema.required) ? schema.required.map(String) : undefined,
    items: schema.items,
    format: stringOf(schema.format),
    description: stringOf(schema.description),
  };
  const always = [own, ...mergeEach(schema.allOf)];
  const branches = mergeEach(schema.oneOf ?? schema.anyOf);
  const parts = [...always, ...branches];
  // A field of a union is always present only if every branch that is an object requires it.
  const objects = branches.filter(({ properties }) => properties.size > 0);
  const inEveryBranch = (objects[0]?.required ?? []).filter((name) =>
    objects.every(({ required }) => required?.includes(name)),
  );
  const isEnumerated = branches.every(({ values, types }) => values.length > 0 || types.join() === "null");
  const properties = new Map<string, unknown>();
  for (const part of parts)
    for (const [name, field] of part.properties)
      properties.set(
        name,
        properties.has(name) ? { [always.includes(part) ? "allOf" : "anyOf"]: [properties.get(name), field] } : field,
      );
  return {
    types: [...new Set(parts.flatMap(({ types }) => types))],
    values: [...new Set((isEnumerated ? parts : always).flatMap(({ values }) => values))],
    properties,
    required: parts.some(({ required }) => required)
      ? [...always.flatMap(({ required }) => required ?? []), ...inEveryBranch]
      : undefined,
    items: parts.find(({ items }) => items)?.items,
    format: parts.find(({ format }) => format)?.format,
    description: parts.find(({ description }) => description)?.description,
  };
}

/** A value without fields, as `'open'|'paid'|null` or `string(date)`. */
function typeText({ types, values, format, properties }: Merged): string {
  const listed = values
    .filter((value) => value !== null)
    .map((value) => (typeof value === "string" ? `'${value}'` : textOf(value)));
  const withFormat = (type: string) => (type === "string" && format?.startsWith("date") ? `string(${format})` : type);
  const names =
    listed.length > 0 ? listed.slice(0, MAX_ENUM_VALUES) : types.filter((type) => type !== "null").map(withFormat);
  if (listed.length > MAX_ENUM_VALUES) names.push("…");
  if (names.length === 0) return properties.size > 0 ? "object" : "any";
  return [...names, ...(types.includes("null") ? ["null"] : [])].join("|");
}

/** Whether `keep` and `drop` let the field at `keys` leave the gateway. */
function isVisible({ keep, drop }: Settings, keys: string[], field: Merged): boolean {
  if (!keep && !drop) return true;
  const mayHaveFields = field.properties.size > 0 || field.items || field.types.includes("object");
  const sample = withValueAt({}, keys, mayHaveFields ? {} : 0);
  return valueAt(dropPaths(keep ? keepPaths(sample, keep) : sample, drop ?? []), keys) !== undefined;
}

/** Opens objects breadth first, so that the fields nearest the top are the ones that fit. */
function outlineOf(bundle: Bundle, root: unknown, settings: Settings, maxFields: number): Shape {
  const result: Shape[] = [];
  const queue = [
    { schema: merge(bundle, root), keys: [] as string[], depth: 0, put: (shape: Shape): unknown => result.push(shape) },
  ];
  let [fieldCount, described] = [0, 0];
  for (const { schema, keys, depth, put } of queue) {
    const { items, properties, required } = schema;
    // The reply and its rows are opened even where they have more fields than fit.
    const hasRoom = keys.length <= 1 ? fieldCount < maxFields : fieldCount + properties.size <= maxFields;
    if (items && depth <= 2 * MAX_DEPTH) {
      const list: Shape[] = [];
      put(list);
      queue.push({ schema: merge(bundle, items), keys, depth: depth + 1, put: (shape) => list.push(shape) });
    } else if (properties.size > 0 && keys.length < MAX_DEPTH && hasRoom) {
      const object: Record<string, Shape> = Object.create(null);
      put(object);
      // Some APIs give an id in place of an object, unless the request asks to expand it.
      const otherTypes = schema.types.filter((type) => type !== "object" && type !== "null");
      if (otherTypes.length > 0) object["(or)"] = otherTypes.join("|");
      fieldCount += properties.size;
      for (const [name, given] of properties) {
        const field = merge(bundle, given);
        if (!isVisible(settings, [...keys, name], field)) continue;
        const isNullableContainer = field.types.includes("null") && (field.items || field.properties.size > 0);
        const key = isNullableContainer || (required && !required.includes(name)) ? `${name}?` : name;
        object[key] = "any";
        queue.push({
          schema: field,
          keys: [...keys, name],
          depth: depth + 1,
          put: (shape) => Object.assign(object, { [key]: shape }),
        });
      }
    } else {
      const description = described++ < MAX_DESCRIBED_FIELDS && shortText(schema.description, MAX_DESCRIPTION_LENGTH);
      put(description ? `${typeText(schema)} // ${description}` : typeText(schema));
    }
  }
  return result[0] ?? "any";
}

/** The files of a service's reply outlines for `describe`. They are kept out of the shards, which every call parses. */
export function compileReplyOutlines(
  service: CompiledService,
  bundle: Bundle,
  store: Compilation["store"],
): BlobKey<(Shape | null)[]>[] {
  const repliesOf = replySchemaFinder(bundle);
  const outlines = service.operations.map((compiled) => {
    const { route, operation } = compiled;
    if (operation.reply === undefined) return null;
    const anyOf = repliesOf(compiled).map(({ schema }) => schema);
    const settings = operationSettings(service.entry.settings, operation.settings);
    return outlineOf(bundle, { anyOf }, settings, MAX_FIELDS[route.effect]);
  });
  const files = Map.groupBy(outlines, (_, index) => Math.floor(index / REPLIES_PER_FILE));
  return [...files.values()].map((file) => store(file));
}
