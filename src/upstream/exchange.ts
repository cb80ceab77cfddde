import { requestsLeft, type Step } from "../audit/invocation.ts";
import { type UpstreamAuth, upstreamAuthFor } from "../auth/credentials/upstream-auth.ts";
import { Failure } from "../base/failure.ts";
import type { AdmittedCall, Call } from "../policy/call.ts";
import type { Answer } from "./answer.ts";
import { MIN_TIME_MS } from "./attempt.ts";
import { cacheSeconds, throughCache } from "./cache.ts";
import type { Reply } from "./decode/classify.ts";
import { withFiles } from "./files/content.ts";
import { attemptHttp } from "./http/attempt.ts";
import { buildRequest, type Outgoing } from "./http/build.ts";
import { EMPTY_BODY_ADVICE, refusedChunkedBody, withEmptyObject } from "./http/empty-body.ts";
// This import is static on purpose: for a dynamic one, the bundler wraps every shared module, which adds 35 KB.
import { attemptMcp } from "./mcp/attempt.ts";

export interface ExchangeOptions {
  /** Bypass the response cache and share no request in flight. */
  fresh?: boolean;
  /** Leave a file's body unread in `reply.stream`. */
  stream?: boolean;
  /** Which of the caller's linked accounts to use, by its tenant, where the call has no tenant to choose it. */
  linkTenantId?: string;
  /** The gateway's own headers, such as an idempotency key or `If-Match`. */
  headers?: Record<string, string>;
  /** Awaited once, after everything that can still refuse (credential, files, session, pacing) and just before a write is sent. */
  beforeSend?(): Promise<void>;
}

const DEFAULT_RETRIES = 2;
const FIRST_BACKOFF_MS = 250;
const MAX_WAIT_MS = 10_000;

const withAdvice = ({ type, message, details }: Failure, advice: string) =>
  new Failure(type, message, { ...details, advice: details.advice ?? advice });

/** How long to wait before trying a read again; undefined where it must not be retried. */
function backoffMs(step: Step, { route, settings }: Call, { details }: Failure, retries: number): number | undefined {
  if (
    route.effect !== "read" ||
    !details.retryable ||
    retries >= (settings.retries ?? DEFAULT_RETRIES) ||
    requestsLeft(step) <= 0
  )
    return undefined;
  const wait = (details.retryAfter ?? 0) * 1000 + FIRST_BACKOFF_MS * 2 ** retries * (0.5 + Math.random() / 2);
  return wait <= MAX_WAIT_MS && Date.now() + wait + 2 * MIN_TIME_MS < step.invocation.deadline ? wait : undefined;
}

async function sendWithRetries(
  step: Step,
  call: AdmittedCall,
  original: Outgoing,
  firstAuth: UpstreamAuth,
  options: ExchangeOptions,
): Promise<Answer> {
  let [auth, outgoing, retries] = [firstAuth, original, 0];
  let preparing: Promise<void> | undefined;
  // An attempt can end before it gets this far, for example where an MCP server refuses the token at its handshake.
  const beforeSend = options.beforeSend && (async () => (preparing ??= options.beforeSend?.()));
  const attempt = call.operation.mcp ? attemptMcp : attemptHttp;
  for (;;) {
    const { classification, reply } = await attempt(step, call, { outgoing, auth, stream: options.stream, beforeSend });
    if (!("failure" in classification)) return { ...classification, reply: reply as Reply, secrets: auth.secrets };
    const { failure, refresh } = classification;
    // An upstream that rejects the token has not acted, so even a write is safe to send again with a new one.
    if (refresh && auth === firstAuth && firstAuth.renewable) {
      const tenantId = options.linkTenantId ?? call.tenant?.id.toString();
      const renewed = await upstreamAuthFor(step.gateway, step.caller, call.service, {
        tenantId,
        refused: firstAuth.renewable,
      });
      auth = { ...renewed, secrets: [...renewed.secrets, ...firstAuth.secrets] };
      continue;
    }
    // An upstream that rejects a chunked body has not acted either.
    if (refusedChunkedBody(call, outgoing, reply?.status)) {
      const framed = withEmptyObject(call, outgoing);
      if (!framed) throw withAdvice(failure, EMPTY_BODY_ADVICE);
      outgoing = framed;
      continue;
    }
    if (outgoing !== original && [400, 413, 415].includes(reply?.status ?? 0))
      throw withAdvice(failure, EMPTY_BODY_ADVICE);
    const wait = backoffMs(step, call, failure, retries++);
    if (wait !== undefined) await scheduler.wait(wait);
    else if (failure.type === "upstream_failure" && (failure.details.retryAfter ?? 0) * 1000 > MAX_WAIT_MS)
      throw new Failure(
        "rate_limited",
        "The upstream is unavailable and asks for a wait. Call again after it.",
        failure.details,
      );
    else throw failure;
  }
}

/** Sends one request, with its credential, pacing, cache, refresh and retries. Throws a `Failure` for anything but success. */
export async function exchange(step: Step, call: AdmittedCall, options: ExchangeOptions = {}): Promise<Answer> {
  const auth = await upstreamAuthFor(step.gateway, step.caller, call.service, {
    tenantId: options.linkTenantId ?? call.tenant?.id.toString(),
  });
  const outgoing = buildRequest(call.input.body === undefined ? call : await withFiles(step, call));
  Object.assign(outgoing.headers, options.headers);
  const fetchReply = () => sendWithRetries(step, call, outgoing, auth, options);
  const isCacheable = !options.fresh && !(outgoing.body instanceof Blob) && cacheSeconds(call) > 0;
  return isCacheable ? throughCache(step, call, outgoing, auth, fetchReply) : fetchReply();
}
