import type { Call, Tenant } from "../call.ts";
import type { Session } from "../context.ts";

/** Puts the tenant's id wherever the operation has a place for it. */
export function placeTenant(_session: Session, call: Call, tenant: Tenant): Call {
  return { ...call, tenant };
}
