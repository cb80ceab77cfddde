import { routeKey } from "../catalog/format.ts";
import type { Call } from "../policy/call.ts";
import { newSpanId, type Step, type UpstreamRequest } from "./invocation.ts";

function tracingHeaders({ gateway, correlationId, trace }: Step, { spanId }: UpstreamRequest): Record<string, string> {
  const { correlationHeader, otlp } = gateway.manifest.config.telemetry;
  const headers = { [correlationHeader.toLowerCase()]: correlationId };
  // Without an exporter, the parent would be a span that no collector ever sees.
  if (otlp) headers.traceparent = `00-${trace.traceId}-${spanId}-${trace.flags}`;
  if (otlp && trace.state) headers.tracestate = trace.state;
  return headers;
}

/** Wraps one request to an upstream: counts it, times it, and gives it the headers that tie it to this call. */
export async function visit<T extends { status: number }>(
  step: Step,
  call: Call,
  send: (headers: Record<string, string>) => Promise<T>,
): Promise<T> {
  const entry: UpstreamRequest = {
    service: call.service.name,
    route: routeKey(call.route),
    effect: call.route.effect,
    startedAt: Date.now(),
    durationMs: 0,
    spanId: newSpanId(),
  };
  step.visits.push(entry);
  try {
    const reply = await send(tracingHeaders(step, entry));
    entry.status = reply.status;
    return reply;
  } finally {
    entry.durationMs = Date.now() - entry.startedAt;
  }
}
