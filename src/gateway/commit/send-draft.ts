// Passes an approved draft, or one step of a plan, through the gate again and sends it.

import { contentOf, type DraftContent } from "../../approvals/content.ts";
import { draftsOf } from "../../approvals/save.ts";
import { fillStandIns } from "../../approvals/stand-ins.ts";
import { serializeReply } from "../../approvals/stored-result.ts";
import { describeWrite } from "../../audit/describe-call.ts";
import type { Step } from "../../audit/invocation.ts";
import { finishedWriteRecord } from "../../audit/record.ts";
import { asFailure } from "../../audit/steps.ts";
import { loadAdmittedCaller } from "../../auth/identity/people.ts";
import { signInRequired } from "../../auth/identity/sign-in-status.ts";
import { Failure, type FailureType } from "../../base/failure.ts";
import { visibleFailure } from "../../call/shape/visible.ts";
import { checkedTenant } from "../../call/tenant/checked.ts";
import type { Freshness } from "../../call/tenant/membership.ts";
import type { AdmittedCall, CallRequest } from "../../policy/call.ts";
import type { Draft } from "../../state/stores/drafts/types.ts";
import { admitRequest } from "../execute.ts";
import { failed, type WriteDone } from "../outcome.ts";
import { ConcurrentCommitError, type DraftOutcome, outcomeOfDraft, unknownOutcome, writeDone } from "./outcome.ts";
import {
  changedSinceDraft,
  checkApprover,
  checkSnapshot,
  endUnsent,
  hasSameDestination,
  hasSameRequest,
} from "./recheck.ts";
import { finishAttempt, sendOnce } from "./send-once.ts";
import { findEffect, mayReplay, noteAttempt } from "./settle.ts";

export interface SendDraftOptions {
  /** How recent the lists of the author's and the approver's tenants must be. By default the upstream is asked. */
  freshness?: Freshness;
  /** For a step: the data of the replies that its stand-ins refer to, by step number. */
  replies?: Map<number, unknown>;
  skipFailed?: boolean;
}

/** `drafted` is the call as the approver saw it. `real` differs from it only where it had stand-ins. */
interface Readmitted {
  drafted: AdmittedCall;
  real: AdmittedCall;
}

const GATE_REFUSALS: FailureType[] = ["schema_validation", "unknown_operation", "forbidden", "tenant_mismatch"];

/** The step with the caller's rights as they are stored now, past every cache. */
async function withCurrentRights(step: Step): Promise<Step> {
  const caller = await loadAdmittedCaller(step.gateway, step.caller.userId, step.caller.connectionId);
  if (!caller) throw new Failure("forbidden", "Nothing was sent: this connection has been revoked.");
  if (caller.signInEnded) throw signInRequired(step.gateway, caller);
  return { ...step, caller: { ...caller, scopes: step.caller.scopes } };
}

async function readmit(step: Step, draft: Draft, request: CallRequest, options: SendDraftOptions): Promise<Readmitted> {
  const admitAs = (each: CallRequest, freshness?: Freshness) =>
    admitRequest(step, each, draft.tenant && { id: draft.tenant.id, freshness }, describeWrite);
  const drafted = await admitAs(request, options.freshness).catch(async (error) => {
    // A merge that was valid fails now only because its record has changed or is gone.
    const isStale = request.merge && (error?.type === "schema_validation" || error?.details?.status === 404);
    throw isStale ? await endUnsent(step, draft, changedSinceDraft("The record")) : error;
  });
  if (drafted.tenant?.id.toString() !== draft.tenant?.id.toString())
    throw new Failure("tenant_mismatch", "Nothing was sent: this draft was made for no tenant. Make the write again.");
  if (!request.standIns) return { drafted, real: drafted };
  try {
    return { drafted, real: await admitAs(fillStandIns(request, options.replies ?? new Map()), "recent") };
  } catch (error) {
    // The replies will not change, so a step whose real values are refused has failed for good.
    throw error instanceof Failure && GATE_REFUSALS.includes(error.type) ? await endUnsent(step, draft, error) : error;
  }
}

async function sendApproved(step: Step, draft: Draft, content: DraftContent, options: SendDraftOptions) {
  const { drafted, real } = await readmit(step, draft, content.request, options);
  await checkApprover(step, draft, real, options.freshness ?? "upstream");
  if (!(await hasSameDestination(step, draft, real)))
    throw await endUnsent(step, draft, changedSinceDraft("The service's address or credential"));
  const { etag } = await checkSnapshot(step, draft, content, real);
  if (!(await hasSameRequest(step, content, drafted)))
    throw await endUnsent(step, draft, changedSinceDraft("The request that would be sent"));
  const attempt = await noteAttempt(step, draft, real);
  return sendOnce(step, draft, real, { etag, attempt, skipFailed: options.skipFailed });
}

/** For a write whose answer was lost: looks for its effect, and otherwise sends it again if its key makes that safe. */
async function settleUnknown(
  step: Step,
  draft: Draft,
  content: DraftContent,
  options: SendDraftOptions,
): Promise<WriteDone> {
  const { drafted, real } = await readmit(step, draft, content.request, options);
  if (!(await hasSameDestination(step, draft, real))) throw unknownOutcome(step, draft);
  const warnings = await findEffect(step, draft, real);
  if (warnings) {
    const reply = { warnings, tenant: checkedTenant(step, real) };
    await finishAttempt(step, draft, "sent", {
      result: serializeReply(reply),
      record: finishedWriteRecord(step, "ok"),
    });
    return writeDone(reply);
  }
  if (!mayReplay(draft, real) || !(await hasSameRequest(step, content, drafted)))
    throw unknownOutcome(step, draft, real.settings.approval?.settle ? " A look-up did not show that it did." : "");
  await checkApprover(step, draft, real, options.freshness ?? "upstream");
  return sendOnce(step, draft, real, { etag: content.etag, skipFailed: options.skipFailed });
}

/** Sends an approved draft or step, or settles one whose outcome is unknown. For any other it gives what is stored. */
export async function sendDraft(given: Step, draft: Draft, options: SendDraftOptions = {}): Promise<DraftOutcome> {
  const content = contentOf(draft);
  const proceed = draft.state === "approved" ? sendApproved : draft.state === "outcome_unknown" && settleUnknown;
  if (!proceed || !content) return outcomeOfDraft(given, draft);
  try {
    return await proceed(await withCurrentRights(given), draft, content, options);
  } catch (error) {
    if (error instanceof ConcurrentCommitError) {
      const now = (await draftsOf(given).get(draft.id)) ?? draft;
      return now.state === "approved" ? failed(error) : outcomeOfDraft(given, now);
    }
    const failure = asFailure(error, given);
    // "Nothing was sent" must never be said of a write that may have been.
    if (draft.state === "outcome_unknown" && failure.type !== "outcome_unknown")
      return failed(unknownOutcome(given, draft, ` It could not be settled now (${failure.type}).`));
    return failed(visibleFailure(content.request, failure));
  }
}
