import { Failure, type FailureType } from "../base/failure.ts";
import { log, logError } from "../base/log.ts";
import type { Result } from "../mcp/result/envelope.ts";
import { recordCall } from "../state/audit-trail.ts";
import { takeCall } from "../state/call-rate.ts";
import { exportSpans } from "./export-spans.ts";
import type { Step } from "./invocation.ts";
import { auditRecord } from "./record.ts";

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

function asFailure(error: unknown, { correlationId }: Step): Failure {
  if (error instanceof Failure) return error;
  logError(error, { correlationId });
  return new Failure("internal", `The gateway failed. Give its owner the correlation id ${correlationId}.`);
}

function finish(step: Step, ending: Result | Failure, counted: boolean): void {
  const { gateway, visits, startedAt } = step;
  const failed = ending instanceof Failure;
  const refused = failed && (REFUSALS.has(ending.type) || visits.length === 0);
  const record = auditRecord(step, "tool_call");
  record.decision ??= refused ? "refused" : "allowed";
  record.outcome = failed ? ending.type : ending.envelope.outcome;
  record.durationMs = Date.now() - startedAt;
  if (failed) record.upstreamRequestId ??= ending.details.requestId;
  recordCall(gateway, record, { counted, urgent: visits.some(({ effect }) => effect === "write") });

  const { telemetry } = gateway.manifest.config;
  if (telemetry.otlp) exportSpans(step, record, failed);
  if (!telemetry.log) return;
  const { event, correlationId, userId: user, server, tenant, tool, outcome, durationMs: ms } = record;
  const upstream = visits.map(({ service, route, status, durationMs }) => ({ service, route, status, ms: durationMs }));
  log({ event, correlationId, user, server, tenant, tool, outcome, ms, upstream });
}

/** Runs one tool call under the user's rate limit, and leaves its audit record, log line and spans. Never throws. */
export async function recordedCall(step: Step, run: () => Promise<Result>): Promise<Result | Failure> {
  const limit = step.gateway.manifest.config.limits.callsPerMinute;
  const retryAfter = takeCall(step.caller.userId, limit);
  const ending = retryAfter
    ? new Failure("rate_limited", `You may make ${limit} calls a minute. Wait ${retryAfter} s.`, {
        retryable: true,
        retryAfter,
      })
    : await run().catch((error) => asFailure(error, step));
  finish(step, ending, !retryAfter);
  return ending;
}
