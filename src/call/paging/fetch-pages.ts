import type { Step } from "../../audit/invocation.ts";
import type { Failure } from "../../base/failure.ts";
import { logError } from "../../base/log.ts";
import type { AdmittedCall } from "../../policy/call.ts";
import type { Answer } from "../../upstream/answer.ts";
import { cacheSeconds, forgetReplies } from "../../upstream/cache.ts";
import { doubtFailure, rowsFetched } from "./doubts.ts";
import { type ListState, startList } from "./list-state.ts";
import { pageFetcher, withLargestPages } from "./page-fetcher.ts";
import type { Position } from "./position.ts";
import { positionFrom } from "./progress.ts";
import { readPages } from "./read-pages.ts";
import { pageErrorWarnings } from "./reader.ts";
import { isTextInPlaceOfJson } from "./reported-error.ts";
import { mergePages, perPageFields } from "./rows.ts";

/** One or more pages as one reply. */
export interface Pages {
  first: Answer;
  data: unknown;
  /** The position of the first page, with the page size that the gateway chose. */
  start: Position;
  pageCount: number;
  /** Absent where the reply is not known to be a list. */
  rowCount?: number;
  /** The path to the rows in `data`. */
  rowKeys?: string[];
  startsAtFirstRow: boolean;
  /** Says what was fetched and what may be missing. It is absent only where the list is proved to end here. */
  shortfall?: string;
  /** The position of the page after the last. */
  next?: Position;
  /** Why a later page is missing. */
  failure?: Failure;
  warnings: string[];
  blocks?: Answer["blocks"];
  largeFiles?: Answer["largeFiles"];
}

const TEXT_FOR_JSON = "The reply is plain text where the document describes JSON, so it may be an error message.";

/** Merged pages keep only the last page's own fields, so one that `select` reads may not hold for all the rows. */
function perPageWarnings(select: string, pages: { data: unknown }[]): string[] {
  // A name inside brackets or after them is a row's field.
  const names: string[] =
    select.replace(/\[\?[^\]]*\]|\]\.(\{[^}]*\}|\[[^\]]*\]|[\w.]+)|&[\w.]+/g, " ").match(/[\w.]+(?![\w.]*\s*[:(])/g) ??
    [];
  return perPageFields(pages)
    .filter((path) => names.includes(path))
    .map(
      (path) => `\`${path}\` differs from page to page, and this is only the last page's. Calculate it from the rows.`,
    );
}

function shortfallOf(state: ListState): string | undefined {
  const { end, total, skipped, rowCount, more } = state;
  if (end) return end.doubt && doubtFailure(state, end.doubt).message;
  if (state.secondReading)
    return `${rowsFetched(state)}, but it could not be confirmed that the list stayed the same between its pages. Call again, with larger pages if it has them.`;
  const left = total !== undefined && skipped !== undefined && state.rowKeys ? total - skipped - rowCount : 0;
  return `${rowsFetched(state)}; ${more === "yes" ? `${left > 0 ? left : "more"} follow` : "more may follow"}.`;
}

/** Fetches at most `wanted` pages from `from` on. Only a failure of the first page is thrown. */
export async function fetchPages(
  step: Step,
  call: AdmittedCall,
  from: Position,
  wanted: number,
  fresh?: true,
): Promise<Pages> {
  // A narrow tool's author has chosen its page size along with its `pages`.
  const start = wanted > 1 && !call.request.narrow ? withLargestPages(step, call, from) : from;
  const batch = await readPages(step, call, startList(call, start), pageFetcher(step, call, fresh && { fresh }), {
    pages: wanted,
  });
  const { pages, state, failure } = batch;
  const first = pages[0]?.answer;
  if (!first) throw failure;

  const lists = pages.flatMap(({ answer, rows }) => (rows ? [{ data: answer.data, rows }] : []));
  const warnings = [...new Set(pages.flatMap(({ answer }) => answer.warnings))];
  const errors = pageErrorWarnings(call, batch);
  if (isTextInPlaceOfJson(call, first)) errors.push(TEXT_FOR_JSON);
  // A cached error would answer every retry.
  if (errors.length > 0 && cacheSeconds(call) > 0) await forgetReplies(step, call).catch(logError);
  warnings.push(...errors);
  if (lists.length > 1 && call.request.select) warnings.push(...perPageWarnings(call.request.select, lists));
  if (failure) {
    const page = state.secondReading ? state.secondReading.matched + 1 : state.pages.length + 1;
    warnings.push(`Page ${page} could not be fetched (${failure.type}): ${failure.message}`);
  }
  const shortfalls = [...new Set([shortfallOf(state), ...pages.map(({ answer }) => answer.omitted)])].filter(Boolean);
  const blocks = pages.flatMap(({ answer }) => answer.blocks ?? []);
  const largeFiles = pages.flatMap(({ answer }) => answer.largeFiles ?? []);
  return {
    first,
    data: lists.length > 1 ? mergePages(lists) : first.data,
    start,
    pageCount: pages.length,
    rowCount: lists.length > 0 ? state.rowCount : undefined,
    rowKeys: state.rowKeys,
    startsAtFirstRow: state.startsAtFirstRow,
    shortfall: shortfalls.join(" ") || undefined,
    next: state.end || state.secondReading ? undefined : positionFrom(state.next),
    failure,
    warnings,
    blocks: blocks.length > 0 ? blocks : undefined,
    largeFiles: largeFiles.length > 0 ? largeFiles : undefined,
  };
}
