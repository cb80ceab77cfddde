import { routeKey } from "../../catalog/format.ts";
import type { Call } from "../call.ts";
import { type CallContext, newSpanId, type UpstreamVisit } from "../context.ts";

function tracingHeaders(
  { gateway, correlationId, trace }: CallContext,
  { spanId }: UpstreamVisit,
): Record<string, string> {
  const { correlationHeader, otlp } = gateway.manifest.config.telemetry;
  const headers = { [correlationHeader.toLowerCase()]: correlationId };
  // Without an exporter, the parent would be a span that no collector ever sees.
  if (otlp) headers.traceparent = `00-${trace.traceId}-${spanId}-${trace.flags}`;
  if (otlp && trace.state) headers.tracestate = trace.state;
  return headers;
}

/** Wraps one request to an upstream: counts it, times it, and gives it the headers that tie it to this call. */
export async function visit<T extends { status: number }>(
  context: CallContext,
  call: Call,
  send: (headers: Record<string, string>) => Promise<T>,
): Promise<T> {
  const entry: UpstreamVisit = {
    service: call.service.name,
    route: routeKey(call.route),
    effect: call.route.effect,
    startedAt: Date.now(),
    durationMs: 0,
    spanId: newSpanId(),
  };
  context.visits.push(entry);
  try {
    const reply = await send(tracingHeaders(context, entry));
    entry.status = reply.status;
    return reply;
  } finally {
    entry.durationMs = Date.now() - entry.startedAt;
  }
}
