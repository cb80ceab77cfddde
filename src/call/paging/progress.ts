// The proof that a list is whole, as pure functions over plain data. docs/paging.md states the same rules for users.
import { parseJson } from "../../base/json.ts";
import { foldName, OFFSET, PAGE } from "../../catalog/paging-names.ts";
import type { Call } from "../../policy/call.ts";
import type { Doubt, ListState, Proof } from "./list-state.ts";
import type { PageFacts } from "./page-facts.ts";
import {
  firstNumber,
  isAtStart,
  isNumbered,
  numberAt,
  type Position,
  pagingSettings,
  sizeAt,
  withParameter,
} from "./position.ts";
import { fingerprint, haveUniqueIds, identityOf } from "./row-identity.ts";
import { isRoundLength } from "./rows.ts";
import { compareSecondReading, secondReadingLength } from "./second-reading.ts";

export interface PageRequest {
  position: Position;
  /** The page starts one row early, and must start with the last row read. */
  overlaps: boolean;
}

const MAX_SEEN_ROWS = 50_000;
// The smallest page size that any upstream is assumed to allow. Where there is no next page to ask for, a reply with
// fewer rows than this was not cut short.
export const MIN_TRUSTED_PAGE_SIZE = 10;

export const positionFrom = (text: string): Position => parseJson(text) as Position;

/** Without a total, only an overlap shows that rows moved. With one, pages overlap where that costs no request. */
function shouldOverlap(call: Call, state: ListState, offset: number, pagesLeft: number): boolean {
  const { style, verify } = pagingSettings(call);
  if (style !== "offset" || verify === false || state.longestPage < 2) return false;
  if (state.total === undefined) return true;
  const rowsLeft = state.total - (offset - firstNumber(call));
  const pagesNeeded = Math.ceil(rowsLeft / state.longestPage);
  return pagesNeeded <= pagesLeft && pagesNeeded === Math.ceil(rowsLeft / (state.longestPage - 1));
}

/** The next request, followed by those that a repeated total lets us foresee, at most `limit` in all. */
export function requestsAhead(call: Call, state: ListState, limit: number, pagesLeft: number): PageRequest[] {
  if (state.secondReading) {
    const unmatched = state.pages.slice(state.secondReading.matched, state.secondReading.length).slice(0, limit);
    return unmatched.map(({ position }) => ({ position: positionFrom(position), overlaps: false }));
  }
  const next = positionFrom(state.next);
  if (state.pages.length === 0 || !isNumbered(call)) return [{ position: next, overlaps: false }];
  const { style, parameter = "" } = pagingSettings(call);
  const { longestPage } = state;
  const total = state.repeatsTotal ? (state.total ?? 0) : 0;
  const length = style === "offset" ? total : Math.ceil(total / longestPage);
  const requests: PageRequest[] = [];
  let number = numberAt(call, next);
  do {
    const overlaps = shouldOverlap(call, state, number, pagesLeft - requests.length);
    if (overlaps) number--;
    requests.push({ position: withParameter(call, next, parameter, number), overlaps });
    number += style === "offset" ? longestPage : 1;
  } while (longestPage > 0 && requests.length < Math.min(limit, pagesLeft) && number - firstNumber(call) < length);
  return requests;
}

function skippedRows(call: Call, state: ListState, position: Position, page: PageFacts): number | undefined {
  if (state.startsAtFirstRow) return 0;
  const { style } = pagingSettings(call);
  const before = numberAt(call, position) - firstNumber(call);
  if (style === "offset") return before;
  // Only a full page shows how long the earlier ones were.
  return style === "page" && page.length === sizeAt(call, position) ? before * page.length : undefined;
}

/** A short page proves the end only where the upstream is known to give longer ones. */
function isProvablyShort(call: Call, state: ListState, position: Position, page: PageFacts): boolean {
  const { defaultSize = 0, maxSize = MIN_TRUSTED_PAGE_SIZE, style } = pagingSettings(call);
  const size = sizeAt(call, position) ?? Number.POSITIVE_INFINITY;
  const canAskForNext = style && page.rows;
  // The maximum says nothing of an undocumented default size, which any round number may be.
  const mayBeDefaultSize = size === Number.POSITIVE_INFINITY && isRoundLength(page.length);
  const trusted = canAskForNext || mayBeDefaultSize ? 0 : maxSize;
  const honoured = Math.max(defaultSize, state.longestPage >= size ? size : 0, trusted);
  return page.length < Math.min(size, honoured);
}

/**
 * Whether a first page's total may be only that page's length, and a next page can be asked for to find out. Where the
 * page size is unknown, any round number of rows may be a full page.
 */
