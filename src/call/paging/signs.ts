// What a reply says about further pages by common convention, whether or not its document describes it.
import { isBlank } from "../../base/expression.ts";
import { isRecord } from "../../base/json.ts";
import { valueAt } from "../../base/paths.ts";
import {
  CURSOR,
  foldHeaderName,
  foldName,
  isPagingHeader,
  MORE,
  NEXT_TOKEN,
  NEXT_URL,
  PAGE_COUNT,
  TOTAL,
  WRAPPER,
} from "../../catalog/paging-names.ts";
import type { Answer } from "../../upstream/answer.ts";
import { mediaTypeOf } from "../../upstream/decode/decode.ts";
import { countFrom } from "./position.ts";
import { asPair, isBareList, largestDictionary, listsIn, loneXmlRow, type Rows, relationOf } from "./rows.ts";

export interface Signs {
  /** The reply has a list, and is not a record that merely holds one. */
  isList: boolean;
  /** The page's own number, from a reply that is seen to count its pages from 0. */
  numberFromZero?: number;
  /** An explicit yes or no to "does more follow?". */
  more?: boolean;
  /** The reply holds a cursor or number for a next page. */
  namesNextPage: boolean;
  nextUrl?: string;
  /** The values that may be the cursor of the next page, the likeliest first. */
  cursors: unknown[];
  /** The reply has a field for a next page, such as `next: null` or links to earlier pages, and leaves it empty. */
  lacksNextPage: boolean;
  /** A field that is the total in some APIs and the page's length in others. */
  count?: number;
  total?: number;
  pageCount?: number;
  /** The upstream says that it left rows out, for example because its search timed out. */
  incomplete: boolean;
}

type Field = [name: string, value: unknown];

const LAST = /^(last|islast(page)?)$/;
const INCOMPLETE = /^(incompleteresults|incompletesearch|truncated|timedout|partialresults)$/;

const asBoolean = (value: unknown) =>
  value === true || value === "true" ? true : value === false || value === "false" ? false : undefined;
const isSet = (value: unknown) => !isBlank(value) && ![false, 0, -1, "0", "false", "null"].includes(value as string);

/** An object's fields, with those of the paging objects inside it. */
function fieldsOf(object: unknown, depth = 0): Field[] {
  if (!isRecord(object) || depth > 2) return [];
  return Object.entries(object).flatMap(([key, value]): Field[] => {
    const name = foldName(key.replace(/^\w+:/, ""));
    const links = /^links?$/.test(name) ? [value].flat().filter(relationOf) : [];
    if (links.length > 0) return links.filter((link) => relationOf(link) === "next").map((link) => ["nexturl", link]);
    if (!isRecord(value)) return [[name, value]];
    if (WRAPPER.test(name)) return fieldsOf(value, depth + 1);
    // Search engines write `total: { value, relation }`, and report the shards that did not answer.
    if (name === "total" && "relation" in value) return [["totalhits", value.value]];
    if (name === "shards") return [["partialresults", Boolean(value.failed)]];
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
  return typeof url === "string" && /^(https?:\/\/|\/|\?)/.test(url) ? url : undefined;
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
  const keys = (rows ?? listsIn(data)[0] ?? (isXml ? loneXmlRow(data) : undefined))?.keys;
  const parents = keys?.length
    ? keys.map((_, depth) => valueAt(data, keys.slice(0, depth)))
    : [isXml ? Object.values(data)[0] : (asPair(data)?.fields ?? data)];
  const headers = [...reply.headers]
    .filter(([name]) => isPagingHeader(name))
    .map(([name, value]): Field => [foldHeaderName(name), value]);
  const fields = [...parents.flatMap((parent) => fieldsOf(parent)), ...headers];
  const named = (pattern: RegExp, among = fields) =>
    among.filter(([name]) => pattern.test(name)).map(([, value]) => value);
  const firstOf = <T>(values: (T | undefined)[]) => values.find((value) => value !== undefined);

  // In a record that merely has a list, `total` is likelier an amount of money, and `next` another record.
  const isRecordWithId = parents.some((parent) => valueAt(parent, ["id"]) !== undefined);
  const hasList = keys !== undefined || largestDictionary(data) > 0;
  const isList = hasList && (paged || !isRecordWithId);
  const isPlainList = hasList && (paged || (keys !== undefined && isBareList(data, keys)));
  const totals = fields.filter(([name]) => isPlainList || (isList && name !== "total" && name !== "totalsize"));
  const total = firstOf(named(TOTAL, [...totals, ...headers]).map(countFrom));
  const nextValues = isList ? named(NEXT_URL) : [];
  const isLast = isList ? firstOf(named(LAST).map(asBoolean)) : undefined;
  const nextUrl = nextLink(reply.headers) ?? firstOf(nextValues.map(urlIn));
  const nextFields = [...named(NEXT_TOKEN), ...(isPlainList ? nextValues : [])];
  const namesNextPage = nextUrl !== undefined || nextFields.some(isSet);
  const linksBack = linkTarget(reply.headers, "prev|previous|first") !== undefined;
  const parameterName = foldName(parameter.split(".").at(-1) ?? "");
  const likeParameter = CURSOR.test(parameterName) ? fields.filter(([name]) => name === parameterName) : [];
  const cursors = [...named(NEXT_TOKEN), ...named(/^endcursor$/), ...likeParameter.map(([, value]) => value)];
  // A book or a scanned file has a page count too.
  const countsPages = isPlainList || (isList && named(/^((current)?page|totalpages)$/).length > 0);
  const isSpringPage = named(/^(total|numberof)elements$/).length > 0 || named(LAST).length > 0;
  const saysPageZero = named(/^((current)?page(number)?)$/).includes(0) && Boolean(rows?.items.length);
  return {
    isList,
    numberFromZero: saysPageZero ? 0 : isSpringPage ? firstOf(named(/^number$/).map(countFrom)) : undefined,
    cursors: cursors.filter((value) => isSet(value) && value !== true),
    more: firstOf([...named(MORE).map(asBoolean), isLast === undefined ? undefined : !isLast, rangeSaysMore(answer)]),
    namesNextPage,
    nextUrl,
    lacksNextPage: !namesNextPage && (linksBack || nextFields.length > 0),
    count: isPlainList ? firstOf(named(/^count$/).map(countFrom)) : undefined,
    total,
    pageCount: countsPages ? firstOf([...named(PAGE_COUNT), ...named(/^pages$/)].map(countFrom)) : undefined,
    incomplete: isList && named(INCOMPLETE).some(asBoolean),
  };
}
