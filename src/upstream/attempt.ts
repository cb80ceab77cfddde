import { requestsLeft, type Step, timeLeftMs } from "../audit/invocation.ts";
import type { UpstreamAuth } from "../auth/credentials/upstream-auth.ts";
import { Failure } from "../base/failure.ts";
import type { AdmittedCall, Call } from "../policy/call.ts";
import type { Classification, Reply } from "./decode/classify.ts";
import { quotesOtherTenant } from "./decode/reply-tenant.ts";
import type { Outgoing } from "./http/build.ts";
import { takeTurn } from "./pace.ts";

/** One try at a call, whichever protocol carries it. */
export interface Attempt {
  outgoing: Outgoing;
  auth: UpstreamAuth;
  stream?: boolean;
  beforeSend?(): Promise<void>;
}

/** `reply` is absent where nothing came back. */
export interface AttemptResult {
  classification: Classification;
  reply?: Reply;
}

const DEFAULT_TIMEOUT_SECONDS = 30;
export const MIN_TIME_MS = 1000;

export const timeoutMs = (step: Step, { settings }: Call): number =>
  Math.min((settings.timeout ?? DEFAULT_TIMEOUT_SECONDS) * 1000, timeLeftMs(step));

export function noAnswer({ route }: Call, error: unknown): Failure {
  const what = (error as Error).name === "AbortError" ? "did not answer in time" : "could not be reached, or hung up";
  if (route.effect === "read")
    return new Failure("upstream_failure", `The upstream ${what}. Try again later.`, { retryable: true });
  return new Failure(
    "outcome_unknown",
    `The upstream ${what}, so the write may or may not have taken effect. Check before sending it again.`,
  );
}

/**
 * The failure without the upstream's own text. Its type stays, because that tells the agent whether a write may have
 * taken effect.
 */
const withoutQuote = ({ type, message, details }: Failure) =>
  new Failure(type, `${message} The upstream's own message holds another tenant's data, and was withheld.`, {
    ...details,
    upstream: undefined,
  });

/** Runs `request` when the service's pacing lets it leave. Throws `rate_limited` if the call's budget is used up. */
export async function pacedRequest<Result extends AttemptResult>(
  step: Step,
  call: AdmittedCall,
  request: () => Promise<Result>,
): Promise<Result> {
  if (timeLeftMs(step) < MIN_TIME_MS || requestsLeft(step) <= 0)
    throw new Failure(
      "rate_limited",
      "This call has used up its time or its requests, and this one was not sent. Call again.",
      { retryable: true, retryAfter: 0 },
    );
  const releaseSlot = await takeTurn(step, call, timeoutMs(step, call));
  let throttled: number | true | undefined;
  try {
    const result = await request();
    if (!("failure" in result.classification)) return result;
    const { failure, data } = result.classification;
    if (failure.type === "rate_limited") throttled = failure.details.retryAfter ?? true;
    if (!quotesOtherTenant(step, call, data)) return result;
    return { ...result, classification: { ...result.classification, failure: withoutQuote(failure) } };
  } finally {
    await releaseSlot?.(throttled);
  }
}
