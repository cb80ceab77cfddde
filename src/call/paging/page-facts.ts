import { evaluateOrNull, isBlank } from "../../base/expression.ts";
import { textOf } from "../../base/json.ts";
import { valueAt } from "../../base/paths.ts";
import { CURSOR, foldName, OFFSET, PAGE, START } from "../../catalog/paging-names.ts";
import type { Call } from "../../policy/call.ts";
import type { Answer } from "../../upstream/answer.ts";
import { REDACTED, redact } from "../../upstream/decode/secrets.ts";
import { aliasIssues } from "../request/aliases.ts";
import { NO_INPUT } from "../request/from-values.ts";
import { holdsCutList } from "./cut-lists.ts";
import { isSet } from "./fields.ts";
import { countFrom, type Position, pagingSettings, parameterValue, sizeAt, withParameter } from "./position.ts";
import { endsInError, isTextInPlaceOfJson, reportsError } from "./reported-error.ts";
import { asPair, isSumOfRows, largestDictionary, listsIn, type Rows, rowsOf } from "./rows.ts";
import { nextLink, type Signs, signsOf } from "./signs.ts";

/** What one reply says about its list. Whether the list has ended is judged over all pages, in progress.ts. */
export interface PageFacts {
  /** Absent where the reply is no list, or its rows cannot be told from other lists. */
  rows?: Rows;
  /** The number of rows. Without `rows`, it is the most that the reply can hold. */
  length: number;
  /** The reply reports an error, in place of rows or beside them. */
  isError: boolean;
  /** What the upstream says about further pages: a flag, or a link or cursor that is present or absent. */
  more?: boolean;
  /** A weaker sign of more, which a total or an empty page overrules. */
  hintsAtMore: boolean;
  /** The weakest sign: it only keeps a page from counting as short, or its list as unpaged. */
  looksCapped?: boolean;
  incomplete: boolean;
  /** Where a cursor or a link leads. */
  next?: Position;
  total?: number;
  pageCount?: number;
  /** The reply shows that page numbers start at 0. */
  countsFromZero?: boolean;
}

/** Whether a link may set this query parameter. Of those that configuration fixes, it may move only a hidden position. */
function linkMaySet(call: Call, name: string): boolean {
  const { parameter } = pagingSettings(call);
  const isPosition = name === parameter || [PAGE, OFFSET, CURSOR, START].some((each) => each.test(foldName(name)));
  const { hidden, pin } = call.operation.rules?.[`query.${name}`] ?? {};
  if (pin !== undefined || (hidden && !isPosition)) return false;
  return aliasIssues(call, { ...NO_INPUT, query: { [name]: "" } }).length === 0;
}

/** Only a link's query is used, so the next request stays on the operation's own origin and path. */
function linkedPosition(call: Call, target: string, { reply, secrets }: Answer): Position | undefined {
  const [from, to] = [new URL(reply.url), URL.parse(redact(target, secrets), reply.url)];
  const changed = [...new Set(to?.searchParams.keys())].flatMap((name) => {
    const values = to?.searchParams.getAll(name) ?? [];
    const same = JSON.stringify(values) === JSON.stringify(from.searchParams.getAll(name));
    return same || !linkMaySet(call, name) || values.some((value) => value.includes(REDACTED))
      ? []
      : [[`query.${name}`, values.length === 1 ? values[0] : values]];
  });
  return changed.length > 0 ? Object.fromEntries(changed) : undefined;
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

/** Some APIs give the cursor inside a URL for the next page. */
function cursorIn(value: unknown, parameter: string, { reply }: Answer): unknown {
  if (typeof value !== "string" || !value.includes("?")) return value;
  return URL.parse(value, reply.url)?.searchParams.get(parameter) ?? value;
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
  const stated = typeof flag === "boolean" ? flag : (!rows && holdsCutList(data)) || signs.more;
  const startsAtZero = paging.first === 0 || signs.numberFromZero === 0;
  const facts = {
    ...plain,
    isError,
    hintsAtMore: signs.namesNextPage && stated !== false,
    looksCapped: signs.looksCapped,
    // Another monban behind this one says in its envelope that its result is not whole.
    incomplete: signs.incomplete || (call.operation.mcp !== undefined && valueAt(data, ["outcome"]) === "partial"),
    // Some APIs count only on request, and otherwise say 0.
    total: isAmount || (total === 0 && length > 0) ? undefined : total,
    pageCount:
      countFrom(configured(paging.pageCount)) ?? signs.pageCount ?? (startsAtZero ? undefined : signs.lastPage),
  };
  const value = configured(paging.next);
  if (paging.style === "cursor") {
    // Many APIs end with a cursor of 0 or -1.
    const hasCursor = stated ? !isBlank(value) && value !== false : isSet(value);
    const next = hasCursor ? withParameter(call, position, parameter, cursorIn(value, parameter, answer)) : undefined;
    return { ...facts, next, more: stated ?? (hasCursor || signs.nextUrl !== undefined) };
  }
  if (paging.style === "offset" || paging.style === "page") {
    const asked = countFrom(parameterValue(call, position, parameter)) ?? 0;
    const countsFromZero = paging.style === "page" && paging.first === undefined && signs.numberFromZero === asked;
    return { ...facts, countsFromZero, more: stated ?? (signs.lacksNextPage ? false : undefined) };
  }
  const url = typeof value === "string" && value !== "" ? value : signs.nextUrl;
  if (url) {
    const linked = linkedPosition(call, url, answer);
    return { ...facts, more: stated ?? true, next: linked && { ...position, ...linked } };
  }
  // The document names a paging parameter, but not the reply field that holds its next value. Skip any field that only
  // repeats the value that was sent.
  const sent = textOf(parameterValue(call, position, parameter));
  // A cursor is handed to the agent in `next`, so one from a header must not hold the credential.
  const isUsable = (text: string) => text !== sent && !redact(text, answer.secrets).includes(REDACTED);
  const cursor = parameter && !paging.style ? signs.cursors.find((each) => isUsable(textOf(each))) : undefined;
  if (cursor !== undefined)
    return { ...facts, more: stated ?? true, next: withParameter(call, position, parameter, cursor) };
  // A page that was reached through a link or cursor, and has none itself, is the last.
  const endsWithoutLink = paging.style === "link" || signs.lacksNextPage || rowKeys !== undefined;
  return { ...facts, more: stated ?? (endsWithoutLink ? false : undefined) };
}
