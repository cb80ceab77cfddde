import type { Step } from "../audit/invocation.ts";
import { timeLeftMs } from "../audit/invocation.ts";
import { Failure } from "../base/failure.ts";
import { logError } from "../base/log.ts";
import type { Call } from "../policy/call.ts";

/** Releases a request's place in the queue. After a throttle, pass the upstream's wait in seconds, or true if it named none. */
export type ReleaseSlot = (throttledFor?: number | true) => Promise<void>;

// A call stops queueing while it still has this much time for the request itself.
const RESERVED_MS = 5000;
const MAX_BLOCK_SECONDS = 3600;
const DEFAULT_BACKOFF_SECONDS = 2;

/** Waits until this request may be sent. Throws `rate_limited` at once where the wait would outlast the call. */
export async function takeTurn(
  step: Step,
  { service, settings, tenant }: Call,
  timeoutMs: number,
): Promise<ReleaseSlot | undefined> {
  const { pace } = settings;
  if (!pace) return undefined;
  const queueKeys = {
    gateway: "",
    tenant: String(tenant?.id ?? `user ${step.caller.userId}`),
    user: step.caller.userId,
  };
  const pacer = () =>
    step.gateway.env.UPSTREAMS.getByName(`pace ${pace.queue ?? service.name} ${queueKeys[pace.per ?? "gateway"]}`)
      .pacer;
  const buckets = [[`service ${service.name}`, pace.rate ?? []] as const, ...Object.entries(pace.quotas ?? {})];
  const rates = buckets.flatMap(([bucket, each]) =>
    [each].flat().map(({ count, seconds }) => ({ bucket, count, ms: seconds * 1000 })),
  );
  const gapMs = pace.gap === undefined ? undefined : pace.gap * 1000;
  const maxWaitMs = Math.max(0, timeLeftMs(step) - Math.min(RESERVED_MS, timeoutMs));
  const turn = await pacer().enter({ service: service.name, rates, gapMs, maxWaitMs, leaseMs: timeoutMs + 2000 });
  if ("retryAfterMs" in turn) {
    const retryAfter = Math.max(1, Math.ceil(turn.retryAfterMs / 1000));
    throw new Failure(
      "rate_limited",
      `Nothing was sent: the queue for ${service.name} is too long. Wait ${retryAfter} s.`,
      { retryable: true, retryAfter },
    );
  }
  if (turn.delayMs > 0) await scheduler.wait(turn.delayMs);
  return async (throttledFor) => {
    const seconds = throttledFor === true ? (pace.backoff ?? DEFAULT_BACKOFF_SECONDS) : throttledFor;
    try {
      if (seconds) await pacer().block(service.name, Math.min(seconds, MAX_BLOCK_SECONDS) * 1000);
      if (turn.ticket) await pacer().leave(turn.ticket, gapMs ?? 0);
    } catch (error) {
      // Only log this: the slot's lease expires by itself, and throwing would lose the reply.
      logError(error, { correlationId: step.invocation.correlationId });
    }
  };
}
