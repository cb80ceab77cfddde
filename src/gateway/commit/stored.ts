import { contentOf } from "../../approvals/content.ts";
import { loadDrafts } from "../../approvals/review.ts";
import { draftsOf, plansOf } from "../../approvals/save.ts";
import type { Step } from "../../audit/invocation.ts";
import { decideStoredWrite } from "../../call/stored-write.ts";
import type { Decision } from "../../policy/decide.ts";
import type { Draft, DraftSummary } from "../../state/stores/drafts/types.ts";

/** Names the draft in the step's audit record. A plan's step is recorded under the plan's id. */
export function describeDraft({ record }: Step, draft: DraftSummary): void {
  Object.assign(record, {
    approvalId: draft.step?.planId ?? draft.id,
    planStep: draft.step?.number,
    approver: draft.decision?.name,
    approverId: draft.decision?.userId,
    service: draft.service,
    operation: draft.operation,
    tenant: draft.tenant?.id.toString(),
    tenantName: draft.tenant?.label,
  });
}

async function decidePlan(step: Step, plan: DraftSummary): Promise<Decision> {
  let needsValues = false;
  function noRequest() {
    needsValues = true;
    return undefined;
  }
  let decision: Decision = { allowed: true };
  for (const target of plan.plan?.targets ?? []) {
    decision = await decideStoredWrite(step, { ...target, connectionId: plan.connectionId, loadRequest: noRequest });
    if (!decision.allowed) break;
  }
  // Only a role that restricts values makes it worth loading every step.
  if (!needsValues) return decision;
  const ids = (await plansOf(step).steps(plan.id)).map(({ id }) => id);
  for (const draft of await loadDrafts(step.gateway, step.caller.userId, ids)) {
    decision = await decideDraft(step, draft);
    if (!decision.allowed) break;
  }
  return decision;
}

/** Whether this connection may see and send a draft, or every step of a plan. */
export function decideDraft(step: Step, draft: DraftSummary | Draft): Promise<Decision> {
  if (draft.plan) return decidePlan(step, draft);
  async function loadRequest() {
    const whole = "content" in draft ? draft : await draftsOf(step).get(draft.id);
    return whole && contentOf(whole)?.request;
  }
  return decideStoredWrite(step, { ...draft, loadRequest });
}
