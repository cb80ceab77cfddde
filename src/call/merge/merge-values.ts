import { isTruthy } from "../../base/expression/values.ts";
import { evaluateOrNull } from "../../base/expression.ts";
import type { Issue } from "../../base/failure.ts";
import { isRecord, own, textOf } from "../../base/json.ts";
import type { Schema, SchemaTable } from "../../catalog/operation.ts";
import { branchesOf, fieldOf, itemOf, typesOf, view } from "../../catalog/schema-view.ts";
import type { MergeRules } from "../../config/approvals.ts";
import { mayHoldPartOfList } from "../paging/cut-lists.ts";
import { tryParseJson } from "../schema/json-text.ts";

export interface Merged {
  body: unknown;
  issues: Issue[];
  /** The writable fields that neither the record nor the changes have. */
  unread: Set<string>;
  /** The lists that got new items although their own items have no id, so that none could have been matched. */
  unmatchable: Set<string>;
  /** The objects that got another id, and kept fields of the record that they named before. */
  repointed: Set<string>;
  /** The fields that were carried over although they look like a mask of their real value. */
  masked: Set<string>;
  /** The lists that the write takes, and of which the record may hold only a part. */
  cutLists: Set<string>;
}

/** The schema of the write's body, and the fields that configuration says not to carry over. */
interface MergeTarget extends Pick<MergeRules, "leaveOut"> {
  schema: Schema;
  schemas: SchemaTable;
}

type Merging = Omit<Merged, "body"> & Omit<MergeTarget, "schema">;

/** The fields that an object's schema declares, in itself or in any branch. */
export function declaredFields(schema: Schema | undefined, schemas: SchemaTable): string[] {
  const flat = view(schema ?? {}, schemas);
  const holders = [flat, ...branchesOf(flat).map((branch) => view(branch, schemas))];
  return [...new Set(holders.flatMap(({ properties = {} }) => Object.keys(properties)))];
}

const admitsNull = (schema: Schema | undefined) =>
  !schema?.type ? !schema?.enum || schema.enum.includes(null) : typesOf(schema).includes("null");

/** As in `********` or `sk_****1234`. Up to five stars alone may be a rating. */
const isMask = (value: unknown) =>
  typeof value === "string" && value.length > 5 && /^[\w-]{0,12}[*•]{4}[*• -]{0,100}\w{0,8}$/.test(value);

/** One warning then covers a field in all items of a list. */
const withoutIndexes = (path: string) => path.replace(/\[\d+\]/g, "[]");

const idOf = (item: unknown) =>
  isRecord(item) && item.id !== undefined && item.id !== null ? textOf(item.id) : undefined;

/** Whether configuration says not to carry this field over, such as a tax amount whose base is being changed. */
function isLeftOut({ leaveOut }: Merging, place: string, current: object, changes: object): boolean {
  const rule = own(leaveOut, place.replace(/^body\.|\[\d+\]/g, ""));
  return typeof rule === "string" ? isTruthy(evaluateOrNull(rule, current, { changes })) : rule === true;
}

function mergeObject(
  merging: Merging,
  current: Record<string, unknown>,
  changes: Record<string, unknown>,
  schema: Schema | undefined,
  path: string,
): Record<string, unknown> {
  const declared = declaredFields(schema, merging.schemas);
  const { additionalProperties } = view(schema ?? {}, merging.schemas);
  const isFreeForm = additionalProperties === undefined ? declared.length === 0 : additionalProperties !== false;
  const entries: [string, unknown][] = [];
  for (const name of new Set([...Object.keys(current), ...Object.keys(changes), ...declared])) {
    const field = fieldOf(schema, name, merging.schemas);
    const [before, change] = [own(current, name), own(changes, name)];
    const isWritable = field ? !field.readOnly : isFreeForm;
    if (isWritable && Array.isArray(before) && mayHoldPartOfList(current, name))
      merging.cutLists.add(`${path}.${name}`);
    // A change to a field that cannot be written stays in, so that validation refuses it by name.
    if (change !== undefined) entries.push([name, mergeValue(merging, before, change, field, `${path}.${name}`)]);
    else if (!isWritable || (before === null && !admitsNull(field))) continue;
    else if (isLeftOut(merging, `${path}.${name}`, current, changes)) continue;
    else if (before !== undefined)
      entries.push([name, mergeValue(merging, before, undefined, field, `${path}.${name}`)]);
    else merging.unread.add(withoutIndexes(`${path}.${name}`));
  }
  const hasOtherId = idOf(changes) !== undefined && idOf(current) !== undefined && idOf(changes) !== idOf(current);
  // A reference's `type` stays right for another record of its kind.
  const keepsFields = entries.some(([name]) => name !== "type" && own(changes, name) === undefined);
  if (hasOtherId && keepsFields && path !== "body") merging.repointed.add(path);
  return Object.fromEntries(entries);
}

