import type { RequestContext } from "../../audit/invocation.ts";
import { evaluateOrNull } from "../../base/expression.ts";
import { Failure } from "../../base/failure.ts";
import { textOf } from "../../base/json.ts";
import type { Call } from "../../policy/call.ts";
import { tenancyOfCall } from "../../policy/tenants.ts";

/** Throws `tenant_mismatch` where a reply belongs to another tenant and configuration withholds those. */
export function checkReplyTenant(context: RequestContext, call: Call, data: unknown): void {
  const expression = call.tenant && tenancyOfCall(context, call)?.reply;
  if (!expression) return;
  const ids = [evaluateOrNull(expression, data)].flat(4);
  if (ids.some((id) => id !== null && id !== call.tenant?.id && textOf(id) !== String(call.tenant?.id)))
    throw new Failure(
      "tenant_mismatch",
      "The upstream answered with another tenant's data, which was withheld. Check the id, or tell the gateway's owner.",
    );
}
