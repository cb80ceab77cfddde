import { isBlank } from "../../base/expression.ts";
import { isNumeric, isRecord, textOf } from "../../base/json.ts";
import { keysOf, valueAt } from "../../base/paths.ts";
import {
  CONTENT,
  describesList,
  ENVELOPE,
  foldName,
  NOT_ROWS,
  ROWS,
  ROWS_IF_ALONE,
  TOTAL,
} from "../../catalog/paging-names.ts";
import type { Call } from "../../policy/call.ts";
import type { Answer } from "../../upstream/answer.ts";
import { mediaTypeOf } from "../../upstream/decode/reply-headers.ts";
import { linesOf } from "./lines.ts";

/** The rows of one reply. */
export interface Rows {
  /** The path to the list; empty where the reply itself is the list. */
  keys: string[];
  items: unknown[];
  /** Set for CSV and JSON lines, whose rows are lines of text. It is empty where the text has no header line. */
  header?: string;
  /** Nothing shows whether `header` is a header or the first row. */
  headerMayBeRow?: boolean;
}

const MAX_DEPTH = 8;
const NOT_XML_ROW = /^(header|request|query|parameters?|link)$/;

/** Every list in a reply that is not inside another list, the shallowest first. */
export function listsIn(data: unknown, keys: string[] = []): Rows[] {
  if (Array.isArray(data)) return [{ keys, items: data }];
  if (!isRecord(data) || keys.length >= MAX_DEPTH) return [];
  const under = (accepts: (name: string) => boolean) =>
    Object.entries(data).flatMap(([key, value]) => (accepts(foldName(key)) ? listsIn(value, [...keys, key]) : []));
  const lists = under((name) => !NOT_ROWS.test(name));
  if (lists.length > 0) return lists.sort((a, b) => a.keys.length - b.keys.length);
  return under((name) => ROWS_IF_ALONE.test(name)).filter(({ items }) => isRecord(items[0]) && !relationOf(items[0]));
}

/** The relation of a link object, as in `{ rel: "next", href }`. */
export const relationOf = (link: unknown): unknown =>
  isRecord(link) ? (link.rel ?? link["@rel"] ?? link.relation) : undefined;

/** The size of the largest object that holds only records, which is how some APIs give rows by their ids. */
export function largestDictionary(data: unknown, depth = 0): number {
  if (!isRecord(data) || depth >= MAX_DEPTH) return 0;
  const values = Object.values(data);
  if (values.length > 1 && values.every(isRecord) && Object.keys(data).every((key) => /\d/.test(key)))
    return values.length;
  return values.reduce<number>((largest, value) => Math.max(largest, largestDictionary(value, depth + 1)), 0);
}

/** Whether the reply holds only this list and fields that describe it, unlike a record that has a list. */
export function isBareList(data: unknown, keys: string[]): boolean {
  return keys.every((key, depth) => {
    const parent = valueAt(data, keys.slice(0, depth));
    const belongs = (name: string) => name === key || describesList(name) || ENVELOPE.test(foldName(name));
    return isRecord(parent) && Object.keys(parent).every(belongs);
  });
}

/** Whether `total` adds up a field of the rows, or that field times a quantity, as in a cart. Then it is no count. */
export function isSumOfRows(total: number, items: unknown[]): boolean {
  if (total === items.length) return false;
  const rows = items.filter(isRecord);
  const names = Object.keys(rows[0] ?? {}).filter((name) => !/id$/i.test(name));
  const quantity = names.find((name) => /^(qty|quantity)$/i.test(name));
  const sumOf = (name: string, factor?: string) =>
    rows.reduce((sum, row) => sum + Number(textOf(row[name])) * (factor ? Number(textOf(row[factor])) : 1), 0);
  const isTotal = (sum: number) => Math.abs(sum - total) < 1e-6;
  return names.some((name) => isTotal(sumOf(name)) || (quantity !== undefined && isTotal(sumOf(name, quantity))));
}

/** Whether a list is as long as pages usually are. Upstreams cap their lists at round numbers. */
export const isRoundLength = (length: number): boolean => length >= 10 && length % 5 === 0;

/** The parts of a reply that is written as `[paging fields, rows]`. Such pages can be counted, but not merged. */
export function asPair(data: unknown): { fields: Record<string, unknown>; items: unknown[] } | undefined {
  if (!Array.isArray(data) || data.length !== 2) return undefined;
  const [fields, items] = data;
  const isPair =
    isRecord(fields) && (Array.isArray(items) || (items === null && Object.keys(fields).some(describesList)));
  return isPair ? { fields, items: items ?? [] } : undefined;
}

