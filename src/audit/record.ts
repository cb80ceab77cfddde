import type { AuditRecord } from "../base/audit-record.ts";
import { Failure } from "../base/failure.ts";
import { logError } from "../base/log.ts";
import { recordEvent } from "../state/audit-trail.ts";
import type { Step } from "./invocation.ts";

export function auditRecord(step: Step, event: string): AuditRecord {
  const { caller, server, record, startedAt } = step;
  const { correlationId } = step.invocation;
  const who = { userId: caller.userId, user: caller.name, client: caller.client, server: server.name };
  return { time: new Date(startedAt).toISOString(), event, ...who, correlationId, ...record };
}

/** Resolves once the record of a write that is about to leave is durable. No write is sent without its record. */
export async function recordSending(step: Step): Promise<void> {
  try {
    await recordEvent(step.gateway, { ...auditRecord(step, "write_sending"), decision: "allowed" });
  } catch (error) {
    logError(error, { correlationId: step.invocation.correlationId });
    throw new Failure("internal", "The write could not be recorded, so it was not sent. Try again.", {
      retryable: true,
    });
  }
}

/** The record of how a write ended. `outcome` is `ok`, or the type of its failure. */
export function finishedWriteRecord(step: Step, outcome: string): AuditRecord {
  return { ...auditRecord(step, "write_finished"), time: new Date().toISOString(), decision: "allowed", outcome };
}

export const sentWrite = ({ requests }: Step): boolean => requests.some(({ effect }) => effect === "write");

/** Runs a write that has no draft, and makes the record of its result durable before the caller learns that result. */
export async function recordingResult<T>(step: Step, send: () => Promise<T>): Promise<T> {
  let outcome = "ok";
  try {
    return await send();
  } catch (error) {
    outcome = error instanceof Failure ? error.type : "internal";
    throw error;
  } finally {
    // The write has left, so a failure to record its result must not change what the caller is told.
    if (sentWrite(step))
      await recordEvent(step.gateway, finishedWriteRecord(step, outcome)).catch((error) =>
        logError(error, { correlationId: step.invocation.correlationId }),
      );
  }
}
