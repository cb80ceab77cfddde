import { approvalOf } from "../../approvals/save.ts";
import type { RequestContext } from "../../audit/invocation.ts";
import type { FailureDetails } from "../../base/failure.ts";
import { Failure } from "../../base/failure.ts";
import { toolName } from "../../catalog/format.ts";
import type { NeedsApproval } from "../../gateway/outcome.ts";
import type { DraftSummary } from "../../state/stores/drafts/types.ts";

function approverOf({ by, role, sponsorId }: DraftSummary): string {
  if (by === "other") return `someone else with the role ${role}`;
  return sponsorId ? "the gateway's owner" : "the user";
}

/** Tells the agent that its writes are not sent yet, and what must happen first. `output` is what a script gave. */
export function approvalRequired(
  context: RequestContext,
  { draft, warnings }: NeedsApproval,
  output: Pick<FailureDetails, "data" | "logs"> = {},
): Failure {
  const { url, ...rest } = approvalOf(context, draft);
  const steps = draft.plan?.steps;
  const commit = `call ${toolName(context.server, "commit")} with the id ${draft.id}`;
  if (draft.approvalFree)
    return new Failure("commit_required", `Not sent yet, and no approval is needed: ${commit}.`, {
      approval: { ...rest, steps },
      warnings,
      ...output,
    });
  const isWaiting = draft.state === "waiting";
  const message = isWaiting
    ? `Not sent yet. Ask ${approverOf(draft)} to review it at ${url} and then ${commit}; \`wait: true\` waits for their decision.`
    : `Not sent yet, and already approved: ${commit}.`;
  const approval = { id: rest.id, url, expiresAt: rest.expiresAt, steps };
  return new Failure("approval_required", message, { approval, url: isWaiting ? url : undefined, warnings, ...output });
}
