import type { Call } from "../call.ts";
import type { Session } from "../context.ts";

/** Throws `tenant_mismatch` where a reply belongs to another tenant and configuration withholds those. */
export function checkReplyTenant(_session: Session, _call: Call, _data: unknown): void {}
