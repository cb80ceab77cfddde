import { authorizeArguments } from "./access/arguments.ts";
import { authorize } from "./access/authorize.ts";
import { draftWrite } from "./approvals/draft.ts";
import type { Call, CallRequest, Continuation } from "./call.ts";
import type { CallContext } from "./context.ts";
import { withinNarrowTool } from "./narrow/output.ts";
import { auditedFields } from "./record/fields.ts";
import { read } from "./reply/read.ts";
import { checkShaping } from "./reply/select.ts";
import { resolve } from "./request/resolve.ts";
import { validate } from "./request/validate.ts";
import type { Result } from "./result.ts";
import { bindTenant, rebindTenant } from "./tenant/bind.ts";
import { checkTenant } from "./tenant/places.ts";
import { write } from "./write.ts";

interface Admission {
  /** The tenant that a stored request was made for. It applies whichever is current, if the caller still belongs to it. */
  tenantId?: string | number;
}

/** The gate: what comes out is known, permitted, aimed at the right tenant and valid. Nothing of it has been sent. */
export async function admit(context: CallContext, request: CallRequest, { tenantId }: Admission = {}): Promise<Call> {
  const resolved = await resolve(context, request);

  authorize(context, resolved);
  const bound = await (tenantId === undefined
    ? bindTenant(context, resolved)
    : rebindTenant(context, resolved, tenantId));
  context.record.tenant = bound.tenant && String(bound.tenant.id);
  const call = validate(context, bound);
  // Validation unwraps and converts values, so the guards look again at what will really be sent.
  checkTenant(context, call);
  authorizeArguments(context, call);
  checkShaping(call);
  context.record.fields = auditedFields(call);
  return call;
}

/** The one way from any tool to an upstream. */
export function callOperation(context: CallContext, request: CallRequest, continuation: Continuation): Promise<Result> {
  return withinNarrowTool(request, async () => {
    const call = await admit(context, request);
    if (call.route.effect === "read") return read(context, call, continuation);
    return call.route.writes === "allow" ? write(context, call) : draftWrite(context, call);
  });
}
