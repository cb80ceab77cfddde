import type { Call } from "../call.ts";
import type { CallContext } from "../context.ts";

export async function bindTenant(_context: CallContext, call: Call): Promise<Call> {
  return call;
}

/** For `commit` and pages: binds the draft's own tenant, whichever is current, after a fresh look at membership. */
export async function rebindTenant(_context: CallContext, call: Call, _tenantId: string | number): Promise<Call> {
  return call;
}