/** An item's changes without its `id`, which only chooses the item and need not be writable. */
function withoutId(item: unknown): unknown {
  const { id: _, ...rest } = item as Record<string, unknown>;
  return rest;
}

function mergeList(merging: Merging, current: unknown[], changes: unknown[], item: Schema | undefined, path: string) {
  const ids = current.map(idOf);
  const knownIds = new Set(ids);
  const byId = new Map<string | undefined, unknown>();
  for (const [index, change] of changes.entries()) {
    const id = idOf(change);
    if (id === undefined) continue;
    const issue = { path: `${path}[${index}].id`, code: "merge" };
    if (!knownIds.has(id))
      merging.issues.push({ ...issue, expected: "the id of one of the record's items, or no id to add an item" });
    else if (byId.has(id)) merging.issues.push({ ...issue, expected: "each item once" });
    else if (ids.indexOf(id) !== ids.lastIndexOf(id))
      merging.issues.push({
        ...issue,
        expected: "an id that only one item has. Send the whole record without `merge`",
      });
    byId.set(id, withoutId(change));
  }
  const kept = current.map((before, index) =>
    mergeValue(merging, before, byId.get(idOf(before)), item, `${path}[${index}]`),
  );
  const added = changes.filter((change) => idOf(change) === undefined);
  if (added.length > 0 && knownIds.has(undefined)) merging.unmatchable.add(path);
  return [...kept, ...added];
}

function mergeValue(
  merging: Merging,
  current: unknown,
  given: unknown,
  schema: Schema | undefined,
  path: string,
): unknown {
  if (given === undefined && isMask(current)) merging.masked.add(withoutIndexes(path));
  // An object or a list may be given as JSON text, as anywhere else in a request.
  const isStructured = isRecord(current) || Array.isArray(current);
  const change = isStructured && typeof given === "string" ? (tryParseJson(given) ?? given) : given;
  if (isRecord(current) && (change === undefined || isRecord(change)))
    return mergeObject(merging, current, change ?? {}, schema, path);

  // A list of plain values, such as tag ids, is replaced whole.
  const items = Array.isArray(current) ? current : [];
  const holdsObjects =
    items.some(isRecord) || (Array.isArray(change) && change.some((item) => idOf(item) !== undefined));
  if (!holdsObjects || (change !== undefined && !Array.isArray(change))) return change === undefined ? current : change;
  if (change?.length === 0)
    merging.issues.push({
      path,
      code: "merge",
      expected: "items to change or add. To remove items, send the whole record without `merge`",
    });
  return mergeList(merging, items, change ?? [], itemOf(schema, merging.schemas), path);
}

/** Lays changes over a record, and keeps only the fields that the schema lets a request write. */
export function mergeValues(record: unknown, changes: unknown, { schema, schemas, leaveOut }: MergeTarget): Merged {
  const merging: Merging = {
    schemas,
    leaveOut,
    issues: [],
    unread: new Set(),
    unmatchable: new Set(),
    repointed: new Set(),
    masked: new Set(),
    cutLists: new Set(),
  };
  const body = mergeValue(merging, record, changes, schema, "body");
  const { issues, unread, unmatchable, repointed, masked, cutLists } = merging;
  return { body, issues, unread, unmatchable, repointed, masked, cutLists };
}
