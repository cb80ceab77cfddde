import { requestsLeft, type Step, timeLeftMs } from "../../audit/invocation.ts";
import { Failure } from "../../base/failure.ts";
import { logError } from "../../base/log.ts";
import type { Call } from "../../policy/call.ts";
import type { Answer } from "../../upstream/answer.ts";
import { forgetReplies } from "../../upstream/cache.ts";
import type { ListState } from "./list-state.ts";
import { factsOf, type PageFacts } from "./page-facts.ts";
import { countingFromZero, isAtStart, type Position } from "./position.ts";
import { advance, isTestingTotal, requestsAhead } from "./progress.ts";
import { readErrorWarnings } from "./reported-error.ts";
import type { Rows } from "./rows.ts";

/** Sends the call at another position. `fresh` bypasses the cache. */
export type FetchPage = (position: Position, fresh: boolean) => Promise<Answer>;

export interface BatchLimits {
  /** The most pages to return. Requests that only confirm the end of the list come on top. */
  pages?: number;
  /** The most requests to start. The invocation's own budget always applies too. */
  requests?: number;
  /** No page is started once the replies add up to this many bytes; `limits.replyBytes` by default. */
  bytes?: number;
}

export interface PageBatch {
  /** In order. `rows` holds only the rows that the page adds, and is absent where the reply is no list. */
  pages: { answer: Answer; rows?: Rows }[];
  state: ListState;
  /** Why the batch stopped early. `state` then stands just before the page that failed. */
  failure?: Failure;
}

// The time that an invocation keeps for its answer.
const SPARE_MS = 3000;
const MAX_THROTTLE_WAIT_MS = 10_000;

function unusable(state: ListState, answer: Answer, page: PageFacts): Failure | undefined {
  const failure = (problem: string) =>
    new Failure("upstream_failure", `The upstream's reply ${problem}. Try again later.`, { retryable: true });
  if (state.pages.length === 0) return undefined;
  if (page.isError) return failure("reports an error");
  if (!page.rows) return failure("is not a list");
  if (page.length > 0 && page.rows.header !== state.header) return failure("has other columns than the first page");
  const promised = state.more === "yes" && !state.secondReading;
  const isMissing = answer.reply.status >= 400 || (answer.reply.status === 200 && answer.reply.bytes.length === 0);
  return promised && isMissing ? failure("lacks a page that it had announced") : undefined;
}

/** Says where any of the pages speaks of failure, unless the list has already ended for that reason. */
export function pageErrorWarnings(call: Call, { pages, state }: PageBatch): string[] {
  if (state.end?.doubt === "error") return [];
  return [...new Set(pages.flatMap(({ answer }) => (answer.outcome === "ok" ? readErrorWarnings(call, answer) : [])))];
}

/**
 * Reads on from `start` until the list ends or a limit is reached. Pages that a repeated total lets us foresee are
 * fetched side by side, but always judged in order.
 */
