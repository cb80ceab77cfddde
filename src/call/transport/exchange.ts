import { attachmentFor } from "../../auth/credentials.ts";
import type { Call } from "../call.ts";
import type { CallContext } from "../context.ts";
import { visit } from "../record/visit.ts";
import { interpret, type Reading, type Reply } from "../reply/interpret.ts";
import { buildRequest } from "../request/build.ts";

export interface ExchangeOptions {
  /** Bypass the response cache and share no request in flight. */
  fresh?: boolean;
  /** The gateway's own headers, such as an idempotency key or `If-Match`. */
  headers?: Record<string, string>;
  /** Awaited once, after everything that can still refuse (credential, files, pacing) and just before a write leaves. */
  beforeSend?(): Promise<void>;
}

export interface Answer extends Reading {
  reply: Reply;
}

/** One request with its credential, pacing, cache, refresh and retries. Throws a `Failure` for anything but success. */
export async function exchange(context: CallContext, call: Call, options: ExchangeOptions = {}): Promise<Answer> {
  const attachment = await attachmentFor(
    context.gateway,
    context.caller,
    call.service,
    call.tenant && String(call.tenant.id),
  );
  const { url, method, headers, body } = buildRequest(call);
  await options.beforeSend?.();
  const reply = await visit(context, call, async (tracing) => {
    const all = { ...headers, ...options.headers, ...tracing, ...attachment.headers };
    const response = await fetch(url, { method, body, headers: all, redirect: "manual" });
    const bytes = await response.bytes();
    return { status: response.status, headers: response.headers, bytes, url, retrievedAt: new Date().toISOString() };
  });
  const verdict = interpret(call, reply, attachment.secrets);
  if ("failure" in verdict) throw verdict.failure;
  return { ...verdict, reply };
}
