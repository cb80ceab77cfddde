import { evaluateOrNull, isBlank } from "../../base/expression.ts";
import { valueAt } from "../../base/paths.ts";
import type { Call } from "../../policy/call.ts";
import type { Answer } from "../../upstream/answer.ts";
import { holdsCutList, sharesFullPage, wrapsCutList } from "./cut-lists.ts";
import { nextLink } from "./header-signs.ts";
import { type NextPage, nextPageOf } from "./next-page.ts";
import { countFrom, type Position, pagingSettings, sizeAt } from "./position.ts";
import { endsInError, isTextInPlaceOfJson, reportsError } from "./reported-error.ts";
import { asPair, isSumOfRows, largestDictionary, listsIn, type Rows, rowsOf } from "./rows.ts";
import { type Signs, signsOf } from "./signs.ts";

/** What one reply says about its list. Whether the list has ended is judged over all pages, in progress.ts. */
export interface PageFacts extends NextPage {
  /** Absent where the reply is no list, or its rows cannot be told from other lists. */
  rows?: Rows;
  /** The number of rows. Without `rows`, it is the most that the reply can hold. */
  length: number;
  /** The reply reports an error, in place of rows or beside them. */
  isError: boolean;
  /** A weaker sign of more, which a total or an empty page overrules. */
  hintsAtMore: boolean;
  /** The weakest sign: it only keeps a page from counting as short, or its list as unpaged. */
  looksCapped?: boolean;
  incomplete: boolean;
  total?: number;
  pageCount?: number;
}

function lengthWithoutRows(call: Call, position: Position, { data, file }: Answer): number {
  const { style, size } = pagingSettings(call);
  // The rows in a file cannot be counted, so a page of them is taken to be full.
  if (file && data === undefined) return style && size ? (sizeAt(call, position) ?? Number.MAX_SAFE_INTEGER) : 0;
  if (typeof data === "string") return data.trim().split("\n").length;
  const lists = [asPair(data) ?? listsIn(data)].flat();
  return Math.max(largestDictionary(data), ...lists.map(({ items }) => items.length));
}

/** `count` is the total only where it is neither this page's length nor the echo of a size parameter. */
function totalFrom(call: Call, { total, count }: Signs, length: number): number | undefined {
  const isEcho = /count$/i.test(pagingSettings(call).size ?? "");
  return total ?? (count !== undefined && count > length && !isEcho ? count : undefined);
}

/** A reply that says how its list goes on is searched like a page, even where the document describes no paging. */
function findRows(call: Call, answer: Answer, paged: boolean, rowKeys?: string[]): Rows | undefined {
  const rows = rowsOf(call, answer, paged, rowKeys);
  if (rows || paged) return rows;
  const { isList, more, total, nextUrl } = signsOf(answer, undefined, false);
  return (isList || typeof answer.data === "string") && (more ?? total ?? nextUrl) !== undefined
    ? rowsOf(call, answer, true, rowKeys)
    : undefined;
}

/** Reads the reply to the request at `position`. `rowKeys` is where an earlier page had its rows. */
export function factsOf(call: Call, position: Position, answer: Answer, rowKeys?: string[]): PageFacts {
  const { data } = answer;
  const paging = pagingSettings(call);
  const isAlwaysWhole = call.settings.paging === false;
  const paged = !isAlwaysWhole && Boolean(call.settings.paging || nextLink(answer.reply.headers));
  const hasNoRows =
    answer.outcome === "empty" || (paged && answer.reply.status === 204) || (rowKeys && isBlank(data) && !answer.file);
  const rows = hasNoRows ? { keys: rowKeys ?? [], items: [] } : findRows(call, answer, paged, rowKeys);
  const length = rows?.items.length ?? lengthWithoutRows(call, position, answer);
  const plain = { rows, length, isError: false, hintsAtMore: false, incomplete: false };
  if (answer.outcome === "empty") return isAlwaysWhole ? { ...plain, more: false } : plain;
  const isNotReady = answer.reply.status === 202 && length === 0;
  const isError =
    endsInError(answer) ||
    ((paged || rows !== undefined) &&
      (isNotReady || reportsError(data, length > 0) || isTextInPlaceOfJson(call, answer)));
  if (isAlwaysWhole) return { ...plain, isError, more: false };

  const { parameter = "" } = paging;
  const signs = signsOf(answer, rows, paged, parameter);
  const configured = (expression?: string) => (expression ? evaluateOrNull(expression, data) : null);
  const total = countFrom(configured(paging.total)) ?? (paging.total ? undefined : totalFrom(call, signs, length));
  const takesNoPaging = !paging.style && !paging.size && !parameter;
  const isAmount = takesNoPaging && total !== undefined && isSumOfRows(total, rows?.items ?? []);
  const flag = configured(paging.more);
  const stated = typeof flag === "boolean" ? flag : (rows ? wrapsCutList(rows) : holdsCutList(data)) || signs.more;
  const startsAtZero = paging.first === 0 || signs.numberFromZero === 0;
  const pageCount =
    countFrom(configured(paging.pageCount)) ?? signs.pageCount ?? (startsAtZero ? undefined : signs.lastPage);
  // Some APIs count only on request, and otherwise say 0.
  const ifCounted = (count?: number) => (count === 0 && length > 0 ? undefined : count);
  return {
    ...plain,
    ...nextPageOf(call, { position, answer, rows, signs, stated, isLater: rowKeys !== undefined }),
    isError,
    hintsAtMore: signs.namesNextPage && stated !== false,
    looksCapped: signs.looksCapped || (rows && sharesFullPage(data, rows, sizeAt(call, position))),
    // Another monban behind this one says in its envelope that its result is not whole.
    incomplete: signs.incomplete || (call.operation.mcp !== undefined && valueAt(data, ["outcome"]) === "partial"),
    total: isAmount ? undefined : ifCounted(total),
    pageCount: ifCounted(pageCount),
  };
}
