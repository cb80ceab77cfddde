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
  OFFSET,
  PAGE,
  PAGE_COUNT,
  SIZE,
  TOTAL,
} from "../../catalog/paging-names.ts";
import type { Answer } from "../../upstream/answer.ts";
import { mediaTypeOf } from "../../upstream/decode/reply-headers.ts";
import { looksCapped } from "./cut-lists.ts";
import { asBoolean, asFlag, type Field, fieldsOf, headerFields, isSet, urlIn } from "./fields.ts";
import { hasOpenRange, linksBack, linksToLaterPage, nextLink, rangeSaysMore, rangeTotal } from "./header-signs.ts";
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

/** Where a reply's likeliest list stands, and what stands around it. */
interface Surroundings {
  keys?: string[];
  items: unknown[];
  /** The fields of the objects that enclose the list, followed by `headers`. */
  fields: Field[];
  headers: Field[];
  /** It is not a record that merely holds a list. There, `total` is likelier money, and `next` another record. */
  isList: boolean;
  /** The reply is certainly a list, so even a vague name such as `next` or `pages` is about its paging. */
  isPlainList: boolean;
  /** A vague name such as `total` or `count` is a number of rows. */
  countsRows: boolean;
}

function named(fields: Field[], pattern: RegExp): unknown[] {
  const values: unknown[] = [];
  for (const field of fields) if (pattern.test(field[0])) values.push(field[1]);
  return values;
}
const exactly = (fields: Field[], wanted: string) =>
  fields.filter(([name]) => name === wanted).map(([, value]) => value);
const firstOf = <T>(values: (T | undefined)[]) => values.find((value) => value !== undefined);
const firstCount = (values: unknown[]) => firstOf(values.map(countFrom));

/** A link to a further page has a position or a size in its query, which a link to the next record lacks. */
const hasPagingQuery = (url = ""): boolean =>
  [...new URLSearchParams(url.split("?")[1]).keys()].some((name) =>
    [PAGE, OFFSET, CURSOR, SIZE].some((pattern) => pattern.test(foldName(name))),
  );

function surroundingsOf({ data, reply }: Answer, rows: Rows | undefined, paged: boolean): Surroundings {
  const isXml = /xml$/.test(mediaTypeOf(reply.headers)) && isRecord(data);
  const { keys, items = [] } = rows ?? likeliestList(data) ?? (isXml ? loneXmlRow(data) : undefined) ?? {};
  const parents = keys?.length
    ? keys.map((_, depth) => valueAt(data, keys.slice(0, depth)))
    : [isXml ? Object.values(data)[0] : (asPair(data)?.fields ?? data)];
  const headers = headerFields(reply.headers);
  const fields = [...parents.flatMap((parent) => fieldsOf(parent)), ...headers];
  const isRecordWithId = parents.some((parent) => valueAt(parent, ["id"]) !== undefined);
  const hasList = keys !== undefined || largestDictionary(data) > 0;
  const looksFull = isRoundLength(items.length);
  const leadsToPage = (value: unknown) => (looksFull ? urlIn(value) : hasPagingQuery(urlIn(value)));
  const isList = hasList && (paged || !isRecordWithId || named(fields, NEXT_URL).some(leadsToPage));
  const isPlainList = hasList && (paged || (keys !== undefined && isBareList(data, keys)));
  const countsRows = isPlainList || (isList && looksFull && named(fields, MONEY).length === 0);
  return { keys, items, fields, headers, isList, isPlainList, countsRows };
}

function totalIn({ keys, items, fields, headers, isList, countsRows }: Surroundings): number | undefined {
  const totals = fields.filter(([name]) => countsRows || (isList && name !== "total" && name !== "totalsize"));
  // `total_sales` beside `sales` may be an amount, so it is taken for a count only where it fits.
  const ownTotals = isList && keys ? exactly(fields, totalNameOf(keys)) : [];
  const fitting = ownTotals.filter((each) => countFrom(each) === items.length);
  return firstCount([...named([...totals, ...headers], TOTAL), ...fitting]);
}

