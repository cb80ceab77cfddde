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

/** One tool call, or one page's use of an upstream. Its steps share its budget of time and requests. */
export interface Invocation {
  correlationId: string;
  trace: { traceId: string; spanId: string; parentId?: string; flags: string; state?: string };
  /** Epoch milliseconds by which it must have its answer. */
  deadline: number;
  maxRequests: number;
  requests: UpstreamRequest[];
}

/** A part of an invocation with an audit record of its own: the tool call itself, a look-up, one write of many. */
export interface Step extends RequestContext {
  invocation: Invocation;
  startedAt: number;
  /** The pipeline adds to this what it learns of the call. It becomes the step's audit record. */
  record: Partial<AuditRecord>;
  /** The requests that this step sent itself. */
  requests: UpstreamRequest[];
}

// MCP clients time out after 60 s, so an invocation must answer before that.
const MAX_INVOCATION_MS = 50_000;

// The free plan allows 50 requests to other hosts. The rest are left for token refreshes and telemetry.
const MAX_REQUESTS = 45;

export const requestsLeft = ({ invocation }: Step): number => invocation.maxRequests - invocation.requests.length;

export const timeLeftMs = ({ invocation }: Step): number => invocation.deadline - Date.now();

const TRACEPARENT = /^00-(?!0{32})([0-9a-f]{32})-(?!0{16})([0-9a-f]{16})-([0-9a-f]{2})$/;

const randomId = () => crypto.randomUUID().replaceAll("-", "");
export const newSpanId = (): string => randomId().slice(16);

/** The client's own trace, as it gave it. */
export interface TraceParent {
  traceparent?: unknown;
  tracestate?: unknown;
}

/** Continues the client's trace where it sent a valid one (W3C Trace Context), and otherwise starts a new one. */
function traceFrom({ traceparent, tracestate }: TraceParent, correlationId: string): Invocation["trace"] {
  const [, traceId, parentId, flags] = (typeof traceparent === "string" && TRACEPARENT.exec(traceparent)) || [];
  const state = traceId && typeof tracestate === "string" ? tracestate.slice(0, 512).replace(/[^ -~]/g, "") : undefined;
  return { traceId: traceId ?? correlationId, spanId: newSpanId(), parentId, flags: flags ?? "01", state };
}

/** Starts an invocation with a fresh budget, and returns its first step. */
export function beginInvocation({ gateway, caller, server }: RequestContext, parent: TraceParent = {}): Step {
  const correlationId = randomId();
  const startedAt = Date.now();
  const trace = traceFrom(parent, correlationId);
  const invocation = {
    correlationId,
    trace,
    deadline: startedAt + MAX_INVOCATION_MS,
    maxRequests: MAX_REQUESTS,
    requests: [],
  };
  return { gateway, caller, server, invocation, startedAt, record: {}, requests: [] };
}

/** A further step of the same invocation. Its record names the same tool call. */
export function beginStep(parent: Step): Step {
  const { tool, toolUseId } = parent.record;
  return { ...parent, startedAt: Date.now(), record: { tool, toolUseId }, requests: [] };
}
