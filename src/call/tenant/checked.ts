import type { RequestContext } from "../../audit/invocation.ts";
import { Failure } from "../../base/failure.ts";
import type { Call, Tenant } from "../../policy/call.ts";
import { occurrences } from "../../policy/occurrences.ts";
import { tenancyOfCall } from "../../policy/tenants.ts";

/**
 * The call's tenant, if something confines the request to it: its id in a header or a declared place, or a credential
 * that reaches no other tenant. Only then may a result or a page name the tenant.
 */
export function checkedTenant(context: RequestContext, call: Call): Tenant | undefined {
  const { tenant, operation, input, service } = call;
  if (!tenant) return undefined;
  const isChecked =
    tenancyOfCall(context, call)?.header !== undefined ||
    operation.tenantPlaces?.some((place) => occurrences(input, place).length > 0) ||
    context.caller.links.some(
      ({ credential, tenantId }) => credential === service.credential && tenantId === String(tenant.id),
    );
  return isChecked ? tenant : undefined;
}

/** Returns the call, unless nothing confines it to its tenant and configuration refuses such calls. */
export function refuseUnguarded(context: RequestContext, call: Call): Call {
  if (tenancyOfCall(context, call)?.unguarded !== "refuse" || checkedTenant(context, call)) return call;
  const [place] = call.operation.tenantPlaces ?? [];
  const nextStep = place ? `Give the tenant's id in ${place}` : "Use an operation that takes the tenant's id";
  throw new Failure("forbidden", `Nothing was sent: nothing in this request confines it to your tenant. ${nextStep}.`);
}
