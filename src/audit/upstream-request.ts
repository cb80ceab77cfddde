import type { Target } from "../catalog/catalog.ts";
import { routeKey } from "../catalog/format.ts";
import { newSpanId, type Step, type UpstreamRequest } from "./invocation.ts";

function tracingHeaders({ gateway, invocation }: Step, { spanId }: UpstreamRequest): Record<string, string> {
  const { correlationId, trace } = invocation;
  const { correlationHeader, otlp } = gateway.manifest.config.telemetry;
  const headers = { [correlationHeader.toLowerCase()]: correlationId };
  // Send `traceparent` only with an exporter. Otherwise it would name a span that no collector ever sees.
  if (otlp) headers.traceparent = `00-${trace.traceId}-${spanId}-${trace.flags}`;
  if (otlp && trace.state) headers.tracestate = trace.state;
  return headers;
}

/** Counts one request against the invocation's budget, times it, and gives it the headers that tie it to the trace. */
export async function traceUpstreamRequest<T extends { status: number }>(
  step: Step,
  { service, route }: Pick<Target, "service" | "route">,
  send: (headers: Record<string, string>) => Promise<T>,
): Promise<T> {
  const request: UpstreamRequest = {
    service: service.name,
    route: routeKey(route),
    effect: route.effect,
    startedAt: Date.now(),
    durationMs: 0,
    spanId: newSpanId(),
  };
  step.requests.push(request);
  step.invocation.requests.push(request);
  try {
    const reply = await send(tracingHeaders(step, request));
    request.status = reply.status;
    return reply;
  } finally {
    request.durationMs = Date.now() - request.startedAt;
  }
}
