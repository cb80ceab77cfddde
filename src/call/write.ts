import type { Call } from "./call.ts";
import type { CallContext } from "./context.ts";
import { recordSending } from "./record/audit.ts";
import { shapeWrite } from "./reply/shape-write.ts";
import type { Result } from "./result.ts";
import { type ExchangeOptions, exchange } from "./transport/exchange.ts";

/** Sends an admitted write, once. Its audit record is durable before it leaves. */
export async function write(context: CallContext, call: Call, options: ExchangeOptions = {}): Promise<Result> {
  const beforeSend = async () => {
    await recordSending(context);
    await options.beforeSend?.();
  };
  return shapeWrite(context, call, await exchange(context, call, { ...options, beforeSend }));
}
