import type { RequestContext } from "../../audit/invocation.ts";
import { Failure } from "../../base/failure.ts";
import type { Call } from "../../policy/call.ts";
import { holdsOtherTenant } from "../../upstream/decode/reply-tenant.ts";

/** Throws `tenant_mismatch` where a reply belongs to another tenant and configuration withholds those. */
export function checkReplyTenant(context: RequestContext, call: Call, data: unknown): void {
  if (holdsOtherTenant(context, call, data))
    throw new Failure(
      "tenant_mismatch",
      "The upstream answered with another tenant's data, which was withheld. Check the id, or tell the gateway's owner.",
    );
}
