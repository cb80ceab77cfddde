// What a reply says about further pages by common convention, whether or not its document describes it.
import { isBlank } from "../../base/expression.ts";
import { isRecord, textOf } from "../../base/json.ts";
import { valueAt } from "../../base/paths.ts";
import {
  CURSOR,
  foldName,
  LAST_PAGE,
  MORE,
  NEXT_TOKEN,
  NEXT_URL,
  PAGE_COUNT,
  pagingFieldOfHeader,
  SIZE,
  TOTAL,
  WRAPPER,
} from "../../catalog/paging-names.ts";
import type { Answer } from "../../upstream/answer.ts";
import { mediaTypeOf } from "../../upstream/decode/decode.ts";
import { tryParseJson } from "../schema/json-text.ts";
import { countFrom } from "./position.ts";
import {
  asPair,
  isBareList,
  isRoundLength,
  isSumOfRows,
  largestDictionary,
  likeliestList,
  listsIn,
  loneXmlRow,
  type Rows,
  relationOf,
  totalNameOf,
} from "./rows.ts";

export interface Signs {
  /** The reply has a list, and is not a record that merely holds one. */
  isList: boolean;
  /** The page's own number, from a reply that is seen to count its pages from 0. */
  numberFromZero?: number;
  /** An explicit yes or no to "does more follow?". */
  more?: boolean;
  /** The reply holds a cursor or number for a next page. */
  namesNextPage: boolean;
  /** The list is as long as a page, and a field beside it looks like a cursor, a larger count or that page size. */
  looksCapped: boolean;
  nextUrl?: string;
  /** The values that may be the cursor of the next page, the likeliest first. */
  cursors: unknown[];
  /** The reply has a field for a next page, such as `next: null` or links to earlier pages, and leaves it empty. */
  lacksNextPage: boolean;
  /** A field that is the total in some APIs and the page's length in others. */
  count?: number;
  total?: number;
  pageCount?: number;
  lastPage?: number;
  /** The upstream says that it left rows out, for example because its search timed out. */
  incomplete: boolean;
}

type Field = [name: string, value: unknown];

const LAST = /^(last|islast(page)?|endofstream)$/;
const LIKE_CURSOR = /^(next(?!sync)\w*(id|key|index|token)|(last|scroll)?cursor|bookmark|marker|scrollid|remaining)$/;
const MONEY = /currency|tax|subtotal|amount/;
const INCOMPLETE = /^(incompleteresults|incompletesearch|truncated|timedout|partialresults)$/;
/** These list what the upstream did not read. */
const LEFT_OUT = /^(unreachable|unprocessedkeys)$/;

const asBoolean = (value: unknown) =>
  value === true || value === "true" ? true : value === false || value === "false" ? false : undefined;
/** A flag whose name is certain may also be written as a digit or a letter. */
const asFlag = (value: unknown) =>
  /^(true|1|y|yes)$/i.test(textOf(value)) ? true : /^(false|0|n|no)$/i.test(textOf(value)) ? false : undefined;
export const isSet = (value: unknown) =>
  !isBlank(value) && ![false, 0, -1, "0", "false", "null"].includes(value as string);

/** An object's fields, with those of the paging objects inside it. */
function fieldsOf(object: unknown, depth = 0): Field[] {
  if (!isRecord(object) || depth > 2) return [];
  return Object.entries(object).flatMap(([key, value]): Field[] => {
    const name = foldName(key.replace(/^\w+:/, ""));
    const links = /^links?$/.test(name) ? [value].flat().filter(relationOf) : [];
    if (links.length > 0) return links.filter((link) => relationOf(link) === "next").map((link) => ["nexturl", link]);
    if (!isRecord(value)) return [[name, value]];
    if (WRAPPER.test(name)) return fieldsOf(value, depth + 1);
    // Search engines write `total: { value, relation }`, where `gte` marks a lower bound, and report the shards that did not answer.
    if (name === "total" && "relation" in value)
      return [["totalhits", value.relation === "gte" ? `${value.value}+` : value.value]];
    if (name === "shards") return [["partialresults", Boolean(value.failed)]];
    // An empty XML element with attributes, such as `xsi:nil`, holds no cursor.
    if (/token$|cursor$|marker$/.test(name) && Object.keys(value).every((each) => each.startsWith("@")))
      return [[name, ""]];
    const inner = /^next(page)?$/.test(name) ? fieldsOf(value, depth + 1) : [];
    return [[name, value["#text"] ?? value], ...inner.map(([field, item]): Field => [`next${field}`, item])];
  });
}

