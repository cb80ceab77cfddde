import { Failure, type FailureDetails, type FailureType } from "../base/failure.ts";
import { parseJson } from "../base/json.ts";
import { cut, sizeOf } from "../call/shape/cut.ts";
import type { Source } from "../call/shape/source.ts";
import type { Tenant } from "../policy/call.ts";

/** What the upstream answered to a draft that was sent. */
export interface StoredReply {
  data?: unknown;
  warnings?: string[];
  tenant?: Tenant;
  source?: Source;
  /** The write's `select`, where it is still to be applied to `data`. */
  select?: string;
}

/** How a draft ended. It is stored as JSON, so a change here must still read what was stored. */
type StoredResult =
  { envelope: StoredReply } | { failure: { type: FailureType; message: string; details: FailureDetails } };

// A Durable Object's row holds 2 MB.
const MAX_STORED_DATA_BYTES = 1_000_000;

export function serializeReply({ data, warnings = [], tenant, source, select }: StoredReply): string {
  const envelope = { outcome: "ok", data, warnings, tenant, source, select };
  if (sizeOf(data) > MAX_STORED_DATA_BYTES) {
    envelope.data = cut(data, [], MAX_STORED_DATA_BYTES)?.value;
    envelope.warnings = [
      ...warnings,
      "Only the start of this write's reply was kept. Read the record to see all of it.",
    ];
  }
  return JSON.stringify({ envelope });
}

export const serializeFailure = ({ type, message, details }: Failure): string =>
  JSON.stringify({ failure: { type, message, details } });

export function parseResult(text: string): StoredReply | Failure {
  const result = parseJson(text) as StoredResult;
  if ("envelope" in result) return result.envelope;
  const { type, message, details } = result.failure;
  return new Failure(type, message, { ...details, retryable: false });
}
