import type { Call } from "../call.ts";
import type { CallContext } from "../context.ts";
import type { Result } from "../result.ts";
import type { Answer } from "../transport/exchange.ts";

/** Never throws: the write has happened, so trouble with its reply is a warning. */
export async function shapeWrite(_context: CallContext, call: Call, { data, reply }: Answer): Promise<Result> {
  return {
    envelope: { outcome: "ok", data, tenant: call.tenant, source: { url: reply.url, retrievedAt: reply.retrievedAt } },
  };
}
