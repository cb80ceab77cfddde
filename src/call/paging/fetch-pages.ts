import { requestsLeft, type Step, timeLeftMs } from "../../audit/invocation.ts";
import { Failure } from "../../base/failure.ts";
import { canonicalJson, isRecord, textOf } from "../../base/json.ts";
import { valueAt, withValueAt } from "../../base/paths.ts";
import { keysOfPlace } from "../../catalog/places.ts";
import type { AdmittedCall } from "../../policy/call.ts";
import type { Answer } from "../../upstream/answer.ts";
import { exchange } from "../../upstream/exchange.ts";
import { admitPage } from "../gate.ts";
import { withPlace } from "../request/from-values.ts";
import { checkReplyTenant } from "../tenant/reply.ts";
import { type Page, type Position, pageOf } from "./page.ts";

/** One or more pages as one reply. */
export interface Pages {
  first: Answer;
  data: unknown;
  pages: number;
  /** Absent where the reply is not known to be a list. */
  rowCount?: number;
  last: Page;
  /** The position after the last page, with every step that led there. */
  next?: Position;
  /** Why a later page is missing. */
  failure?: Failure;
  warnings: string[];
}

const SPARE_MS = 3000;

/** The call for the page at `position`. A pinned parameter never moves. */
function atPosition(step: Step, call: AdmittedCall, position: Position): AdmittedCall {
  const movable = Object.entries(position).filter(([place]) => call.operation.rules?.[place]?.pin === undefined);
  const input = movable.reduce((moved, [place, value]) => withPlace(moved, place, value), call.input);
  return admitPage(step, call, input);
}

/** The last page's own fields, around every page's rows. Lists beside the rows, such as included records, add up too. */
function merge(pages: { data: unknown; rows: NonNullable<Page["rows"]> }[]): unknown {
  const { data, rows } = pages.at(-1) as (typeof pages)[number];
  const beside = isRecord(data)
    ? Object.keys(data).filter((key) => key !== rows.keys[0] && Array.isArray(data[key]))
    : [];
  const joined = beside.reduce((merged, key) => {
    const items = pages.flatMap((page) => valueAt(page.data, [key]) ?? []);
    return withValueAt(merged, [key], [...new Map(items.map((item) => [textOf(item), item])).values()]);
  }, data);
  return withValueAt(
    joined,
    rows.keys,
    pages.flatMap((page) => page.rows.items),
  );
}

async function fetchPage(step: Step, call: AdmittedCall, firstCount?: number) {
  const answer = await exchange(step, call);
  checkReplyTenant(step, call, answer.data);
  return { answer, page: pageOf(call, answer, firstCount) };
}

const STUCK = "The upstream repeated a page or its cursor, so the rest cannot be reached. Narrow the request instead.";

export async function fetchPages(step: Step, call: AdmittedCall, start: Position, wanted: number): Promise<Pages> {
  const begun = Object.keys(start).length > 0 ? atPosition(step, call, start) : call;
  let { answer, page } = await fetchPage(step, begun);
  const first = answer;
  const fetched = page.rows ? [{ data: answer.data, rows: page.rows }] : [];
  const warnings = [...answer.warnings];
  const markOf = (next: Position, at: (place: string) => unknown) =>
    canonicalJson(Object.keys(next).map((place) => [place, textOf(at(place))]));
  const visited = new Set(page.next ? [markOf(page.next, (place) => valueAt(begun.input, keysOfPlace(place)))] : []);
  let [position, bytes] = [start, answer.reply.bytes.length];
  let failure: Failure | undefined;
  for (;;) {
    const { next, more } = page;
    if (!more || !next) break;
    const mark = markOf(next, (place) => next[place]);
    if (visited.has(mark)) {
      page = { ...page, more: true, next: undefined };
      warnings.push(STUCK);
      break;
    }
    visited.add(mark);
    position = { ...position, ...next };
    const room =
      requestsLeft(step) > 0 && timeLeftMs(step) > SPARE_MS && bytes < step.gateway.manifest.config.limits.replyBytes;
    if (fetched.length === 0 || fetched.length >= wanted || !room) break;
    try {
      const later = await fetchPage(step, atPosition(step, call, position), fetched[0]?.rows.items.length);
      const { rows } = later.page;
      if (!rows && later.answer.outcome !== "empty") throw new Failure("upstream_failure", "Its reply is not a list.");
      if (rows?.items.length && textOf(rows.items) === textOf(page.rows?.items)) {
        page = { ...page, more: true, next: undefined };
        warnings.push(STUCK);
        break;
      }
      ({ answer, page } = later);
      bytes += answer.reply.bytes.length;
      if (rows && answer.outcome !== "empty") fetched.push({ data: answer.data, rows });
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      failure = error;
      warnings.push(`Page ${fetched.length + 1} could not be fetched (${error.type}): ${error.message}`);
      break;
    }
  }
  return {
    first,
    data: fetched.length > 1 ? merge(fetched) : first.data,
    pages: Math.max(1, fetched.length),
    rowCount: fetched.length > 0 ? fetched.reduce((sum, { rows }) => sum + rows.items.length, 0) : undefined,
    last: page,
    failure,
    next: page.more && page.next ? position : undefined,
    warnings,
  };
}
