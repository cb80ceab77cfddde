import type { Failure } from "../../base/failure.ts";
import type { Source } from "../../call/shape/source.ts";
import type { Tenant } from "../../policy/call.ts";
import type { Block } from "../../upstream/block.ts";

/** The first content block of a result that is no error. */
export interface Envelope {
  outcome: "ok" | "empty" | "partial";
  warnings?: string[];
  next?: Record<string, unknown>;
  tenant?: Tenant;
  /** What a script printed. */
  logs?: string[];
  data?: unknown;
  source?: Source;
}

export interface Result {
  envelope: Envelope;
  /** The serialized envelope, where measuring its size has already produced that. */
  text?: string;
  blocks?: Block[];
}

export const ok = (data: unknown): Result => ({ envelope: { outcome: "ok", data } });

/**
 * Serializes the envelope with `data` after the warnings and other fields, because some clients show only the start of
 * a large result. `dataJson` is `data` already serialized.
 */
export function serializeEnvelope(envelope: Envelope, dataJson?: string): string {
  const { outcome, warnings, next, tenant, logs, data, source } = envelope;
  const head = {
    outcome,
    warnings: warnings?.length ? warnings : undefined,
    next,
    tenant,
    logs: logs?.length ? logs : undefined,
  };
  if (dataJson === undefined) return JSON.stringify({ ...head, data, source });
  const tail = source ? `,"source":${JSON.stringify(source)}` : "";
  return `${JSON.stringify(head).slice(0, -1)},"data":${dataJson}${tail}}`;
}

/** Whether the text has at most `limit` bytes. It is measured only where its length leaves that in doubt. */
export const fits = (text: string, limit: number): boolean =>
  text.length * 3 <= limit || (text.length <= limit && Buffer.byteLength(text) <= limit);

export function errorEnvelope({
  type,
  message,
  details: { warnings, logs, data, retryable = false, ...details },
}: Failure) {
  return {
    outcome: "error" as const,
    error: { type, message, retryable, ...details },
    ...(warnings?.length ? { warnings } : {}),
    ...(logs?.length ? { logs } : {}),
    ...(data === undefined ? {} : { data }),
  };
}