/** The rows at a known path. Many APIs leave an empty list out, so it counts as empty in an otherwise usual reply. */
function rowsAt(call: Call, data: Record<string, unknown>, keys: string[]): Rows | undefined {
  const value = valueAt(data, keys);
  // XML, and JSON that was made from it, writes a list of one row as that row.
  if (value !== undefined && keys.length > 0) return { keys, items: isBlank(value) ? [] : [value].flat() };
  const isExpected = (name: string) =>
    name === keys[0] || describesList(name) || valueAt(call.operation.reply, [name]) !== undefined;
  const mayBeRows = (name = "") => name === keys.at(-1) || ROWS.test(foldName(name));
  const hasOtherList =
    Object.values(data).some((field) => Array.isArray(field) && field.length > 0) ||
    listsIn(data).some((list) => list.items.length > 0 && mayBeRows(list.keys.at(-1)));
  const names = Object.keys(data);
  return !hasOtherList && (names.length === 0 || names.some(isExpected)) ? { keys, items: [] } : undefined;
}

/** The folded name of a total that is named after its list, as `total_orders` is. */
export const totalNameOf = (keys: string[]): string => `total${foldName(keys.at(-1) ?? "") || "count"}`;

function countedLists(data: unknown, lists: Rows[]): Rows[] {
  const names = Object.keys(data as object).map(foldName);
  return lists.filter(({ keys }) => names.includes(totalNameOf(keys)));
}

/** Where the rows are not known: the list that a total is named after, or else the longest of the shallowest. */
export function likeliestList(data: unknown): Rows | undefined {
  const lists = listsIn(data).sort((a, b) => a.keys.length - b.keys.length || b.items.length - a.items.length);
  return (lists.length > 1 && countedLists(data, lists)[0]) || lists[0];
}

function guessRows(data: unknown, paged: boolean): Rows | undefined {
  const lists = listsIn(data);
  if (!paged) return lists.length === 1 ? lists.find(({ keys }) => isBareList(data, keys)) : undefined;
  // If the reply says that it has no rows, do not take another list in it, such as its columns, for the rows.
  const saysNone = Object.entries(data as object).some(([name, value]) => TOTAL.test(foldName(name)) && value === 0);
  const filled = lists.filter(({ items }) => items.length > 0 && !saysNone);
  const topLevel = lists.filter(({ keys }) => keys.length === 1);
  const named = lists.filter(({ keys }) => ROWS.test(foldName(keys.at(-1) ?? "")));
  // A list at the top that holds no records, such as of notices, gives way to one inside the reply's content.
  const inContent = topLevel.some(({ items }) => isRecord(items[0]))
    ? []
    : lists.filter(({ keys }) => keys.length > 1 && CONTENT.test(foldName(keys[0] ?? "")));
  const onlyOne = [named, countedLists(data, topLevel), inContent, topLevel, filled].find(
    (candidates) => candidates.length === 1,
  );
  return onlyOne?.[0] ?? (filled.length === 0 ? lists.find(({ items }) => items.length === 0) : undefined);
}

/** XML with at most one row has no array, so the row is found as the innermost element that is alone in its parent. */
export function loneXmlRow(element: Record<string, unknown>, keys: string[] = []): Rows | undefined {
  const names = Object.keys(element);
  const totals = names.filter((name) => TOTAL.test(foldName(name)));
  const isEnvelope = keys.length === 1 || totals.some((name) => name.toLowerCase() !== "total");
  if (isEnvelope && totals.some((name) => element[name] === "0")) return { keys: [...keys, "item"], items: [] };
  const content = names.filter((name) => !name.startsWith("@") && !describesList(name));
  // An envelope has text such as a title or a date beside its row.
  const children =
    isEnvelope && content.length > 1
      ? content.filter((name) => isRecord(element[name]) && !NOT_XML_ROW.test(foldName(name)))
      : content;
  const [name = ""] = children;
  const child = children.length === 1 ? element[name] : undefined;
  if (isRecord(child)) return loneXmlRow(child, [...keys, name]);
  if (child === "") return { keys: [...keys, name], items: [] };
  return keys.length > 1 && !isEnvelope ? { keys, items: [element] } : undefined;
}

/** Whether the element at `keys` is named as a row of its parent, as `order` is in `orders`. */
function isNamedAsRow(keys: string[]): boolean {
  const [parent = "", name = ""] = keys.slice(-2).map(foldName);
  return name !== "" && (parent === `${name}s` || parent === `${name}list` || /^(item|row|record|entry)$/.test(name));
}

/** The only list in XML may belong to a single row, as the lines of one `order` in `orders` do. */
function enclosingXmlRow(data: unknown, { keys }: Rows): Rows | undefined {
  for (let depth = 2; depth < keys.length; depth++) {
    const path = keys.slice(0, depth);
    const element = valueAt(data, path) as object;
    const hasId = Object.keys(element).some((field) => foldName(field) === "id");
    if (hasId || isNamedAsRow(path)) return { keys: path, items: [element] };
  }
  return undefined;
}

