import type { Call, Continuation } from "../call.ts";
import type { CallContext } from "../context.ts";
import type { Result } from "../result.ts";
import { exchange } from "../transport/exchange.ts";

export async function read(context: CallContext, call: Call, _continuation: Continuation): Promise<Result> {
  const { outcome, data, reply } = await exchange(context, call);
  return {
    envelope: { outcome, data, tenant: call.tenant, source: { url: reply.url, retrievedAt: reply.retrievedAt } },
  };
}
