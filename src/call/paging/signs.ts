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
  TOTAL,
} from "../../catalog/paging-names.ts";
import type { Answer } from "../../upstream/answer.ts";
import { mediaTypeOf } from "../../upstream/decode/decode.ts";
import { looksCapped } from "./cut-lists.ts";
import { asBoolean, asFlag, fieldsOf, headerFields, isSet, urlIn } from "./fields.ts";
import { countFrom } from "./position.ts";
import {
  asPair,
  isBareList,
  isRoundLength,
  largestDictionary,
  likeliestList,
  loneXmlRow,
  type Rows,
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

const LAST = /^(last|islast(page)?|endofstream)$/;
const MONEY = /currency|tax|subtotal|amount/;
const INCOMPLETE = /^(incompleteresults|incompletesearch|truncated|timedout|partialresults)$/;
/** These list what the upstream did not read. */
const LEFT_OUT = /^(unreachable|unprocessedkeys)$/;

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
  const exactly = (wanted: string) => fields.filter(([name]) => name === wanted).map(([, value]) => value);
  const firstOf = <T>(values: (T | undefined)[]) => values.find((value) => value !== undefined);

  // In a record that merely has a list, `total` is likelier an amount of money, and `next` another record.
  const isRecordWithId = parents.some((parent) => valueAt(parent, ["id"]) !== undefined);
  const hasList = keys !== undefined || largestDictionary(data) > 0;
  const looksFull = isRoundLength(items.length);
  const isList = hasList && (paged || !isRecordWithId || (looksFull && named(NEXT_URL).some(urlIn)));
  const isPlainList = hasList && (paged || (keys !== undefined && isBareList(data, keys)));
  const countsRows = isPlainList || (isList && looksFull && named(MONEY).length === 0);
  const totals = fields.filter(([name]) => countsRows || (isList && name !== "total" && name !== "totalsize"));
  // `total_sales` beside `sales` may be an amount, so it is taken for a count only where it fits.
  const ownTotals = isList && keys ? exactly(totalNameOf(keys)).filter((each) => countFrom(each) === items.length) : [];
  const total = firstOf([...named(TOTAL, [...totals, ...headers]), ...ownTotals].map(countFrom));
  const nextValues = isList ? named(NEXT_URL) : [];
  const isLast = isList ? firstOf(named(LAST).map(asBoolean)) : undefined;
  const nextUrl = nextLink(reply.headers) ?? firstOf(nextValues.map(urlIn));
  const nextFields = [...named(NEXT_TOKEN), ...(isPlainList ? nextValues : [])];
  const namesNextPage = nextUrl !== undefined || nextFields.some(isSet);
  const linksBack = linkTarget(reply.headers, "prev|previous|first") !== undefined;
  const parameterName = foldName(parameter.split(".").at(-1) ?? "");
  const likeParameter = CURSOR.test(parameterName) ? exactly(parameterName) : [];
  // The number of the next page is no value for a parameter such as `starting_after`.
  const tokens = fields.filter(
    ([name, value]) => name !== "nextpage" || parameterName.includes("page") || !countFrom(value),
  );
  const cursors = [
    ...exactly(`next${parameterName || "cursor"}`),
    ...named(NEXT_TOKEN, tokens),
    ...named(/^endcursor$/),
    ...likeParameter,
  ];
  // Unlike a blank `cursor`, a blank `after` is no echo of the request.
  const hasBlankAfter = parameterName === "after" && likeParameter.some((value) => !isSet(value));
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
    looksCapped: looksFull && countsRows && looksCapped(fields, keys ?? [], items),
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
