import { parseResult } from "../../approvals/stored-result.ts";
import { type Step, timeLeftMs } from "../../audit/invocation.ts";
import { Failure } from "../../base/failure.ts";
import { logError } from "../../base/log.ts";
import { outbox } from "../../state/env.ts";
import type { SendJob, SendReport } from "../../state/stores/outbox.ts";

// The time that a call keeps for reading the result and answering.
const RESERVE_MS = 2000;
// No write starts when the call has less than this time left.
const LAST_START_MS = 3000;
const MAX_RETRIES = 3;

export interface Sent {
  /** The ids that the call had no time left to finish. A batch may still be sending the first of them. */
  unfinished: string[];
  /** By id, the failures that left a draft or a step as it was. */
  failures: Map<string, Failure>;
}

/** A batch's reports, or nothing where it is still running when the call must answer. */
async function withinDeadline(step: Step, batch: Promise<SendReport[]>): Promise<SendReport[] | undefined> {
  const abort = new AbortController();
  const timeout = scheduler.wait(Math.max(0, timeLeftMs(step) - RESERVE_MS), { signal: abort.signal }).catch(() => {});
  // The stored drafts tell how far a batch got before its object was restarted.
  const reports = batch.catch((error) => logError(error, { correlationId: step.invocation.correlationId }));
  step.gateway.waitUntil(reports);
  return (
    ((await Promise.race([reports, timeout]).finally(() => abort.abort())) as SendReport[] | undefined) ?? undefined
  );
}

/** Sends drafts and plans through the caller's outbox, a batch at a time, until they are done or the call must answer. */
export async function sendThroughOutbox(step: Step, ids: string[], skipFailed?: boolean): Promise<Sent> {
  const { gateway, caller, server, record } = step;
  const { userId, connectionId } = caller;
  const { tool, toolUseId } = record;
  const job = (id: string): SendJob => {
    return { id, userId, connectionId, server: server.name, origin: gateway.origin, skipFailed, tool, toolUseId };
  };
  const unfinished = new Set(ids);
  const failures = new Map<string, Failure>();
  let retries = 0;
  while (unfinished.size > 0 && timeLeftMs(step) > LAST_START_MS) {
    const batch = outbox(gateway.env, userId).send([...unfinished].map(job), step.invocation.deadline - LAST_START_MS);
    const reports = await withinDeadline(step, batch as Promise<SendReport[]>);
    if (!reports) break;
    let waitMs = 0;
    for (const { id, more, stop } of reports) {
      const failure = stop && (parseResult(stop.failure) as Failure);
      // A throttle slows the sending down, as long as the wait fits into this call.
      const canWait = retries < MAX_RETRIES && (stop?.retryInMs ?? Infinity) < timeLeftMs(step) - LAST_START_MS;
      if (failure?.type === "rate_limited" && canWait) waitMs = Math.max(waitMs, stop?.retryInMs ?? 0);
      else if (!more) unfinished.delete(id);
      if (failure && !unfinished.has(id)) failures.set(id, withRetryable(failure, stop?.retryInMs !== undefined));
    }
    retries = waitMs > 0 ? retries + 1 : 0;
    if (waitMs > 0) await scheduler.wait(waitMs);
  }
  return { unfinished: [...unfinished], failures };
}

const withRetryable = ({ type, message, details }: Failure, retryable: boolean) =>
  new Failure(type, message, { ...details, retryable });
