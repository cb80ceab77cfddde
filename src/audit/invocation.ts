import type { Caller } from "../auth/identity/caller.ts";
import type { AuditRecord } from "../base/audit-record.ts";
import type { Effect, ServerEntry } from "../catalog/format.ts";
import type { Gateway } from "../state/gateway.ts";

/** Who is asking, and on which server. */
export interface RequestContext {
  gateway: Gateway;
  caller: Caller;
  server: ServerEntry;
}

/** One request to an upstream, without its values. */
export interface UpstreamRequest {
  service: string;
  /** Method and path template. */
  route: string;
  effect: Effect;
  /** Absent where no answer came. */
  status?: number;
  startedAt: number;
  durationMs: number;
  spanId: string;
}

/** One tool call, or one page's use of an upstream. */
export interface Step extends RequestContext {
  startedAt: number;
  /** Epoch milliseconds by which the whole call must have its answer. */
  deadline: number;
  correlationId: string;
  trace: { traceId: string; spanId: string; parentId?: string; flags: string; state?: string };
  /** Each step adds what it has learnt; it becomes the call's audit record. */
  record: Partial<AuditRecord>;
  visits: UpstreamRequest[];
}

// Clients give up at 60 s.
const DEADLINE_MS = 50_000;

// The free plan allows 50 requests to other hosts; the rest is left for token refreshes and telemetry.
const MAX_VISITS = 45;

export const visitsLeft = (step: Step): number => MAX_VISITS - step.visits.length;

const TRACEPARENT = /^00-(?!0{32})([0-9a-f]{32})-(?!0{16})([0-9a-f]{16})-([0-9a-f]{2})$/;

const randomId = () => crypto.randomUUID().replaceAll("-", "");
export const newSpanId = (): string => randomId().slice(16);

export function beginCall(context: RequestContext, parent: { traceparent?: unknown; tracestate?: unknown } = {}): Step {
  const correlationId = randomId();
  const [, traceId, parentId, flags] =
    (typeof parent.traceparent === "string" && TRACEPARENT.exec(parent.traceparent)) || [];
  const state =
    traceId && typeof parent.tracestate === "string"
      ? parent.tracestate.slice(0, 512).replace(/[^ -~]/g, "")
      : undefined;
  const trace = { traceId: traceId ?? correlationId, spanId: newSpanId(), parentId, flags: flags ?? "01", state };
  const startedAt = Date.now();
  return { ...context, startedAt, deadline: startedAt + DEADLINE_MS, correlationId, trace, record: {}, visits: [] };
}
