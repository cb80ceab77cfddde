import { routeKey } from "../../catalog/format.ts";
import type { Call } from "../call.ts";
import { type CallContext, newSpanId, type UpstreamVisit } from "../context.ts";

/** Wraps one request to an upstream: counts it, times it, and gives it the headers that tie it to this call. */
export async function visit<T extends { status: number }>(
  context: CallContext,
  call: Call,
  send: (headers: Record<string, string>) => Promise<T>,
): Promise<T> {
  const entry: UpstreamVisit = {
    service: call.service.name,
    route: routeKey(call.route),
    startedAt: Date.now(),
    durationMs: 0,
    spanId: newSpanId(),
  };
  context.visits.push(entry);
  try {
    const reply = await send({ [context.gateway.manifest.config.telemetry.correlationHeader]: context.correlationId });
    entry.status = reply.status;
    return reply;
  } finally {
    entry.durationMs = Date.now() - entry.startedAt;
  }
}