function pageCountsIn({ fields, isList, isPlainList }: Surroundings): Pick<Signs, "pageCount" | "lastPage"> {
  // A book or a scanned file has a page count too.
  if (!isPlainList && !(isList && named(fields, /^((current)?page|total(numberof)?pages)$/).length > 0)) return {};
  return {
    pageCount: firstCount([...named(fields, PAGE_COUNT), ...named(fields, /^pages$/)]),
    lastPage: firstCount(named(fields, LAST_PAGE)),
  };
}

function numberFromZero(fields: Field[], hasRows: boolean): number | undefined {
  if (hasRows && named(fields, /^((current)?page(number)?)$/).includes(0)) return 0;
  const isSpringPage = named(fields, /^(total|numberof)elements$/).length > 0 || named(fields, LAST).length > 0;
  return isSpringPage ? firstCount(exactly(fields, "number")) : undefined;
}

/** `parameter` is the folded name of the parameter that takes the cursor. */
function cursorsIn(fields: Field[], parameter: string): unknown[] {
  // The number of the next page is no value for a parameter such as `starting_after`.
  const tokens = fields.filter(
    ([name, value]) => name !== "nextpage" || parameter.includes("page") || !countFrom(value),
  );
  return [
    ...exactly(fields, `next${parameter || "cursor"}`),
    ...named(tokens, NEXT_TOKEN),
    ...exactly(fields, "endcursor"),
    ...(CURSOR.test(parameter) ? exactly(fields, parameter) : []),
  ].filter((value) => isSet(value) && value !== true);
}

const saysRowsAreLeftOut = (fields: Field[]): boolean =>
  named(fields, INCOMPLETE).some(asBoolean) ||
  named(fields, LEFT_OUT).some((value) => typeof value === "object" && !isBlank(value)) ||
  named(fields, /^warnings?$/).some((value) => /truncated|incomplete|partial (data|result)/i.test(textOf(value)));

/** `paged` says that the operation is known to give a list in pages, and `parameter` is the name of its position. */
export function signsOf(answer: Answer, rows: Rows | undefined, paged: boolean, parameter = ""): Signs {
  const { headers } = answer.reply;
  const around = surroundingsOf(answer, rows, paged);
  const { keys = [], items, fields, isList, isPlainList, countsRows } = around;
  const nextValues = isList ? named(fields, NEXT_URL) : [];
  const nextUrl = nextLink(headers) ?? firstOf(nextValues.map(urlIn));
  const nextFields = [...named(fields, NEXT_TOKEN), ...(isPlainList ? nextValues : [])];
  const namesNextPage = nextUrl !== undefined || nextFields.some(isSet);
  const parameterName = foldName(parameter.split(".").at(-1) ?? "");
  // Unlike a blank `cursor`, a blank `after` is no echo of the request.
  const hasBlankAfter = parameterName === "after" && exactly(fields, "after").some((value) => !isSet(value));
  const isLast = isList ? firstOf(named(fields, LAST).map(asBoolean)) : undefined;
  const flag = firstOf(named(fields, MORE).map(asFlag)) ?? (isLast === undefined ? undefined : !isLast);
  return {
    isList,
    numberFromZero: numberFromZero(fields, Boolean(rows?.items.length)),
    cursors: cursorsIn(fields, parameterName),
    more: flag ?? rangeSaysMore(answer) ?? ((items.length > 0 && linksToLaterPage(answer)) || undefined),
    namesNextPage,
    looksCapped:
      isRoundLength(items.length) && countsRows && (hasOpenRange(headers) || looksCapped(fields, keys, items)),
    nextUrl,
    lacksNextPage: !namesNextPage && (linksBack(headers) || nextFields.length > 0 || hasBlankAfter),
    count: countsRows ? firstCount(exactly(fields, "count")) : undefined,
    total: totalIn(around) ?? rangeTotal(headers, items.length),
    ...pageCountsIn(around),
    incomplete: isList && saysRowsAreLeftOut([...fields, ["warning", headers.get("warning") ?? ""]]),
  };
}