export async function readBatch(
  step: Step,
  givenCall: Call,
  start: ListState,
  fetchPage: FetchPage,
  limits: BatchLimits = {},
): Promise<PageBatch> {
  const {
    pages: maxPages = Number.POSITIVE_INFINITY,
    bytes: maxBytes = step.gateway.manifest.config.limits.replyBytes,
  } = limits;
  let call = start.countsFromZero ? countingFromZero(givenCall) : givenCall;
  const batch: PageBatch = { pages: [], state: start };
  const started = new Map<string, Promise<Answer | { error: unknown }>>();
  let allowance = limits.requests ?? Number.POSITIVE_INFINITY;
  let [bytes, largestReply, inFlight] = [0, 1, 0];

  const hasRoom = () =>
    allowance > 0 && requestsLeft(step) > inFlight && timeLeftMs(step) > SPARE_MS && bytes < maxBytes;
  const begin = (key: string, position: Position) => {
    allowance--;
    inFlight++;
    const reply = fetchPage(position, batch.state.secondReading !== undefined).catch((error) => ({ error }));
    started.set(
      key,
      reply.finally(() => inFlight--),
    );
  };
  const dropStarted = async () => {
    await Promise.all(started.values());
    started.clear();
  };

  try {
    while (!batch.state.end) {
      let { state } = batch;
      const pagesLeft = maxPages - batch.pages.length;
      const onlyConfirms = pagesLeft <= 0 && !state.secondReading;
      if (onlyConfirms && state.more !== "unknown") break;
      const oneAtATime = call.settings.pace && call.settings.pace.gap !== undefined;
      const fitInMemory = Math.ceil((maxBytes - bytes) / largestReply);
      const width = oneAtATime ? 1 : Math.max(1, Math.min(state.concurrency, fitInMemory));
      const requests = requestsAhead(call, state, width, Math.max(1, pagesLeft));
      const keys = requests.map(({ position }) => JSON.stringify(position));
      const [request, key = ""] = [requests[0], keys[0]];
      // A page of unexpected length moves the pages after it.
      if (!started.has(key)) await dropStarted();
      for (const [at, { position }] of requests.entries()) {
        const isFirstPage = state.pages.length === 0;
        if (!started.has(keys[at] ?? "") && (isFirstPage || hasRoom())) begin(keys[at] ?? "", position);
      }
      const answer = await started.get(key);
      if (!request || !answer) break;
      started.delete(key);

      if ("error" in answer) {
        if (!(answer.error instanceof Failure)) throw answer.error;
        // Some APIs refuse a request past the end.
        if (answer.error.type === "upstream_rejected" && isTestingTotal(state))
          return { ...batch, state: { ...state, end: { proof: "total" } } };
        const waitMs = (answer.error.details.retryAfter ?? 0) * 1000;
        const wasCrowded = answer.error.type === "rate_limited" && state.concurrency > 1 && state.pages.length > 0;
        if (wasCrowded) batch.state = { ...state, concurrency: 1 };
        await Promise.all(started.values());
        const canWait = waitMs <= MAX_THROTTLE_WAIT_MS && timeLeftMs(step) > waitMs + SPARE_MS;
        if (!wasCrowded || !canWait || !hasRoom()) return { ...batch, failure: answer.error };
        // Pages that did arrive are kept, and the throttled ones go again, one at a time.
        for (const [other, reply] of started) if ("error" in (await reply)) started.delete(other);
        await scheduler.wait(waitMs);
        begin(key, request.position);
        continue;
      }

      const page = factsOf(call, request.position, answer, state.rowKeys);
      const failure = unusable(state, answer, page);
      // A cached error would answer the retry that the agent is told to make.
      if (page.isError) await forgetReplies(step, call).catch(logError);
      if (failure) return { ...batch, failure };
      if (page.countsFromZero && state.pages.length === 0) {
        call = countingFromZero(call);
        state = { ...state, countsFromZero: true, startsAtFirstRow: isAtStart(call, request.position) };
      }
      const { state: after, added } = advance(call, state, request, page);
      if (onlyConfirms && added.length > 0) return { ...batch, state: { ...state, more: "yes" } };
      batch.state = page.isError ? { ...after, end: { doubt: "error" } } : after;
      if (state.secondReading) continue;
      bytes += answer.reply.bytes.length;
      largestReply = Math.max(largestReply, answer.reply.bytes.length);
      if (added.length > 0 || state.pages.length === 0)
        batch.pages.push({ answer, rows: page.rows && { ...page.rows, items: added } });
      // Pages can be merged only where their rows are known.
      if (!page.rows) break;
    }
    // Cached pages of different ages would contradict each other again.
    if (batch.state.end?.doubt === "changed") await forgetReplies(step, call).catch(logError);
    return batch;
  } finally {
    // Each request must be over before the invocation writes its audit record.
    await dropStarted();
  }
}