function guessXmlRows(data: Record<string, unknown>): Rows | undefined {
  if (listsIn(data).length === 0) return loneXmlRow(data);
  const guessed = guessRows(data, true);
  return guessed && (enclosingXmlRow(data, guessed) ?? guessed);
}

/** Finds a reply's rows. `knownKeys` is where an earlier page had them. */
export function rowsOf(call: Call, { data, reply }: Answer, paged: boolean, knownKeys?: string[]): Rows | undefined {
  if (Array.isArray(data)) return asPair(data) ? undefined : { keys: [], items: data };
  if (typeof data === "string") return paged ? linesOf(data, reply.headers) : undefined;
  if (!isRecord(data)) return undefined;
  if (knownKeys) return rowsAt(call, data, knownKeys);
  const configured = call.settings.rows ? rowsAt(call, data, keysOf(call.settings.rows)) : undefined;
  const isXml = /xml$/.test(mediaTypeOf(reply.headers));
  if (configured || !isXml) return configured ?? guessRows(data, paged);
  if (paged) return guessXmlRows(data);
  const lone = listsIn(data).length === 0 ? loneXmlRow(data) : undefined;
  return lone && isNamedAsRow(lone.keys) ? lone : guessRows(data, false);
}

/** The names of the numbers beside the rows that differ from page to page, such as a subtotal. */
export function perPageFields(pages: { data: unknown }[]): string[] {
  const numbersIn = (value: unknown, keys: string[]): string[][] =>
    isRecord(value) && keys.length < MAX_DEPTH
      ? Object.entries(value).flatMap(([key, item]) => numbersIn(item, [...keys, key]))
      : isNumeric(value)
        ? [keys]
        : [];
  const differs = (keys: string[]) => new Set(pages.map(({ data }) => textOf(valueAt(data, keys) ?? null))).size > 1;
  return numbersIn(pages.at(-1)?.data, [])
    .filter(differs)
    .map((keys) => keys.join("."));
}

interface PageOfRows {
  data: unknown;
  rows: Rows;
}

/** Joins a list that stands beside the rows. A list with one plain value for each row is a column, and keeps repeats. */
function joinLists(pages: PageOfRows[], keys: string[]): unknown[] {
  const lists = pages.map(({ data }) => [valueAt(data, keys) ?? []].flat());
  const isColumn =
    new Set(lists.map(textOf)).size > 1 &&
    pages.every(({ data, rows }, at) => lists[at]?.length === [valueAt(data, rows.keys)].flat().length) &&
    !lists.flat().some(isRecord);
  if (isColumn) return pages.flatMap(({ rows }, at) => lists[at]?.slice(-rows.items.length) ?? []);
  return [...new Map(lists.flat().map((item) => [textOf(item), item])).values()];
}

/** The value at `keys` for all pages together. What describes a page, and any plain value, is the last page's. */
function mergeAt(pages: PageOfRows[], keys: string[], rowKeys: string[]): unknown {
  const leadsToRows = keys.every((key, depth) => key === rowKeys[depth]);
  if (leadsToRows && keys.length === rowKeys.length) return pages.flatMap(({ rows }) => rows.items);
  const values = pages.map(({ data }) => valueAt(data, keys));
  const isPerPage = !leadsToRows && describesList(keys.at(-1) ?? "");
  if (!leadsToRows && values.some(Array.isArray) && !(isPerPage && keys.length > 1)) return joinLists(pages, keys);
  if (isPerPage || keys.length >= MAX_DEPTH || !values.some(isRecord)) return values.at(-1);
  const names = new Set(values.flatMap((value) => (isRecord(value) ? Object.keys(value) : [])));
  const entries = [...names].map((name) => {
    // Beside the rows, a plain value that only an earlier page had is likely its cursor. Deeper, it belongs to a table.
    const earlier = leadsToRows
      ? undefined
      : values.map((value) => valueAt(value, [name])).findLast((each) => each !== undefined);
    const merged = mergeAt(pages, [...keys, name], rowKeys);
    return [name, merged === undefined ? earlier : merged];
  });
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}

/** The last page's own fields around every page's rows. Lists and tables beside them, such as included records, add up. */
export function mergePages(pages: PageOfRows[]): unknown {
  const { rows } = pages.at(-1) as PageOfRows;
  if (rows.header === undefined) return mergeAt(pages, [], rows.keys);
  const lines = pages.flatMap((page) => page.rows.items);
  return `${(rows.header ? [rows.header, ...lines] : lines).join("\n")}\n`;
}
