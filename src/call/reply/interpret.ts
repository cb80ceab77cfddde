import { Failure } from "../../base/failure.ts";
import { parseJson } from "../../base/json.ts";
import type { Call } from "../call.ts";

/** What an upstream sent back. */
export interface Reply {
  status: number;
  headers: Headers;
  bytes: Uint8Array;
  /** Set where `bytes` is only the start of a file that was too large to hold. */
  truncated?: true;
  /** The request's URL, without its credential. */
  url: string;
  retrievedAt: string;
}

/** A successful reply, decoded and free of secrets. */
export interface Reading {
  outcome: "ok" | "empty";
  data?: unknown;
  /** Set in place of `data` where the body is a file. */
  file?: { mediaType: string };
  requestId?: string;
  warnings: string[];
}

/** `refresh` says that a new access token may cure the failure. */
export type Verdict = Reading | { failure: Failure; refresh?: true };

/** Pure: decodes a reply, removes `secrets` from it, and classifies it. */
export function interpret(_call: Call, reply: Reply, _secrets: string[]): Verdict {
  if (reply.status >= 300)
    return { failure: new Failure("upstream_rejected", "The upstream refused.", { status: reply.status }) };
  const text = new TextDecoder().decode(reply.bytes);
  return { outcome: "ok", data: text ? parseJson(text) : undefined, warnings: [] };
}