function hasDoubtfulTotal(call: Call, position: Position, page: PageFacts): boolean {
  if (page.total !== page.length || !page.rows || page.length === 0 || page.more === false) return false;
  if (page.next || page.more || (page.pageCount ?? 0) > 1) return true;
  const { maxSize, verify } = pagingSettings(call);
  const size = sizeAt(call, position);
  const mayBeFull = page.length === maxSize || (size === undefined ? isRoundLength(page.length) : page.length === size);
  // Past the first row, the whole list is longer than this page.
  return (mayBeFull || !isAtStart(call, position)) && isNumbered(call) && verify !== false;
}

/** The total that a page gives for the whole list. */
function totalOf(before: ListState, page: PageFacts, doubtsTotal: boolean | undefined): number | undefined {
  // Some APIs say 0 past the last page.
  if (page.length === 0 && before.pages.length > 0)
    return page.total === before.rowCount && before.rowCount > 0 ? page.total : undefined;
  return doubtsTotal && page.total === page.length ? undefined : page.total;
}

/** Whether the next page is asked for only to test the first page's total. If there is no such page, the total holds. */
export const isTestingTotal = ({ doubtsTotal, pages, more, startsAtFirstRow, secondReading }: ListState): boolean =>
  doubtsTotal === true && pages.length === 1 && more === "unknown" && startsAtFirstRow && !secondReading;

/**
 * Returns the proof that the latest page ends the list, or else how likely more rows are. `state` already counts that
 * page.
 */
function judge(call: Call, state: ListState, request: PageRequest, page: PageFacts): Proof | ListState["more"] {
  const { position } = request;
  const { style, size, defaultSize, parameter } = pagingSettings(call);
  const { total, pageCount, skipped, rowCount } = state;
  const pageNumber = style === "page" ? numberAt(call, position) - firstNumber(call) + 1 : state.pages.length;
  const isEmpty = page.length === Number(request.overlaps) && page.rows !== undefined;
  if (page.more === true) return "yes";
  if (page.more === false)
    return page.hintsAtMore && !page.next && !isEmpty && isShortOfTotal(state) ? "yes" : "stated";
  if (pageCount !== undefined && style !== "offset" && (style === "page" || state.startsAtFirstRow))
    return pageNumber < pageCount ? "yes" : "page_count";
  if (total !== undefined && skipped !== undefined && skipped + rowCount === total) return "total";
  if (isEmpty) return "empty_page";
  if (total !== undefined && skipped !== undefined && skipped + rowCount < total) return "yes";
  if (total !== undefined && style === "page" && (pageNumber - 1) * state.longestPage + page.length === total)
    return "total";
  if (page.hintsAtMore && !style) return "yes";
  if (!style && !size && !defaultSize && !parameter) return page.looksCapped ? "unknown" : "not_paged";
  if (!page.hintsAtMore && !page.looksCapped && isProvablyShort(call, state, position, page)) return "short_page";
  if (state.doubtsTotal && state.pages.length === 1) return "unknown";
  return page.length >= (sizeAt(call, position) ?? Number.POSITIVE_INFINITY) ? "likely" : "unknown";
}

/** Whether nothing rules out more rows: the total is unknown, or has not been reached. */
const isShortOfTotal = ({ total, skipped, rowCount }: ListState) =>
  total === undefined || (skipped !== undefined && skipped + rowCount < total);

function contradictsTotal({ total, skipped, rowCount }: ListState): boolean {
  if (total === undefined) return false;
  // An offset past the end rightly gives no rows.
  return skipped === undefined ? rowCount > total : rowCount !== Math.max(0, total - skipped);
}

function totalChanged(state: ListState, page: PageFacts): boolean {
  if (state.total === undefined || page.total === undefined || page.total === state.total) return false;
  // Some APIs count the rows from the cursor on, and some say 0 past the last page.
  const countsRest = page.next !== undefined || page.more === false;
  return !(countsRest && page.total === state.total - state.rowCount) && !(page.total === 0 && page.length === 0);
}

/** Whether rows that are added or removed move the later pages, as they do not under a cursor. */
const countsRows = (call: Call, position: Position) =>
  isNumbered(call) ||
  Object.keys(position).some((place) =>
    [PAGE, OFFSET].some((name) => name.test(foldName(place.replace("query.", "")))),
  );

function positionAfter(call: Call, position: Position, page: PageFacts): Position | undefined {
  const { style, parameter = "" } = pagingSettings(call);
  if (!isNumbered(call)) return page.next;
  if (style === "offset" && (!page.rows || page.length === 0)) return undefined;
  return withParameter(call, position, parameter, numberAt(call, position) + (style === "page" ? 1 : page.length));
}

