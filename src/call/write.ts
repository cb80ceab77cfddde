import { Failure } from "../base/failure.ts";
import { logError } from "../base/log.ts";
import type { Call } from "./call.ts";
import type { CallContext } from "./context.ts";
import { recordSending } from "./record/audit.ts";
import { shapeWrite } from "./reply/shape-write.ts";
import type { Result } from "./result.ts";
import { forgetReplies } from "./transport/cache.ts";
import { type ExchangeOptions, exchange } from "./transport/exchange.ts";

/** Sends an admitted write, once. Its audit record is durable before it leaves. */
export async function write(context: CallContext, call: Call, options: ExchangeOptions = {}): Promise<Result> {
  let left = false;
  async function beforeSend() {
    await forgetReplies(context, call);
    await options.beforeSend?.();
    await recordSending(context);
    left = true;
  }
  try {
    return await shapeWrite(context, call, await exchange(context, call, { ...options, beforeSend }));
  } catch (error) {
    if (!left || error instanceof Failure) throw error;
    logError(error, { correlationId: context.correlationId });
    throw new Failure(
      "outcome_unknown",
      "The gateway failed after sending this write. Check whether it took effect before trying again.",
    );
  } finally {
    // A read that ran beside the write may have stored the old data again.
    if (left) await forgetReplies(context, call).catch(logError);
  }
}
