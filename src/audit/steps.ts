import type { AuditRecord } from "../base/audit-record.ts";
import { Failure, type FailureType } from "../base/failure.ts";
import { log, logError } from "../base/log.ts";
import { recordCall } from "../state/audit-trail.ts";
import { takeCall } from "../state/call-rate.ts";
import { exportSpans } from "./export-spans.ts";
import { beginStep, type Step } from "./invocation.ts";
import { auditRecord, sentWrite } from "./record.ts";

/** Failures that are the gateway's own refusal, whatever it had already asked the upstream. */
const REFUSALS = new Set<FailureType>([
  "unknown_operation",
  "schema_validation",
  "forbidden",
  "tenant_mismatch",
  "approval_required",
  "approval_rejected",
  "approval_expired",
  "conflict",
]);

/** An unexpected error is logged, and the agent learns only that there was one. */
export function asFailure(error: unknown, { invocation: { correlationId } }: Step): Failure {
  if (error instanceof Failure) return error;
  logError(error, { correlationId });
  return new Failure("internal", `The gateway failed. Give its owner the correlation id ${correlationId}.`);
}

function finishedRecord(step: Step, event: string, failure: Failure | undefined): AuditRecord {
  const record = auditRecord(step, event);
  const wasRefused = failure && (REFUSALS.has(failure.type) || step.requests.length === 0);
  // A script's write is only added to its plan.
  if (event === "script_call" && record.effect && !failure) record.decision = "drafted";
  record.decision ??= wasRefused ? "refused" : "allowed";
  record.outcome = failure?.type ?? record.outcome ?? "ok";
  record.durationMs = Date.now() - step.startedAt;
  record.upstreamRequestId ??= failure?.details.requestId;
  return record;
}

/**
 * Runs a further step of an invocation, and leaves its audit record under the name `event`. The record's outcome is
 * the type of the failure that `run` throws, or else what `run` set in `step.record.outcome`, or else `ok`.
 */
export async function runStep<T>(parent: Step, event: string, run: (step: Step) => Promise<T>): Promise<T> {
  const step = beginStep(parent);
  let failure: Failure | undefined;
  try {
    return await run(step);
  } catch (error) {
    failure = asFailure(error, step);
    throw failure;
  } finally {
    recordCall(step.gateway, finishedRecord(step, event, failure), { counted: false, urgent: sentWrite(step) });
  }
}

function logInvocation({ invocation }: Step, record: AuditRecord): void {
  const { event, correlationId, userId: user, server, tenant, tool, outcome, durationMs: ms } = record;
  const upstream = invocation.requests.map(({ service, route, status, durationMs }) => ({
    service,
    route,
    status,
    ms: durationMs,
  }));
  log({ event, correlationId, user, server, tenant, tool, outcome, ms, upstream });
}

/** Leaves the log line and spans of an invocation whose steps have each left their own audit record. */
export function reportInvocation(step: Step, event: string): void {
  const { telemetry } = step.gateway.manifest.config;
  const record = finishedRecord(step, event, undefined);
  if (telemetry.otlp) exportSpans(step, record, false);
  if (telemetry.log) logInvocation(step, record);
}

/**
 * Runs the first step of an invocation under the user's rate limit, and leaves its audit record, log line and spans.
 * It never throws.
 */
export async function runInvocation<T>(step: Step, run: () => Promise<T>): Promise<T | Failure> {
  const { limits, telemetry } = step.gateway.manifest.config;
  const retryAfter = takeCall(step.caller.userId, limits.callsPerMinute);
  const result = retryAfter
    ? new Failure("rate_limited", `You may make ${limits.callsPerMinute} calls a minute. Wait ${retryAfter} s.`, {
        retryable: true,
        retryAfter,
      })
    : await run().catch((error) => asFailure(error, step));

  const failure = result instanceof Failure ? result : undefined;
  const record = finishedRecord(step, "tool_call", failure);
  recordCall(step.gateway, record, { counted: !retryAfter, urgent: sentWrite(step) });
  if (telemetry.otlp) exportSpans(step, record, failure !== undefined);
  if (telemetry.log) logInvocation(step, record);
  return result;
}
