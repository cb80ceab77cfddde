// The life of a call, from the request of any way in to its outcome.

import { draftWrite } from "../approvals/draft.ts";
import { usableEtag } from "../approvals/snapshot.ts";
import { auditedFields, describeCall, describeWrite } from "../audit/describe-call.ts";
import type { Step } from "../audit/invocation.ts";
import { recordingResult } from "../audit/record.ts";
import { asFailure } from "../audit/steps.ts";
import { admit, authorizeOperation } from "../call/gate.ts";
import { mergeWithRecord } from "../call/merge/merge.ts";
import { resolve } from "../call/request/resolve.ts";
import { checkShaping } from "../call/shape/select.ts";
import { selectAdvice } from "../call/shape/select-advice.ts";
import { visibleFailure } from "../call/shape/visible.ts";
import { bindCurrentTenant, bindNamedTenant, type NamedTenantChoice } from "../call/tenant/bind.ts";
import { checkedTenant } from "../call/tenant/checked.ts";
import type { AdmittedCall, Call, CallRequest } from "../policy/call.ts";
import { needsApproval, operationAction } from "../policy/decide.ts";
import { type Failed, failed, type NeedsApproval, type WriteDone } from "./outcome.ts";
import { type ReadDone, type ReadRange, readWithLinks } from "./read.ts";
import { write } from "./write.ts";

export type Outcome = ReadDone | WriteDone | NeedsApproval | Failed;

export interface ExecuteOptions {
  /** The tenant for this call alone, in place of the connection's current one. */
  tenant?: NamedTenantChoice;
  /** Chooses which pages a read fetches. It gets the admitted call, because a cursor is valid for one call only. */
  range?(call: AdmittedCall): Promise<ReadRange>;
}

/** The gate. The call that comes out is known, permitted, aimed at the right tenant and valid, and is not yet sent. */
export async function admitRequest(
  step: Step,
  request: CallRequest,
  tenant?: NamedTenantChoice,
  onResolved?: (step: Step, call: Pick<Call, "route" | "input">) => void,
): Promise<AdmittedCall> {
  // 1. Find the operation.
  const resolved = await resolve(step, request);
  onResolved?.(step, resolved);

  // 2. May this caller use that operation at all?
  authorizeOperation(step, operationAction(resolved.service, resolved.route, request.narrow?.key));

  // 3. Choose the tenant, and fill in its id.
  const withTenant = await (tenant ? bindNamedTenant(step, resolved, tenant) : bindCurrentTenant(step, resolved));
  describeCall(step, withTenant, checkedTenant(step, withTenant) !== undefined);

  // 4. Complete the values, validate them, and decide again now that they are known.
  const call = admit(step, request.merge ? await mergeWithRecord(step, withTenant) : withTenant);
  checkShaping(call, () => selectAdvice(step));
  step.record.fields = auditedFields(call);
  return call;
}

/** The one way from a request to an upstream. It never throws: a refusal or an error is an outcome too. */
export async function execute(step: Step, request: CallRequest, options: ExecuteOptions = {}): Promise<Outcome> {
  try {
    const call = await admitRequest(step, request, options.tenant, describeWrite);
    // The gate may have filled in a path value, such as the tenant's id.
    describeWrite(step, call);

    // 5. A read is sent at once.
    if (call.route.effect === "read") return await readWithLinks(step, call, await options.range?.(call));

    // 6. A write waits for a person, and comes back through the gate when it is committed (commit/).
    if (needsApproval(step, call)) return { status: "needs_approval", ...(await draftWrite(step, call)) };

    // 7. Any other write is sent, once.
    const etag = call.merge && usableEtag(call, call.merge.current);
    return await recordingResult(step, () => write(step, call, { etag }));
  } catch (error) {
    return failed(visibleFailure(request, asFailure(error, step)));
  }
}