function linkTarget(headers: Headers, relation: string): string | undefined {
  const header = headers.get("link");
  if (header === null) return undefined;
  const pattern = new RegExp(`;\\s*rel\\s*=\\s*"?(?:[\\w-]+ )*(?:${relation})\\b(?!-)`, "i");
  const links = [...header.matchAll(/<([^<>]*)>([^<]*)/g)];
  // Some APIs always give a next link, and mark the one that leads to nothing.
  const leadsNowhere = (parameters: string) => relation === "next" && parameters.includes('results="false"');
  return links.find(([, , parameters = ""]) => pattern.test(parameters) && !leadsNowhere(parameters))?.[1];
}

export const nextLink = (headers: Headers): string | undefined => linkTarget(headers, "next");

function urlIn(value: unknown): string | undefined {
  const url = isRecord(value) ? (value.href ?? value["@href"] ?? value.link ?? value.url) : value;
  return typeof url === "string" && /^(https?:\/\/|\/|\?|[\w./-]+\?\S+=)/.test(url) ? url : undefined;
}

function headerFields(headers: Headers): Field[] {
  return [...headers].flatMap(([header, value]): Field[] => {
    const name = pagingFieldOfHeader(header);
    if (name === undefined) return [];
    return name === "pagination" ? fieldsOf(tryParseJson(value)) : [[name, value]];
  });
}

/** Whether `parent` says that its list `name` holds only the first of its rows, as an invoice may of its lines. */
export function isCutShort(parent: Record<string, unknown>, name: string): boolean {
  const flag = parent.has_more ?? parent.hasMore ?? valueAt(parent, ["pageInfo", "hasNextPage"]);
  if (flag === true || parent[`${name}@odata.nextLink`]) return true;
  if (flag === false || !isBareList(parent, [name])) return false;
  const items = parent[name] as unknown[];
  return fieldsOf(parent).some(([field, value]) => {
    if (MORE.test(field)) return asFlag(value);
    if (!TOTAL.test(field)) return NEXT_TOKEN.test(field) ? isSet(value) : NEXT_URL.test(field) && urlIn(value);
    const total = countFrom(value) ?? 0;
    return total > items.length && !isSumOfRows(total, items);
  });
}

/** Whether a reply that is not one record holds such a list, as the answer to a query for several lists may. */
export function holdsCutList(data: unknown): boolean {
  if (!isRecord(data) || ("id" in data && !("jsonrpc" in data))) return false;
  return listsIn(data).some(
    ({ keys }) =>
      keys.length > 1 && isCutShort(valueAt(data, keys.slice(0, -1)) as Record<string, unknown>, keys.at(-1) ?? ""),
  );
}

/** Whether a field of no exactly known name suggests that the list at `keys`, of this length, goes on. */
function suggestsMore([name, value]: Field, keys: string[], length: number): boolean {
  const count = countFrom(value);
  if (LIKE_CURSOR.test(name)) return isSet(value);
  if (TOTAL.test(name) && count === undefined) return /^[\d,]+\+$/.test(textOf(value));
  if (name === "summary") return (countFrom(valueAt(value, ["total_count"])) ?? 0) > length;
  if (name === "offset") return isSet(value) && count === undefined;
  if (SIZE.test(name) && /limit|page/.test(name)) return count === length;
  const counted = name.replace(/^(total|num)|(total|count)$/g, "");
  const isOfRows =
    counted !== name &&
    counted !== "" &&
    (/^(results|records|items|rows|hits|entries)/.test(counted) || foldName(keys.join()).includes(counted));
  return isOfRows && (count ?? 0) > length;
}

/** A list that comes straight from a database query may repeat its total in every row. */
function hasTotalInRows(items: unknown[]): boolean {
  return Object.entries(isRecord(items[0]) ? items[0] : {}).some(
    ([key, value]) =>
      /^total_?(count|rows|records)$/i.test(key) &&
      (countFrom(value) ?? 0) > items.length &&
      valueAt(items.at(-1), [key]) === value,
  );
}

function rangeSaysMore({ reply }: Answer): boolean | undefined {
  const [, last, length] = /(\d+)\/(\d+)$/.exec(reply.headers.get("content-range") ?? "") ?? [];
  if (length !== undefined) return Number(last) + 1 < Number(length);
  return reply.status === 206 ? true : undefined;
}

