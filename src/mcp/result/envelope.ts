import type { Failure } from "../../base/failure.ts";
import type { Tenant } from "../../policy/call.ts";

export interface Source {
  url?: string;
  retrievedAt: string;
  asOf?: Record<string, unknown>;
  attribution?: string;
  /** A page for people. */
  link?: string;
}

/** The first content block of a result that is no error. */
export interface Envelope {
  outcome: "ok" | "empty" | "partial";
  data?: unknown;
  next?: Record<string, unknown>;
  warnings?: string[];
  tenant?: Tenant;
  source?: Source;
}

export type Block =
  | { type: "image"; data: string; mimeType: string }
  | { type: "resource"; resource: { uri: string; mimeType: string; blob: string } };

export interface Result {
  envelope: Envelope;
  /** The envelope as JSON, where measuring its size has already produced that. */
  text?: string;
  blocks?: Block[];
}

export const ok = (data: unknown): Result => ({ envelope: { outcome: "ok", data } });

export function errorEnvelope({ type, message, details: { warnings, retryable = false, ...details } }: Failure) {
  return {
    outcome: "error" as const,
    error: { type, message, retryable, ...details },
    ...(warnings?.length ? { warnings } : {}),
  };
}
