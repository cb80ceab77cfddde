import { approvalOf, duplicateWarnings } from "../approvals/draft.ts";
import { parseResult, type StoredReply } from "../approvals/stored-result.ts";
import type { RequestContext } from "../audit/invocation.ts";
import { Failure } from "../base/failure.ts";
import { type Draft, shownTenant } from "../state/stores/drafts.ts";
import { type Failed, failed, type NeedsApproval, type WriteDone } from "./outcome.ts";

export type CommitOutcome = WriteDone | NeedsApproval | Failed;

export function unknownOutcome(context: RequestContext, draft: Draft, note = ""): Failure {
  const approval = approvalOf(context, draft);
  const message = `This write was sent, and whether it took effect is not known.${note} Do not make it again: check upstream, and have a person record the result at ${approval.url}`;
  return new Failure("outcome_unknown", message, { approval });
}

export function writeDone({ data, warnings = [], tenant, source, select }: StoredReply): WriteDone {
  return { status: "done", effect: "write", data, warnings, tenant, source, select };
}

function rejection({ decision }: Draft): Failure {
  const reason = decision?.reason ? ` Their reason: ${decision.reason}` : "";
  return new Failure("approval_rejected", `${decision?.name} rejected this draft, and it will not be sent.${reason}`);
}

function endedOutcome(draft: Draft): CommitOutcome {
  const result = draft.result === undefined ? undefined : parseResult(draft.result);
  if (result) return result instanceof Failure ? failed(result) : writeDone(result);
  if (draft.state === "sent")
    return writeDone({ tenant: shownTenant(draft), warnings: ["This draft was sent. Its result is no longer kept."] });
  return failed(
    new Failure("conflict", "This draft was not applied and will not be sent. Make the write again for a new one."),
  );
}

/** The outcome of committing a draft that this call will not send: its stored result, or why it is not sent. */
export function outcomeOfDraft(context: RequestContext, draft: Draft): CommitOutcome {
  switch (draft.state) {
    case "waiting":
    case "approved":
      return { status: "needs_approval", draft, warnings: duplicateWarnings(draft) };
    case "sending":
      return failed(
        new Failure(
          "in_progress",
          "Another commit is sending this draft. Commit it again in a moment for the result.",
          {
            retryable: true,
            retryAfter: 2,
          },
        ),
      );
    case "outcome_unknown":
      return failed(unknownOutcome(context, draft));
    case "expired":
      return failed(
        new Failure(
          "approval_expired",
          "This draft is too old and will not be sent. Make the write again for a new one.",
        ),
      );
    case "rejected":
      return failed(rejection(draft));
    default:
      return endedOutcome(draft);
  }
}
