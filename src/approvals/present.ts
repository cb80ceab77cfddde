import { canonicalJson, isNumeric, isRecord, own, textOf } from "../base/json.ts";
import type { Schema, SchemaTable } from "../catalog/operation.ts";
import { parameterAt } from "../catalog/places.ts";
import { fieldOf, itemOf } from "../catalog/schema-view.ts";
import type { Call } from "../policy/call.ts";
import { type CarriedFile, isMarkedFile } from "../upstream/files/content.ts";
import type { MarkedFile } from "../upstream/files/reference.ts";
import { type Change, labelOf, type ShownValue } from "./content.ts";

const MAX_CHANGES = 3000;

// The place of the field `key` inside `place`. A key that could be misread as a path is quoted.
const childPlace = (place: string, key: string) =>
  /^[\p{L}\p{N}_$@-]+$/u.test(key) ? `${place}${place && "."}${key}` : `${place}[${JSON.stringify(key)}]`;
const isLeaf = (value: unknown) =>
  Array.isArray(value)
    ? value.every((item) => !isRecord(item) && !Array.isArray(item))
    : !isRecord(value) || Object.keys(value).length === 0;

function leaves(value: unknown, place: string, schema: Schema | undefined, schemas: SchemaTable): ShownValue[] {
  if (isMarkedFile(value) || isLeaf(value)) return [{ place, label: labelOf(schema), value }];
  if (Array.isArray(value))
    return value.flatMap((item, at) =>
      leaves(
        item,
        `${place}[${at}]`,
        { ...schema, ...itemOf(schema, schemas), items: itemOf(schema, schemas)?.items },
        schemas,
      ),
    );
  return Object.entries(value as object).flatMap(([key, item]) =>
    leaves(item, childPlace(place, key), fieldOf(schema, key, schemas), schemas),
  );
}

/** Every value that will be sent, with its label from the document. */
export function valuesOf({ input, operation, schemas }: Call, files: Map<MarkedFile, CarriedFile>): ShownValue[] {
  const parameters = (["path", "query", "headers", "cookies"] as const).flatMap((part) =>
    Object.entries(input[part]).flatMap(([name, value]) => {
      const parameter = parameterAt(operation, `${part}.${name}`);
      return leaves(
        value,
        childPlace(part, name),
        parameter && { ...parameter.schema, description: parameter.description },
        schemas,
      );
    }),
  );
  const body = input.body === undefined ? [] : leaves(input.body, "body", operation.body?.schema, schemas);
  return [...parameters, ...body].map((shown) =>
    isMarkedFile(shown.value)
      ? { ...shown, value: { ...files.get(shown.value), handle: undefined }, file: true }
      : shown,
  );
}

interface Comparison {
  schemas: SchemaTable;
  replaces: boolean;
}

function lines(
  kind: Change["kind"],
  value: unknown,
  place: string,
  schema: Schema | undefined,
  schemas: SchemaTable,
): Change[] {
  const sides = (item: unknown) => (kind === "added" ? { after: item } : { before: item });
  return leaves(value, place, schema, schemas).map(({ place, label, value }) => ({
    place,
    label,
    kind,
    ...sides(value),
  }));
}

/** Lines are paired by id where the present ones have ids: one that is sent without its id is a new line. */
function compareLists(
  before: unknown[],
  after: unknown[],
  place: string,
  schema: Schema | undefined,
  how: Comparison,
): Change[] {
  const idOf = (item: unknown) => (isRecord(item) && item.id !== undefined ? textOf(item.id) : undefined);
  const byId = before.length > 0 && before.every((item) => idOf(item) !== undefined);
  const indexById = new Map(before.map((item, at) => [idOf(item), at]));
  const partners = after.map((item, at) => {
    if (!byId) return at;
    const partner = indexById.get(idOf(item)) ?? -1;
    // A second line with the same id is one line more, and must not pass for unchanged.
    indexById.delete(idOf(item));
    return partner;
  });
  const item = itemOf(schema, how.schemas);
  const kept = new Set(partners);
  return [
    ...after.flatMap((each, at) =>
      compare(before[partners[at] ?? -1], each, `${place}[${at}]`, item, { ...how, replaces: true }),
    ),
    ...before.flatMap((each, at) =>
      kept.has(at) ? [] : lines("removed", each, `${place}[${byId ? `id ${idOf(each)}` : at}]`, item, how.schemas),
    ),
  ];
}

function compare(
  before: unknown,
  after: unknown,
  place: string,
  schema: Schema | undefined,
  how: Comparison,
): Change[] {
  if (before === undefined) return lines("added", after, place, schema, how.schemas);
  if (Array.isArray(before) && Array.isArray(after) && !(isLeaf(before) && isLeaf(after)))
    return compareLists(before, after, place, schema, how);
  if (!isRecord(before) || !isRecord(after)) {
    // Many APIs return as text a number that they take as a number, or the reverse.
    const isSameNumber = (isNumeric(before) || isNumeric(after)) && textOf(before) === textOf(after);
    const same = isSameNumber || canonicalJson(before) === canonicalJson(after);
    return [{ place, label: labelOf(schema), before, after, kind: same ? "same" : "changed" }];
  }
  return [...new Set([...Object.keys(after), ...Object.keys(before)])].flatMap((key) => {
    const field = fieldOf(schema, key, how.schemas);
    if (Object.hasOwn(after, key)) return compare(own(before, key), after[key], childPlace(place, key), field, how);
    const atRisk = how.replaces && field && !field.readOnly && before[key] !== null && textOf(before[key]) !== "[]";
    return lines(atRisk ? "unsent" : "same", before[key], childPlace(place, key), field, how.schemas);
  });
}

/** Compares the current record with the write's body. Undefined if the result is too long for a person to read. */
export function changesOf({ route, operation, schemas }: Call, record: unknown, body: unknown): Change[] | undefined {
  const schema = operation.body?.schema;
  const { tenantPlaces = [] } = operation;
  const bare =
    body === undefined || (isRecord(body) && Object.keys(body).every((key) => tenantPlaces.includes(`body.${key}`)));
  const comparable = !bare && (isRecord(body) || (Array.isArray(body) && Array.isArray(record)));
  const changes =
    route.method === "DELETE" || !comparable
      ? lines(route.method === "DELETE" && bare ? "removed" : "present", record, "", undefined, schemas)
      : compare(record, body, "", schema, { schemas, replaces: route.method === "PUT" });
  return changes.length <= MAX_CHANGES ? changes : undefined;
}

/** How a record differs from what it was. */
export function differencesOf(before: unknown, after: unknown): Change[] {
  const how = { schemas: {}, replaces: false };
  return compare(before, after, "", undefined, how).flatMap((change): Change[] => {
    if (change.kind !== "same") return [change];
    return change.after === undefined ? [{ ...change, kind: "removed" }] : [];
  });
}
