// Works out, for each field of a write that holds an id, which reads give the name of that id's record.
import { isRecord, own } from "../base/json.ts";
import { routeKey } from "../catalog/format.ts";
import { pathNames } from "../catalog/match.ts";
import type { NameSource, Operation, Schema, SchemaTable } from "../catalog/operation.ts";
import { placeOf } from "../catalog/places.ts";
import { fieldOf } from "../catalog/schema-view.ts";
import type { LookUp } from "../config/common.ts";
import type { NameSetting } from "../config/display.ts";
import { operationSettings } from "../config/merge.ts";
import { type CompiledOperation, operationNamed } from "./compilation.ts";
import type { Curation } from "./curate.ts";

const NAME_FIELDS = ["display_name", "displayName", "name", "full_name", "fullName", "title", "label"];
const DEFAULT_NAME = NAME_FIELDS.join(" || ");
const ID_FIELD = /^(?:(?:from|to)(?:_|(?=[A-Z])))?(.+?)(?:[_-]ids?|Ids?|IDs?)$/;
const MAX_DEPTH = 3;

const fold = (word: string) => word.replace(/[_-]/g, "").toLowerCase();
const pluralsOf = (word: string) => [`${word}s`, `${word}es`, word.replace(/y$/, "ies"), word];
const isItemRead = ({ route }: CompiledOperation) => /\/\{[^{}]+\}\/?$/.test(route.path);

/** Returns a function that lists the names of a schema's fields, nested ones included. */
function fieldLister(schemas: SchemaTable): (schema: Schema | undefined) => string[] {
  const byReference = new Map<string, string[]>();
  function fieldsOf(schema: Schema | undefined, depth: number): string[] {
    if (!schema || depth > MAX_DEPTH) return [];
    const { $ref, properties = {}, items, allOf = [], oneOf = [], anyOf = [] } = schema;
    const key = `${depth} ${$ref}`;
    if ($ref && !byReference.has(key)) {
      // Store an empty list first, which stops the recursion for a schema that refers to itself.
      byReference.set(key, []);
      byReference.set(key, [...new Set(fieldsOf(own(schemas, $ref), depth))]);
    }
    const writable = Object.entries(properties).filter(([, field]) => !field.readOnly);
    return [
      ...(byReference.get(key) ?? []),
      ...writable.flatMap(([name, field]) => [name, ...fieldsOf(field, depth + 1)]),
      ...[items, ...allOf, ...oneOf, ...anyOf].flatMap((part) => fieldsOf(part, depth)),
    ];
  }
  return (schema) => fieldsOf(schema, 0);
}

function replyFields(shape: unknown): string[] {
  if (Array.isArray(shape)) return shape.flatMap(replyFields);
  return isRecord(shape) ? Object.entries(shape).flatMap(([name, field]) => [name, ...replyFields(field)]) : [];
}

/** False only where the document lists all the fields of the reply, and none of them is a name. */
function mayHaveName({ operation }: CompiledOperation): boolean {
  const fields = replyFields(operation.reply);
  return fields.length === 0 || fields.some((field) => field === "…" || NAME_FIELDS.includes(field));
}

/** The read, with its required values bound to the write's values of the same names. `isComplete` says that all are. */
function bindRead(read: CompiledOperation, write: Operation, schemas: SchemaTable, takesId: boolean) {
  const { parameters, tenantPlaces = [], rules } = read.operation;
  const idPlace = takesId && `path.${pathNames(read.route.path).at(-1)}`;
  const bind: LookUp["bind"] = {};
  let isComplete = true;
  for (const parameter of parameters.filter(({ required, supplied }) => required && !supplied)) {
    const [place, { name }] = [placeOf(parameter), parameter];
    if (place === idPlace || tenantPlaces.includes(place) || rules?.[place]?.default !== undefined) continue;
    const given = write.parameters.find((each) => each.name === name);
    const part = given ? placeOf(given).split(".")[0] : fieldOf(write.body?.schema, name, schemas) && "body";
    // `id` in another path is another record's id.
    const isSameValue = name !== "id" && part !== undefined;
    if (isSameValue) bind[place] = `${part}.${JSON.stringify(name)}`;
    else isComplete = false;
  }
  return { lookUp: { operation: routeKey(read.route), bind }, isComplete };
}

/** The reads that can give names, by the folded last word of their collection's path. */
function readsByCollection(reads: CompiledOperation[]): Map<string, CompiledOperation[]> {
  const candidates = reads.filter((read) => read.route.method === "GET" && mayHaveName(read));
  return Map.groupBy(candidates, (read) => {
    const segments = read.route.path.split("/").filter(Boolean);
    return fold(segments.at(isItemRead(read) ? -2 : -1) ?? "");
  });
}

const collectionPath = ({ route }: CompiledOperation) => route.path.replace(/(\/\{[^{}]+\})?\/?$/, "");