function conclude(call: Call, state: ListState, last: PageFacts, proof: Proof): ListState {
  if (contradictsTotal(state)) return { ...state, end: { doubt: "miscounted" } };
  const length = pagingSettings(call).verify === false ? 0 : secondReadingLength(state, last);
  return length > 0 ? { ...state, secondReading: { proof, length, matched: 0 } } : { ...state, end: { proof } };
}

/** Takes in the reply to the first of `requestsAhead`. It gives the new state, and the rows that the page adds. */
export function advance(
  call: Call,
  before: ListState,
  request: PageRequest,
  page: PageFacts,
): { state: ListState; added: unknown[] } {
  const { position, overlaps } = request;
  const items = page.rows?.items ?? [];
  const isFirst = before.pages.length === 0;
  const stop = (doubt: Doubt) => ({ state: { ...before, end: { doubt } }, added: [] });
  const added = overlaps ? items.slice(1) : items;
  const doubtsTotal = isFirst ? hasDoubtfulTotal(call, position, page) : before.doubtsTotal;
  const counted: ListState = {
    ...before,
    doubtsTotal,
    pages: [...before.pages, { position: "", fingerprint: "" }],
    rowCount: before.rowCount + (page.rows ? added.length : page.length),
    skipped: isFirst ? skippedRows(call, before, position, page) : before.skipped,
    total: before.total ?? totalOf(before, page, doubtsTotal),
    repeatsTotal: before.repeatsTotal || (before.total !== undefined && page.total === before.total),
    pageCount: page.pageCount ?? before.pageCount,
    longestPage: Math.max(before.longestPage, page.length),
    rowKeys: before.rowKeys ?? page.rows?.keys,
    header: before.header ?? page.rows?.header,
  };
  const proofOrMore = judge(call, counted, request, page);
  const goesOn = proofOrMore === "yes" || proofOrMore === "likely" || proofOrMore === "unknown";
  // A list of one page is the common case, and needs no comparison of rows.
  if (isFirst && !goesOn && !page.incomplete) return { state: conclude(call, counted, page, proofOrMore), added };

  const identities = items.map(identityOf);
  const print = fingerprint(identities.join());
  if (before.secondReading)
    return { state: compareSecondReading(before, before.secondReading, page, print), added: [] };
  const hasUniqueIds = before.hasUniqueIds && haveUniqueIds(items, counted.longestPage);
  const seen = new Set(before.seen);
  const addedIdentities = identities.slice(Number(overlaps));
  const hasRepeats = addedIdentities.some((identity) => seen.has(identity));
  // Some APIs answer a request past the end with their last page.
  if (isTestingTotal(before) && before.pages[0]?.fingerprint === print)
    return { state: { ...before, end: { proof: "total" } }, added: [] };
  if (added.length > 0 && before.pages.some((earlier) => earlier.fingerprint === print)) return stop("repeated");
  if (totalChanged(before, page) || (overlaps && identities[0] !== before.seen.at(-1))) return stop("changed");
  if (hasRepeats && hasUniqueIds) return stop("changed");
  const wasCounted = before.more === "yes" && before.pageCount !== undefined && before.total === undefined;
  if (wasCounted && page.length === 0) return stop("miscounted");

  const { parameter = "" } = pagingSettings(call);
  // Store the page's number explicitly, even for the first page. The second reading then sends it, which reveals an API
  // that counts its pages from another number.
  const exact = isNumbered(call) ? withParameter(call, position, parameter, numberAt(call, position)) : position;
  const couldHaveMoved = !isFirst && !overlaps && counted.total === undefined && countsRows(call, position);
  const overlapIsAmbiguous = overlaps && before.seen.at(-1) === before.seen.at(-2);
  const state: ListState = {
    ...counted,
    pages: [...before.pages, { position: JSON.stringify(exact), fingerprint: print }],
    seen: before.seen.concat(addedIdentities).slice(-MAX_SEEN_ROWS),
    hasUniqueIds,
    needsSecondReading: before.needsSecondReading || couldHaveMoved || hasRepeats || overlapIsAmbiguous,
  };
  if (page.incomplete) return { state: { ...state, end: { doubt: "incomplete" } }, added };
  if (!goesOn) return { state: conclude(call, state, page, proofOrMore), added };

  const next = positionAfter(call, position, page);
  if (!next) return { state: { ...state, end: { doubt: proofOrMore === "yes" ? "unreachable" : "unknown" } }, added };
  const nextText = JSON.stringify(next);
  if (!state.pages.some((earlier) => earlier.position === nextText))
    return { state: { ...state, next: nextText, more: proofOrMore }, added };
  // A feed ends with an empty page that hands the same cursor back.
  return {
    state: items.length === 0 ? conclude(call, state, page, "empty_page") : { ...state, end: { doubt: "repeated" } },
    added,
  };
}
