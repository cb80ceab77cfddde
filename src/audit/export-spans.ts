import type { AuditRecord } from "../base/audit-record.ts";
import { logError } from "../base/log.ts";
import { swapOrigin } from "../config/origins.ts";
import type { Gateway } from "../state/gateway.ts";
import { readSecret } from "../state/secrets.ts";
import type { Step } from "./invocation.ts";
import { exportRequest, spansOf } from "./spans.ts";

const TIMEOUT_MS = 5000;
const SAMPLED = 1;

async function send({ env, manifest: { config } }: Gateway, spans: object[]): Promise<void> {
  const { otlp } = config.telemetry;
  if (!otlp) return;
  const headers = new Headers({ "content-type": "application/json" });
  for (const [name, given] of Object.entries(otlp.headers)) {
    const value = typeof given === "string" ? given : readSecret(env, given.env);
    if (value === undefined) throw new Error(`The secret for the collector's ${name} header is not set`);
    headers.set(name, value);
  }
  const response = await fetch(swapOrigin(config.origins, otlp.url), {
    method: "POST",
    headers,
    body: exportRequest(spans),
    redirect: "manual",
    signal: AbortSignal.timeout(TIMEOUT_MS),
  });
  await response.body?.cancel();
  if (!response.ok) throw new Error(`The collector answered ${response.status}`);
}

/** Sends the spans after the reply, so that a slow or absent collector costs the call nothing. */
export function exportSpans(step: Step, record: AuditRecord, failed: boolean): void {
  if (!(Number.parseInt(step.invocation.trace.flags, 16) & SAMPLED)) return;
  const sending = send(step.gateway, spansOf(step, record, failed));
  step.gateway.waitUntil(sending.catch((error) => logError(error, { correlationId: step.invocation.correlationId })));
}