/** `customer_id` finds `/customers` and `/customers/{id}`. Of several collections, it takes the one nearest the write. */
function defaultSource(
  field: string,
  write: CompiledOperation,
  collections: Map<string, CompiledOperation[]>,
  schemas: SchemaTable,
): NameSource | undefined {
  const stem = ID_FIELD.exec(field)?.[1];
  if (!stem) return undefined;
  const usable = [...new Set(pluralsOf(fold(stem)))]
    .flatMap((word) => collections.get(word) ?? [])
    .map((read) => ({ read, ...bindRead(read, write.operation, schemas, isItemRead(read)) }))
    // A path such as `/user` is one record, and not a list of them.
    .filter(({ read, isComplete }) => isComplete && (isItemRead(read) || /s\/?$/.test(read.route.path)));
  const parentOf = (path: string) => path.slice(0, path.lastIndexOf("/") + 1);
  const paths = [...new Set(usable.map(({ read }) => collectionPath(read)))];
  const above = paths.filter((path) => write.route.path.startsWith(parentOf(path)));
  const chosen = above.toSorted((a, b) => b.length - a.length)[0] ?? (paths.length === 1 ? paths[0] : undefined);
  if (chosen === undefined) return undefined;
  const find = (isItem: boolean) =>
    usable.find(({ read }) => collectionPath(read) === chosen && isItemRead(read) === isItem)?.lookUp;
  return { list: find(false), read: find(true), id: `id || ${JSON.stringify(field)}`, name: DEFAULT_NAME };
}

function configuredSource(
  { loaded, name: serviceName, service, compiler }: Curation,
  field: string,
  setting: NameSetting,
  write: CompiledOperation,
  reads: CompiledOperation[],
): NameSource | undefined {
  const selector = Object.keys(service.operations).findLast((each) => own(service.operations[each]?.names, field));
  const isServiceWide = own(service.names, field) !== undefined || selector === undefined;
  const path = ["services", serviceName, ...(isServiceWide ? [] : ["operations", selector]), "names", field];
  const other = setting.service === serviceName ? undefined : setting.service;
  if (other) {
    const otherService = own(loaded.config.services, other);
    if (!otherService || otherService.tenancy !== service.tenancy) {
      // A preset's setting gives way to a project that drops the other service or changes a tenancy.
      if (loaded.locate(path).preset) return undefined;
      throw loaded.mistake([...path, "service"], "name a service that has the same tenancy as this one.");
    }
  }
  function link(key: "list" | "read"): LookUp | undefined {
    const operation = setting[key];
    if (operation === undefined) return undefined;
    if (other && !operation.startsWith("GET /"))
      throw loaded.mistake([...path, key], 'name a read of another service by its path, as in "GET /customers".');
    if (other) return { operation, bind: setting.bind };
    const read = operationNamed(loaded, [...path, key], operation, reads);
    if (!read) return undefined;
    if (key === "read" && pathNames(read.route.path).length === 0)
      throw loaded.mistake([...path, key], "its path has no place for an id. If it lists records, name it as `list`.");
    const { lookUp } = bindRead(read, write.operation, compiler.table, key === "read");
    return { ...lookUp, bind: { ...lookUp.bind, ...setting.bind } };
  }
  const [list, read] = [link("list"), link("read")];
  return (list || read) && { service: other, list, read, id: setting.id ?? "id", name: setting.name ?? DEFAULT_NAME };
}

/** Sets `nameSources` on every write that is not denied. It runs after the record's read has been linked. */
export function linkNameSources(curation: Curation, operations: CompiledOperation[]): void {
  const schemas = curation.compiler.table;
  const reads = operations.filter(({ route }) => route.effect === "read");
  const readsByKey = new Map(reads.map((read) => [routeKey(read.route), read]));
  const collections = readsByCollection(reads);
  const fieldsOf = fieldLister(schemas);
  for (const write of operations.filter(({ route }) => route.effect === "write" && route.writes !== "deny")) {
    const { operation } = write;
    const { names = {}, approval } = operationSettings(curation.settings, operation.settings);
    const record = approval?.record ? readsByKey.get(approval.record.operation) : undefined;
    const bodyFields = fieldsOf(operation.body?.schema);
    // A record, or a body without a schema, can have fields that the document does not list.
    const mayHaveAnyField = record !== undefined || (operation.body !== undefined && bodyFields.length === 0);
    const fields = new Set([
      ...operation.parameters.map(({ name }) => name),
      ...bodyFields,
      ...replyFields(record?.operation.reply),
      ...(mayHaveAnyField ? Object.keys(names) : []),
    ]);
    const tenantFields = (operation.tenantPlaces ?? []).map((place) => place.split(".").at(-1));
    const sources = [...fields].flatMap((field) => {
      const setting = own(names, field);
      if (setting === false || tenantFields.includes(field)) return [];
      const source = setting
        ? configuredSource(curation, field, setting, write, reads)
        : defaultSource(field, write, collections, schemas);
      return source ? [[field, source] as const] : [];
    });
    if (sources.length > 0) operation.nameSources = Object.fromEntries(sources);
  }
}
