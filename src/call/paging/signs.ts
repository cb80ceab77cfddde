// What a reply says about further pages by common convention, whether or not its document describes it.
import { isBlank } from "../../base/expression.ts";
import { isRecord } from "../../base/json.ts";
import { valueAt } from "../../base/paths.ts";
import {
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
import { isBareList, listsIn, loneXmlRow, type Rows } from "./rows.ts";

export interface Signs {
  /** An explicit yes or no to "does more follow?". */
  more?: boolean;
  /** The reply holds a cursor or number for a next page. */
  namesNextPage: boolean;
  nextUrl?: string;
  /** The reply has a place for a next page, such as `next: null` or links to earlier pages, and leaves it empty. */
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
const COUNT = /^(count|numfound)$/;

const asBoolean = (value: unknown) =>
  value === true || value === "true" ? true : value === false || value === "false" ? false : undefined;
const isSet = (value: unknown) => !isBlank(value) && ![false, 0, -1, "0", "false", "null"].includes(value as string);

/** An object's fields, with those of the paging objects inside it. */
function fieldsOf(object: unknown, depth = 0): Field[] {
  if (!isRecord(object) || depth > 2) return [];
  return Object.entries(object).flatMap(([key, value]): Field[] => {
    const name = foldName(key);
    return WRAPPER.test(name) && isRecord(value) ? fieldsOf(value, depth + 1) : [[name, value]];
  });
}

function linkTarget(headers: Headers, relation: string): string | undefined {
  const header = headers.get("link");
  if (header === null) return undefined;
  const pattern = new RegExp(`;\\s*rel\\s*=\\s*"?(?:[\\w-]+ )*(?:${relation})\\b(?!-)`, "i");
  const links = [...header.matchAll(/<([^<>]*)>([^<]*)/g)];
  return links.find(([, , parameters = ""]) => pattern.test(parameters))?.[1];
}

export const nextLink = (headers: Headers): string | undefined => linkTarget(headers, "next");

function urlIn(value: unknown): string | undefined {
  const url = isRecord(value) ? (value.href ?? value.link) : value;
  return typeof url === "string" && /^(https?:\/\/|\/|\?)/.test(url) ? url : undefined;
}

function rangeSaysMore({ reply }: Answer): boolean | undefined {
  const [, last, length] = /(\d+)\/(\d+)$/.exec(reply.headers.get("content-range") ?? "") ?? [];
  if (length !== undefined) return Number(last) + 1 < Number(length);
  return reply.status === 206 ? true : undefined;
}

/** `paged` says that the operation is known to give a list in pages. */
export function signsOf(answer: Answer, rows: Rows | undefined, paged: boolean): Signs {
  const { data, reply } = answer;
  const isXml = /xml$/.test(mediaTypeOf(reply.headers)) && isRecord(data);
  const keys = (rows ?? listsIn(data)[0] ?? (isXml ? loneXmlRow(data) : undefined))?.keys;
  const parents = keys?.length
    ? keys.map((_, depth) => valueAt(data, keys.slice(0, depth)))
    : [isXml ? Object.values(data)[0] : data];
  const headers = [...reply.headers]
    .filter(([name]) => isPagingHeader(name))
    .map(([name, value]): Field => [foldHeaderName(name), value]);
  const fields = [...parents.flatMap((parent) => fieldsOf(parent)), ...headers];
  const named = (pattern: RegExp, among = fields) =>
    among.filter(([name]) => pattern.test(name)).map(([, value]) => value);
  const firstOf = <T>(values: (T | undefined)[]) => values.find((value) => value !== undefined);

  // In a record that merely has a list, `total` is likelier an amount of money, and `next` another record.
  const isRecordWithId = parents.some((parent) => valueAt(parent, ["id"]) !== undefined);
  const isList = keys !== undefined && (paged || !isRecordWithId);
  const isPlainList = keys !== undefined && (paged || isBareList(data, keys));
  const totals = fields.filter(([name]) => isPlainList || (isList && name !== "total" && name !== "totalsize"));
  const total = firstOf(named(TOTAL, [...totals, ...headers]).map(countFrom));
  const nextValues = isList ? named(NEXT_URL) : [];
  const isLast = isList ? firstOf(named(LAST).map(asBoolean)) : undefined;
  const nextUrl = nextLink(reply.headers) ?? firstOf(nextValues.map(urlIn));
  const nextPlaces = [...named(NEXT_TOKEN), ...(isPlainList ? nextValues : [])];
  const namesNextPage = nextUrl !== undefined || nextPlaces.some(isSet);
  const linksBack = linkTarget(reply.headers, "prev|first") !== undefined;
  return {
    more: firstOf([...named(MORE).map(asBoolean), isLast === undefined ? undefined : !isLast, rangeSaysMore(answer)]),
    namesNextPage,
    nextUrl,
    lacksNextPage: !namesNextPage && (linksBack || nextPlaces.length > 0),
    count: isPlainList ? firstOf(named(COUNT).map(countFrom)) : undefined,
    total,
    pageCount: isList ? firstOf(named(PAGE_COUNT).map(countFrom)) : undefined,
    incomplete: isList && named(/^(incompleteresults|incompletesearch|truncated|timedout)$/).some(asBoolean),
  };
}
