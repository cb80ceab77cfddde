import { draftWrite } from "../approvals/draft.ts";
import { auditedFields } from "../audit/fields.ts";
import type { Step } from "../audit/invocation.ts";
import { resolve } from "../call/request/resolve.ts";
import { validate } from "../call/request/validate.ts";
import { checkShaping } from "../call/shape/select.ts";
import { withinNarrowTool } from "../call/shape/visible.ts";
import { bindTenant, rebindTenant } from "../call/tenant/bind.ts";
import { checkTenant } from "../call/tenant/places.ts";
import type { Result } from "../mcp/result/envelope.ts";
import { read } from "../mcp/result/read.ts";
import { authorizeArguments } from "../policy/arguments.ts";
import type { Call, CallRequest, Continuation } from "../policy/call.ts";
import { authorize } from "../policy/decide.ts";
import { write } from "./write.ts";

interface Admission {
  /** The tenant that a stored request was made for. It applies whichever is current, if the caller still belongs to it. */
  tenantId?: string | number;
}

/** The gate: what comes out is known, permitted, aimed at the right tenant and valid. Nothing of it has been sent. */
export async function admit(step: Step, request: CallRequest, { tenantId }: Admission = {}): Promise<Call> {
  const resolved = await resolve(step, request);

  authorize(step, resolved);
  const bound = await (tenantId === undefined ? bindTenant(step, resolved) : rebindTenant(step, resolved, tenantId));
  step.record.tenant = bound.tenant && String(bound.tenant.id);
  const call = validate(step, bound);
  // Validation unwraps and converts values, so the guards look again at what will really be sent.
  checkTenant(step, call);
  authorizeArguments(step, call);
  checkShaping(call);
  step.record.fields = auditedFields(call);
  return call;
}

/** The one way from any tool to an upstream. */
export function callOperation(step: Step, request: CallRequest, continuation: Continuation): Promise<Result> {
  return withinNarrowTool(request, async () => {
    const call = await admit(step, request);
    if (call.route.effect === "read") return read(step, call, continuation);
    return call.route.writes === "allow" ? write(step, call) : draftWrite(step, call);
  });
}
