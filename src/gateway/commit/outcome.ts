import { approvalOf } from "../../approvals/save.ts";
import { parseResult, type StoredReply } from "../../approvals/stored-result.ts";
import { duplicateWarnings } from "../../approvals/warnings.ts";
import type { RequestContext } from "../../audit/invocation.ts";
import { Failure } from "../../base/failure.ts";
import type { Draft } from "../../state/stores/drafts/types.ts";
import { shownTenant } from "../../state/stores/drafts/types.ts";
import { type Failed, failed, type NeedsApproval, type WriteDone } from "../outcome.ts";

export type DraftOutcome = WriteDone | NeedsApproval | Failed;

/** Another commit changed the draft first, so this one must look at the draft again. */
export class ConcurrentCommitError extends Failure {
  constructor() {
    super("in_progress", "Another commit is sending this. Commit it again in a moment for the result.", {
      retryable: true,
      retryAfter: 2,
    });
  }
}

export function unknownOutcome(context: RequestContext, draft: Draft, note = ""): Failure {
  const approval = approvalOf(context, { ...draft, id: draft.step?.planId ?? draft.id });
  const message = `This write was sent, and whether it took effect is not known.${note} Do not make it again: check upstream, and have a person record the result at ${approval.url}`;
  return new Failure("outcome_unknown", message, { approval });
}

export const writeDone = ({ warnings = [], ...reply }: StoredReply): WriteDone => ({
  ...reply,
  status: "done",
  effect: "write",
  data: reply.data,
  warnings,
});

/** The failure for a draft or plan that was closed without an attempt to send it, such as a rejected or expired one. */
export function closedFailure({ state, decision, plan, stepCounts = {} }: Draft): Failure | undefined {
  const it = plan ? "plan" : "draft";
  const isPartlySent = Boolean(stepCounts.sent || stepCounts.sending || stepCounts.outcome_unknown);
  const unsent = `${isPartlySent ? "the rest of it" : "it"} will not be sent`;
  if (state === "expired") {
    const again = plan ? "Run the script again for a new one." : "Make the write again for a new one.";
    const advice = isPartlySent ? "Make a new plan of the unsent steps only." : again;
    return new Failure("approval_expired", `This ${it} is too old, and ${unsent}. ${advice}`);
  }
  if (state === "cancelled")
    return new Failure("approval_rejected", `The connection that made this ${it} was revoked, so ${unsent}.`);
  if (state !== "rejected") return undefined;
  const reason = decision?.reason ? ` Their reason: ${decision.reason}` : "";
  return new Failure("approval_rejected", `${decision?.name} rejected this ${it}, and ${unsent}.${reason}`);
}

/** The outcome of committing a draft that this call will not send: its stored result, or why it is not sent. */
export function outcomeOfDraft(context: RequestContext, draft: Draft): DraftOutcome {
  const { state } = draft;
  if (state === "waiting" || state === "approved")
    return { status: "needs_approval", draft, warnings: duplicateWarnings(draft) };
  if (state === "sending") return failed(new ConcurrentCommitError());
  if (state === "outcome_unknown") return failed(unknownOutcome(context, draft));
  const result = closedFailure(draft) ?? (draft.result === undefined ? undefined : parseResult(draft.result));
  if (result) return result instanceof Failure ? failed(result) : writeDone(result);
  if (state === "sent")
    return writeDone({ tenant: shownTenant(draft), warnings: ["This draft was sent. Its result is no longer kept."] });
  return failed(
    new Failure("conflict", "This draft was not applied and will not be sent. Make the write again for a new one."),
  );
}
