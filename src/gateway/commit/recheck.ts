// What must still hold, between a draft's approval and its sending.
import type { DraftContent, Snapshot } from "../../approvals/content.ts";
import { destinationOf, fingerprintOf } from "../../approvals/fingerprint.ts";
import { belongsToTenants, isOwnDraft, mayApprove } from "../../approvals/rights.ts";
import { draftsOf } from "../../approvals/save.ts";
import { takeSnapshot } from "../../approvals/snapshot.ts";
import { serializeFailure } from "../../approvals/stored-result.ts";
import type { Step } from "../../audit/invocation.ts";
import { loadAdmittedPerson } from "../../auth/identity/people.ts";
import { Failure } from "../../base/failure.ts";
import { canonicalJson } from "../../base/json.ts";
import type { Freshness } from "../../call/tenant/membership.ts";
import type { AdmittedCall } from "../../policy/call.ts";
import { needsApproval } from "../../policy/decide.ts";
import type { Draft } from "../../state/stores/drafts/types.ts";
import { ConcurrentCommitError } from "./outcome.ts";

/** Ends an approved draft without sending it, and returns the failure to throw. */
export async function endUnsent(step: Step, draft: Draft, failure: Failure, found?: Snapshot): Promise<Failure> {
  const state = failure.type === "schema_validation" ? "failed" : "conflict";
  const change = { result: serializeFailure(failure), conflict: found && JSON.stringify(found) };
  const ended = await draftsOf(step).move(draft.id, ["approved"], state, change);
  return ended || draft.state !== "approved" ? failure : new ConcurrentCommitError();
}

export function changedSinceDraft(what: string): Failure {
  return new Failure(
    "conflict",
    `Nothing was sent. ${what} has changed since this draft was made. Read the data again, and make a new draft if it is still wanted.`,
  );
}

/** The person who approved must be able to approve it under today's configuration too. */
export async function checkApprover(step: Step, draft: Draft, call: AdmittedCall, freshness: Freshness): Promise<void> {
  const { gateway, caller } = step;
  if (draft.approvalFree && !needsApproval(step, call)) return;
  const approver = draft.decision && (await loadAdmittedPerson(gateway, draft.decision.userId));
  if (approver?.signInEnded)
    throw new Failure(
      "forbidden",
      "Nothing was sent: the sign-in of the person who approved this draft has ended. Commit it after they have signed in again, or make the write again with `duplicate: true` for someone else to approve.",
    );
  const { by = "author", role } = call.settings.approval ?? {};
  if (approver && mayApprove(approver, caller.userId, draft, [{ by, role }])) {
    if (isOwnDraft(approver, caller.userId, draft)) return;
    if (await belongsToTenants(gateway, approver, draft, freshness, step)) return;
  }
  const reason = draft.decision
    ? "the person who approved this draft may no longer do so"
    : "this write now needs a person's approval";
  throw await endUnsent(
    step,
    draft,
    new Failure("forbidden", `Nothing was sent: ${reason}. Make the write again for a new one.`),
  );
}

export async function hasSameDestination(step: Step, { destination }: Draft, call: AdmittedCall): Promise<boolean> {
  return destination === undefined || destination === (await destinationOf(step, call));
}

export async function hasSameRequest(step: Step, content: DraftContent, call: AdmittedCall): Promise<boolean> {
  return (await fingerprintOf(step, call)).fingerprint === content.fingerprint;
}

/** Reads the record and the precondition again, and ends the draft as a conflict if either has changed. */
export async function checkSnapshot(
  step: Step,
  draft: Draft,
  content: DraftContent,
  call: AdmittedCall,
): Promise<Snapshot> {
  const { record, precondition } = call.settings.approval ?? {};
  const watched = {
    record: record && content.recordHash !== undefined ? record : undefined,
    // A step may have no precondition to compare: it needed no approval, or that needed an earlier step's reply.
    precondition: content.precondition || !(draft.dependsOn || draft.approvalFree) ? precondition : undefined,
  };
  const now = await takeSnapshot(step, call, watched, content);
  if (now.recordHash !== content.recordHash) throw await endUnsent(step, draft, changedSinceDraft("The record"), now);
  if (canonicalJson(now.precondition?.value) !== canonicalJson(content.precondition?.value))
    throw await endUnsent(step, draft, changedSinceDraft(now.precondition?.label ?? "The precondition"), now);
  return now;
}
