// Reads a list of any length in batches, each of which may run in another invocation.
//
//   let state: ListState | undefined;
//   do {
//     const call = await admitRequest(step, request, tenant); // the same request for every batch
//     const batch = await readList(step, call, state, { requests: 40 });
//     use(batch.rows);
//     if (batch.failure) throw batch.failure;
//     state = batch.state;
//   } while (!state.end);
//
// - `state` is plain data, and survives JSON, `structuredClone` and RPC. Rows may hold exact numbers, which do not.
// - The list is whole only when `state.end.proof` is set.
// - With `state.end.doubt` it can never be proved, and `failure` says why. Rows of earlier batches may then be wrong.
// - A `failure` without `state.end` is one page's. The same state can be tried again, after `retryAfter` if throttled.
// - A batch may have no rows and still not be the last.
import type { Step } from "../../audit/invocation.ts";
import { Failure } from "../../base/failure.ts";
import { valueAt, withValueAt } from "../../base/paths.ts";
import type { AdmittedCall } from "../../policy/call.ts";
import type { Answer } from "../../upstream/answer.ts";
import { visibleFields } from "../shape/visible.ts";
import { doubtFailure } from "./doubts.ts";
import { type ListState, startList } from "./list-state.ts";
import { pageFetcher, withLargestPages } from "./page-fetcher.ts";
import { readPages } from "./read-pages.ts";
import { type BatchLimits, pageErrorWarnings } from "./reader.ts";
import type { Rows } from "./rows.ts";

export type { ListState };

export interface ListBatch {
  /** In order, without the fields that configuration withholds. The rows of CSV are its lines, without the header. */
  rows: unknown[];
  state: ListState;
  failure?: Failure;
  warnings: string[];
  /** The answer for the first of these pages. */
  first?: Answer;
  /** The answers for all of them. */
  answers?: Answer[];
}

/**
 * Applies `keep` and `drop` to rows. Their paths start at the top of the reply, so the rows are put back under their
 * own path first.
 */
function visibleRows(call: AdmittedCall, { keys, items }: Rows): unknown[] {
  return (valueAt(visibleFields(call, withValueAt({}, keys, items)), keys) as unknown[] | undefined) ?? [];
}

/** Reads the next batch. Without `state`, it starts the list, at the largest page size unless the call chose one. */
export async function readList(
  step: Step,
  call: AdmittedCall,
  state?: ListState,
  limits?: BatchLimits,
): Promise<ListBatch> {
  const start = state ?? startList(call, withLargestPages(step, call, {}));
  const batch = await readPages(step, call, start, pageFetcher(step, call), limits);
  const warnings = [
    ...new Set(batch.pages.flatMap(({ answer }) => answer.warnings)),
    ...pageErrorWarnings(call, batch),
  ];
  if (batch.pages.some(({ rows }) => !rows) && batch.state.end?.doubt !== "error") {
    const message =
      "The reply is not a plain list, or has several. Read it page by page, or have the owner set `rows`.";
    const failure = new Failure("upstream_failure", message);
    return { rows: [], state: { ...batch.state, end: { doubt: "unknown" } }, failure, warnings };
  }
  const omitted = batch.pages.find(({ answer }) => answer.omitted)?.answer.omitted;
  if (omitted) {
    const failure = new Failure("upstream_failure", `The list may not be whole. ${omitted}`);
    return { rows: [], state: { ...batch.state, end: { doubt: "unknown" } }, failure, warnings };
  }
  // A header that comes again on a second page is a header.
  const lines = batch.pages[0]?.rows;
  if (lines?.headerMayBeRow && batch.state.end && batch.state.pages.length === 1)
    warnings.push(
      `The first line of the CSV was taken for its header, and left out. If it is a row, add it: ${lines.header?.slice(0, 300)}`,
    );
  const doubt = batch.state.end?.doubt;
  return {
    rows: batch.pages.flatMap(({ rows }) => (rows ? visibleRows(call, rows) : [])),
    state: batch.state,
    failure: doubt ? doubtFailure(batch.state, doubt) : batch.failure,
    warnings,
    first: batch.pages[0]?.answer,
    answers: batch.pages.map(({ answer }) => answer),
  };
}
