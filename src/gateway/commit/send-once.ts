import { contentOf } from "../../approvals/content.ts";
import { draftsOf, plansOf } from "../../approvals/save.ts";
import { serializeFailure, serializeReply } from "../../approvals/stored-result.ts";
import { duplicateWarnings } from "../../approvals/warnings.ts";
import { describeWrite } from "../../audit/describe-call.ts";
import type { Step } from "../../audit/invocation.ts";
import { finishedWriteRecord } from "../../audit/record.ts";
import { asFailure } from "../../audit/steps.ts";
import { Failure, type FailureType } from "../../base/failure.ts";
import { logError } from "../../base/log.ts";
import { recordIdOf } from "../../call/shape/record.ts";
import { visibleFailure } from "../../call/shape/visible.ts";
import type { AdmittedCall } from "../../policy/call.ts";
import { userState } from "../../state/env.ts";
import type { Draft, DraftChange, DraftState } from "../../state/stores/drafts/types.ts";
import type { WriteDone } from "../outcome.ts";
import { write } from "../write.ts";
import { ConcurrentCommitError, unknownOutcome } from "./outcome.ts";

/** After these the upstream has not acted, and the same request may pass later. */
const NOT_TAKEN: FailureType[] = ["rate_limited", "auth_required", "upstream_failure", "not_configured", "internal"];

export interface SendOptions {
  etag?: string;
  /** What the `settle` look-up found before this attempt. */
  attempt?: string;
  skipFailed?: boolean;
}

/** Stores how an attempt ended. If that fails, the draft reads as `outcome_unknown`, and is still never sent twice. */
export async function finishAttempt(step: Step, draft: Draft, state: DraftState, change?: DraftChange): Promise<void> {
  // A success that the upstream reports overrides a person's verdict that the write was not applied.
  const from: DraftState[] =
    state === "sent" ? ["sending", "outcome_unknown", "failed"] : ["sending", "outcome_unknown"];
  const store = () => draftsOf(step).move(draft.id, from, state, change);
  try {
    await store().catch(store);
    const mayBeSentAgain = state === "approved" || state === "outcome_unknown";
    if (!mayBeSentAgain && step.gateway.manifest.services[draft.service]?.uploads)
      await userState(step.gateway.env, step.caller.userId).files.release(draft.id);
  } catch (error) {
    logError(error, { correlationId: step.invocation.correlationId });
  }
}

async function finishFailedAttempt(step: Step, draft: Draft, failure: Failure): Promise<Failure> {
  // A replay that is refused says nothing about the first attempt.
  if (draft.state === "outcome_unknown" || failure.type === "outcome_unknown") {
    await finishAttempt(step, draft, "outcome_unknown", { record: finishedWriteRecord(step, "outcome_unknown") });
    const unknown = unknownOutcome(step, draft);
    return new Failure(unknown.type, unknown.message, { ...failure.details, ...unknown.details, retryable: false });
  }
  const record = finishedWriteRecord(step, failure.type);
  if (NOT_TAKEN.includes(failure.type)) await finishAttempt(step, draft, "approved", { record });
  else {
    const state = failure.type === "conflict" ? "conflict" : "failed";
    await finishAttempt(step, draft, state, { result: serializeFailure(failure), record });
  }
  return failure;
}

/** The agent has seen the call's warnings, except those that a stand-in's real value caused, such as a clamp. */
function unseenWarnings(draft: Draft, call: AdmittedCall): string[] {
  const seen = draft.dependsOn ? (contentOf(draft)?.warnings ?? []) : call.warnings;
  return [...duplicateWarnings(draft), ...call.warnings.filter((warning) => !seen.includes(warning))];
}

/** Claims the draft, sends its write and stores the result. Of several commits at once, only one wins the claim. */
export async function sendOnce(step: Step, draft: Draft, call: AdmittedCall, options: SendOptions): Promise<WriteDone> {
  const { etag, attempt, skipFailed = false } = options;
  const keyHeader = call.settings.approval?.idempotencyHeader?.toLowerCase();
  describeWrite(step, call);
  let claimed = false;
  async function beforeSend() {
    claimed = await (draft.step
      ? plansOf(step).claim(draft.id, draft.state, skipFailed, { attempt })
      : draftsOf(step).move(draft.id, [draft.state], "sending", { attempt }));
    if (!claimed) throw new ConcurrentCommitError();
  }
  try {
    const headers = keyHeader ? { [keyHeader]: draft.id } : undefined;
    const outcome = await write(step, call, { headers, etag, beforeSend, warnings: unseenWarnings(draft, call) });
    const result = { result: serializeReply(outcome), recordId: recordIdOf(outcome.data) };
    await finishAttempt(step, draft, "sent", { ...result, record: finishedWriteRecord(step, "ok") });
    return outcome;
  } catch (error) {
    if (!claimed) throw error;
    throw await finishFailedAttempt(step, draft, visibleFailure(call.request, asFailure(error, step)));
  }
}
