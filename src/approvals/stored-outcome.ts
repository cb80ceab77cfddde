import type { RequestContext } from "../audit/invocation.ts";
import { Failure, type FailureDetails, type FailureType } from "../base/failure.ts";
import { parseJson } from "../base/json.ts";
import type { Envelope, Result } from "../mcp/result/envelope.ts";
import type { Draft } from "../state/stores/drafts.ts";
import { approvalOf, awaitingApproval } from "./draft.ts";

/** How a draft ended, as it is stored. */
export type Ending =
  { envelope: Envelope } | { failure: { type: FailureType; message: string; details: FailureDetails } };

export const failureEnding = ({ type, message, details }: Failure): string =>
  JSON.stringify({ failure: { type, message, details } });

export function unknownOutcome(context: RequestContext, draft: Draft, note = ""): Failure {
  const approval = approvalOf(context, draft);
  const message = `This write was sent, and whether it took effect is not known.${note} Do not make it again: check upstream, and have a person record the result at ${approval.url}`;
  return new Failure("outcome_unknown", message, { approval });
}

/** The answer for a draft that this call will not send: its stored result, or why not. */
export function answerFor(context: RequestContext, draft: Draft): Result {
  const ending = draft.result === undefined ? undefined : (parseJson(draft.result) as Ending);
  const { state, decision } = draft;
  if (state === "waiting" || state === "approved") throw awaitingApproval(context, draft);
  if (state === "sending")
    throw new Failure(
      "in_progress",
      "Another commit is sending this draft. Commit it again in a moment for the result.",
      { retryable: true, retryAfter: 2 },
    );
  if (state === "outcome_unknown") throw unknownOutcome(context, draft);
  if (state === "expired")
    throw new Failure(
      "approval_expired",
      "This draft is too old and will not be sent. Make the write again for a new one.",
    );
  if (state === "rejected")
    throw new Failure(
      "approval_rejected",
      `${decision?.name} rejected this draft, and it will not be sent.${decision?.reason ? ` Their reason: ${decision.reason}` : ""}`,
    );
  if (ending && "failure" in ending)
    throw new Failure(ending.failure.type, ending.failure.message, { ...ending.failure.details, retryable: false });
  if (ending) return ending;
  if (state === "sent")
    return {
      envelope: {
        outcome: "ok",
        tenant: draft.tenant,
        warnings: ["This draft was sent. Its result is no longer kept."],
      },
    };
  throw new Failure("conflict", "This draft was not applied and will not be sent. Make the write again for a new one.");
}