/** `paged` says that the operation is known to give a list in pages, and `parameter` is the name of its position. */
export function signsOf(answer: Answer, rows: Rows | undefined, paged: boolean, parameter = ""): Signs {
  const { data, reply } = answer;
  const isXml = /xml$/.test(mediaTypeOf(reply.headers)) && isRecord(data);
  const { keys, items = [] } = rows ?? likeliestList(data) ?? (isXml ? loneXmlRow(data) : undefined) ?? {};
  const parents = keys?.length
    ? keys.map((_, depth) => valueAt(data, keys.slice(0, depth)))
    : [isXml ? Object.values(data)[0] : (asPair(data)?.fields ?? data)];
  const headers = headerFields(reply.headers);
  const fields = [...parents.flatMap((parent) => fieldsOf(parent)), ...headers];
  const named = (pattern: RegExp, among = fields) =>
    among.filter(([name]) => pattern.test(name)).map(([, value]) => value);
  const firstOf = <T>(values: (T | undefined)[]) => values.find((value) => value !== undefined);

  // In a record that merely has a list, `total` is likelier an amount of money, and `next` another record.
  const isRecordWithId = parents.some((parent) => valueAt(parent, ["id"]) !== undefined);
  const hasList = keys !== undefined || largestDictionary(data) > 0;
  const looksFull = isRoundLength(items.length);
  const isList = hasList && (paged || !isRecordWithId || (looksFull && named(NEXT_URL).some(urlIn)));
  const isPlainList = hasList && (paged || (keys !== undefined && isBareList(data, keys)));
  const countsRows = isPlainList || (isList && looksFull && named(MONEY).length === 0);
  const totals = fields.filter(([name]) => countsRows || (isList && name !== "total" && name !== "totalsize"));
  const ownTotals = isList && keys ? named(new RegExp(`^${totalNameOf(keys)}$`)) : [];
  const total = firstOf([...named(TOTAL, [...totals, ...headers]), ...ownTotals].map(countFrom));
  const nextValues = isList ? named(NEXT_URL) : [];
  const isLast = isList ? firstOf(named(LAST).map(asBoolean)) : undefined;
  const nextUrl = nextLink(reply.headers) ?? firstOf(nextValues.map(urlIn));
  const nextFields = [...named(NEXT_TOKEN), ...(isPlainList ? nextValues : [])];
  const namesNextPage = nextUrl !== undefined || nextFields.some(isSet);
  const linksBack = linkTarget(reply.headers, "prev|previous|first") !== undefined;
  const parameterName = foldName(parameter.split(".").at(-1) ?? "");
  const likeParameter = CURSOR.test(parameterName) ? fields.filter(([name]) => name === parameterName) : [];
  // The number of the next page is no value for a parameter such as `starting_after`.
  const tokens = fields.filter(
    ([name, value]) => name !== "nextpage" || parameterName.includes("page") || !countFrom(value),
  );
  const cursors = [
    ...named(new RegExp(`^next${parameterName || "cursor"}$`)),
    ...named(NEXT_TOKEN, tokens),
    ...named(/^endcursor$/),
    ...likeParameter.map(([, value]) => value),
  ];
  // Unlike a blank `cursor`, a blank `after` is no echo of the request.
  const hasBlankAfter = parameterName === "after" && likeParameter.some(([, value]) => !isSet(value));
  // A book or a scanned file has a page count too.
  const countsPages = isPlainList || (isList && named(/^((current)?page|total(numberof)?pages)$/).length > 0);
  const isSpringPage = named(/^(total|numberof)elements$/).length > 0 || named(LAST).length > 0;
  const saysPageZero = named(/^((current)?page(number)?)$/).includes(0) && Boolean(rows?.items.length);
  return {
    isList,
    numberFromZero: saysPageZero ? 0 : isSpringPage ? firstOf(named(/^number$/).map(countFrom)) : undefined,
    cursors: cursors.filter((value) => isSet(value) && value !== true),
    more: firstOf([...named(MORE).map(asFlag), isLast === undefined ? undefined : !isLast, rangeSaysMore(answer)]),
    namesNextPage,
    looksCapped:
      looksFull &&
      countsRows &&
      (hasTotalInRows(items) || fields.some((field) => suggestsMore(field, keys ?? [], items.length))),
    nextUrl,
    lacksNextPage: !namesNextPage && (linksBack || nextFields.length > 0 || hasBlankAfter),
    count: countsRows ? firstOf(named(/^count$/).map(countFrom)) : undefined,
    total,
    pageCount: countsPages ? firstOf([...named(PAGE_COUNT), ...named(/^pages$/)].map(countFrom)) : undefined,
    lastPage: countsPages ? firstOf(named(LAST_PAGE).map(countFrom)) : undefined,
    incomplete:
      isList &&
      (named(INCOMPLETE).some(asBoolean) ||
        named(LEFT_OUT).some((value) => typeof value === "object" && !isBlank(value)) ||
        named(/^warnings?$/).some((value) => /truncated|incomplete|partial (data|result)/i.test(textOf(value)))),
  };
}
