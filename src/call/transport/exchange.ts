import { type Attachment, attachmentFor } from "../../auth/credentials.ts";
import { Failure } from "../../base/failure.ts";
import type { Call } from "../call.ts";
import { type CallContext, visitsLeft } from "../context.ts";
import { withFiles } from "../files/upload.ts";
import { interpret, type Reading, type Reply, type Verdict } from "../reply/interpret.ts";
import { buildRequest, type Outgoing } from "../request/build.ts";
import { lifetimeOf, throughCache } from "./cache.ts";
import { takeTurn } from "./pace.ts";
import { send } from "./send.ts";

export interface ExchangeOptions {
  /** Bypass the response cache and share no request in flight. */
  fresh?: boolean;
  /** Leave a file's body unread in `reply.stream`. */
  stream?: boolean;
  /** The reach of the link to use, where the call has no tenant to choose it. */
  link?: string;
  /** The gateway's own headers, such as an idempotency key or `If-Match`. */
  headers?: Record<string, string>;
  /** Awaited once, after everything that can still refuse (credential, files, pacing) and just before a write leaves. */
  beforeSend?(): Promise<void>;
}

export interface Answer extends Reading {
  reply: Reply;
  /** To be removed from any header of the reply that is used. */
  secrets: string[];
}

const DEFAULT_TIMEOUT_SECONDS = 30;
const DEFAULT_RETRIES = 2;
const FIRST_BACKOFF_MS = 250;
const LONGEST_WAIT_MS = 10_000;
const LEAST_TIME_MS = 1000;

function noAnswer({ route }: Call, error: unknown): Failure {
  const what = (error as Error).name === "AbortError" ? "did not answer in time" : "could not be reached, or hung up";
  if (route.effect === "read")
    return new Failure("upstream_failure", `The upstream ${what}. Try again later.`, { retryable: true });
  return new Failure(
    "outcome_unknown",
    `The upstream ${what}, so the write may or may not have taken effect. Check before sending it again.`,
  );
}

async function attempt(
  context: CallContext,
  call: Call,
  outgoing: Outgoing,
  attachment: Attachment,
  options: ExchangeOptions,
): Promise<{ verdict: Verdict; reply?: Reply }> {
  const timeLeft = () =>
    Math.min((call.settings.timeout ?? DEFAULT_TIMEOUT_SECONDS) * 1000, context.deadline - Date.now());
  if (context.deadline - Date.now() < LEAST_TIME_MS || visitsLeft(context) <= 0)
    throw new Failure(
      "rate_limited",
      "This call has used up its time or its requests, and this one was not sent. Call again.",
      { retryable: true, retryAfter: 0 },
    );
  const leave = await takeTurn(context, call, timeLeft());
  let throttled: number | true | undefined;
  try {
    await options.beforeSend?.();
    const sending = send(context, call, { outgoing, attachment, timeoutMs: timeLeft(), stream: options.stream });
    const reply = await sending.catch((error) => noAnswer(call, error));
    if (reply instanceof Failure) return { verdict: { failure: reply } };
    const verdict = interpret(call, reply, attachment.secrets);
    if ("failure" in verdict && verdict.failure.type === "rate_limited")
      throttled = verdict.failure.details.retryAfter ?? true;
    return { verdict, reply };
  } finally {
    await leave?.(throttled);
  }
}

/** How long to wait before trying a read again; undefined where it is not worth it. */
function backoffMs(
  context: CallContext,
  { route, settings }: Call,
  { details }: Failure,
  tried: number,
): number | undefined {
  if (
    route.effect !== "read" ||
    !details.retryable ||
    tried >= (settings.retries ?? DEFAULT_RETRIES) ||
    visitsLeft(context) <= 0
  )
    return undefined;
  const wait = (details.retryAfter ?? 0) * 1000 + FIRST_BACKOFF_MS * 2 ** tried * (0.5 + Math.random() / 2);
  return wait <= LONGEST_WAIT_MS && Date.now() + wait + 2 * LEAST_TIME_MS < context.deadline ? wait : undefined;
}

async function persist(
  context: CallContext,
  call: Call,
  outgoing: Outgoing,
  first: Attachment,
  options: ExchangeOptions,
): Promise<Answer> {
  let [attachment, tried] = [first, 0];
  for (;;) {
    const { verdict, reply } = await attempt(
      context,
      call,
      outgoing,
      attachment,
      attachment === first ? options : { ...options, beforeSend: undefined },
    );
    if (!("failure" in verdict)) return { ...verdict, reply: reply as Reply, secrets: attachment.secrets };
    const { failure, refresh } = verdict;
    // A refused token proves that nothing was done, so even a write goes again.
    if (refresh && attachment === first && first.renewable) {
      const tenantId = options.link ?? call.tenant?.id.toString();
      const renewed = await attachmentFor(context.gateway, context.caller, call.service, {
        tenantId,
        refused: first.renewable,
      });
      attachment = { ...renewed, secrets: [...renewed.secrets, ...first.secrets] };
      continue;
    }
    const wait = backoffMs(context, call, failure, tried++);
    if (wait !== undefined) await scheduler.wait(wait);
    else if (failure.type === "upstream_failure" && (failure.details.retryAfter ?? 0) * 1000 > LONGEST_WAIT_MS)
      throw new Failure(
        "rate_limited",
        "The upstream is unavailable and asks for a wait. Call again after it.",
        failure.details,
      );
    else throw failure;
  }
}

/** One request with its credential, pacing, cache, refresh and retries. Throws a `Failure` for anything but success. */
export async function exchange(context: CallContext, call: Call, options: ExchangeOptions = {}): Promise<Answer> {
  const attachment = await attachmentFor(context.gateway, context.caller, call.service, {
    tenantId: options.link ?? call.tenant?.id.toString(),
  });
  const outgoing = buildRequest(call.input.body === undefined ? call : await withFiles(context, call));
  Object.assign(outgoing.headers, options.headers);
  const fetchIt = () => persist(context, call, outgoing, attachment, options);
  const cached = !options.fresh && !(outgoing.body instanceof Blob) && lifetimeOf(call) > 0;
  return cached ? throughCache(context, call, outgoing, attachment, fetchIt) : fetchIt();
}
