import type { Step } from "../audit/invocation.ts";
import { recordSending } from "../audit/record.ts";
import { Failure } from "../base/failure.ts";
import { logError } from "../base/log.ts";
import type { Result } from "../mcp/result/envelope.ts";
import { shapeWrite } from "../mcp/result/write.ts";
import type { Call } from "../policy/call.ts";
import { forgetReplies } from "../upstream/cache.ts";
import { type ExchangeOptions, exchange } from "../upstream/exchange.ts";

/** Sends an admitted write, once. Its audit record is durable before it leaves. */
export async function write(step: Step, call: Call, options: ExchangeOptions = {}): Promise<Result> {
  let left = false;
  async function beforeSend() {
    await forgetReplies(step, call);
    await options.beforeSend?.();
    await recordSending(step);
    left = true;
  }
  try {
    return await shapeWrite(step, call, await exchange(step, call, { ...options, beforeSend }));
  } catch (error) {
    if (!left || error instanceof Failure) throw error;
    logError(error, { correlationId: step.correlationId });
    throw new Failure(
      "outcome_unknown",
      "The gateway failed after sending this write. Check whether it took effect before trying again.",
    );
  } finally {
    // A read that ran beside the write may have stored the old data again.
    if (left) await forgetReplies(step, call).catch(logError);
  }
}
