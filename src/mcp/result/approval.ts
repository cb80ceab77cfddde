import { approvalOf } from "../../approvals/draft.ts";
import type { RequestContext } from "../../audit/invocation.ts";
import { Failure } from "../../base/failure.ts";
import { toolName } from "../../catalog/format.ts";
import type { NeedsApproval } from "../../gateway/outcome.ts";
import type { DraftSummary } from "../../state/stores/drafts.ts";

function approverOf({ by, role, sponsorId }: DraftSummary): string {
  if (by === "other") return `someone else with the role ${role}`;
  return sponsorId ? "the gateway's owner" : "the user";
}

/** Tells the agent that its write is not sent yet, and what must happen first. */
export function approvalRequired(context: RequestContext, { draft, warnings }: NeedsApproval): Failure {
  const approval = approvalOf(context, draft);
  const commit = `call ${toolName(context.server, "commit")} with the id ${draft.id}`;
  const isWaiting = draft.state === "waiting";
  const message = isWaiting
    ? `Not sent yet. Ask ${approverOf(draft)} to review it at ${approval.url} and once it is approved, ${commit}.`
    : `Not sent yet, and already approved: ${commit}.`;
  return new Failure("approval_required", message, { approval, url: isWaiting ? approval.url : undefined, warnings });
}
