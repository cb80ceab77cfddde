// The only file that makes an `AdmittedCall`. The import check refuses that cast anywhere else.
import type { RequestContext, Step } from "../audit/invocation.ts";
import { routeKey } from "../catalog/format.ts";
import type { AdmittedCall, Call, Input } from "../policy/call.ts";
import { type Action, callAction, requireAllowed } from "../policy/decide.ts";
import type { Purpose } from "../policy/purposes.ts";
import { validate } from "./request/validate.ts";

/**
 * Names the operation in the step's audit record, and refuses it unless the caller may use it. This comes before
 * validation, whose messages would describe an operation that the caller may not know of.
 */
export function authorizeOperation(step: Step, action: Action): void {
  const { service, route } = action;
  Object.assign(step.record, { service: service?.name, operation: route && routeKey(route), operationId: route?.id });
  requireAllowed(step, action);
}

function admitIfAllowed(context: RequestContext, call: Call, purpose?: Purpose): AdmittedCall {
  requireAllowed(context, callAction(call, purpose));
  return { ...call, purpose } as AdmittedCall;
}

/** Validates a call and decides on the result, since validation unwraps and converts the values that will be sent. */
export function admit(context: RequestContext, call: Call, purpose?: Purpose): AdmittedCall {
  return admitIfAllowed(context, validate(context, call), purpose);
}

/**
 * Admits another page of an admitted read. The values that lead to it are not validated, because an upstream's own
 * cursors need not fit its document. They do pass the access decision, because the upstream chose them.
 */
export function admitPage(context: RequestContext, first: AdmittedCall, input: Input): AdmittedCall {
  return admitIfAllowed(context, { ...first, input }, first.purpose);
}
