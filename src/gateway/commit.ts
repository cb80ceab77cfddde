import type { DraftContent } from "../approvals/content.ts";
import { draftsOf, duplicateWarnings } from "../approvals/draft.ts";
import { belongsTo, isOwnDraft, mayApprove } from "../approvals/rights.ts";
import { fingerprintOf, lookUpFor, takeSnapshot } from "../approvals/snapshot.ts";
import { serializeFailure, serializeReply } from "../approvals/stored-result.ts";
import type { Step } from "../audit/invocation.ts";
import { asFailure } from "../audit/steps.ts";
import { loadCaller, loadPerson } from "../auth/identity/people.ts";
import { evaluateOrNull, isTruthy } from "../base/expression.ts";
import { Failure } from "../base/failure.ts";
import { canonicalJson, parseJson } from "../base/json.ts";
import { logError } from "../base/log.ts";
import { visibleFailure } from "../call/shape/visible.ts";
import { decideStoredWrite } from "../call/stored-write.ts";
import { checkedTenant } from "../call/tenant/checked.ts";
import type { AdmittedCall } from "../policy/call.ts";
import { refusalType } from "../policy/decide.ts";
import { userState } from "../state/env.ts";
import type { Draft, DraftState } from "../state/stores/drafts.ts";
import type { CommitOutcome } from "./draft-outcome.ts";
import { outcomeOfDraft, unknownOutcome, writeDone } from "./draft-outcome.ts";
import { admitRequest } from "./execute.ts";
import { failed } from "./outcome.ts";
import { write } from "./write.ts";

/** The upstream refused without acting, and the same request may pass later. */
const NOT_TAKEN = ["rate_limited", "auth_required", "upstream_failure", "not_configured", "internal"];

class ConcurrentCommitError extends Failure {}

async function checkApprover(step: Step, draft: Draft, call: AdmittedCall): Promise<void> {
  const { gateway, caller } = step;
  const approver = draft.decision && (await loadPerson(gateway, draft.decision.userId));
  const { by = "author", role } = call.settings.approval ?? {};
  const entitled = approver && mayApprove(approver, caller.userId, draft, { by, role });
  if (
    entitled &&
    (isOwnDraft(approver, caller.userId, draft) || (await belongsTo(gateway, approver, draft, "upstream", step)))
  )
    return;
  const failure = new Failure(
    "forbidden",
    "Nothing was sent: the person who approved this draft may no longer do so. Make the write again for a new one.",
  );
  await draftsOf(step).move(draft.id, ["approved"], "conflict", { result: serializeFailure(failure) });
  throw failure;
}

/** What has changed since the draft was shown, if anything; and the record's tag as it is now. */
async function recheck(
  step: Step,
  call: AdmittedCall,
  content: DraftContent,
): Promise<{ changed?: string; etag?: string }> {
  if ((await fingerprintOf(step, call)).fingerprint !== content.fingerprint)
    return { changed: "The request that would be sent" };
  const now = await takeSnapshot(step, call, content);
  if (content.recordHash !== undefined && now.recordHash !== content.recordHash) return { changed: "The record" };
  if (canonicalJson(now.precondition?.value) !== canonicalJson(content.precondition?.value))
    return { changed: now.precondition?.label ?? "The precondition" };
  return { etag: now.etag };
}

async function finish(step: Step, draft: Draft, state: DraftState, result?: string): Promise<void> {
  const store = () =>
    draftsOf(step).move(
      draft.id,
      ["sending", "outcome_unknown", ...(state === "sent" ? ["failed" as const] : [])],
      state,
      { result },
    );
  try {
    await store().catch(store);
    if (state !== "approved" && state !== "outcome_unknown")
      await userState(step.gateway.env, step.caller.userId).files.release(draft.id);
  } catch (error) {
    // The draft then reads as `outcome_unknown`, and is still never sent twice.
    logError(error, { correlationId: step.invocation.correlationId });
  }
}

async function sendOnce(step: Step, draft: Draft, call: AdmittedCall, etag?: string): Promise<CommitOutcome> {
  const key = call.settings.approval?.idempotencyHeader?.toLowerCase();
  const conditional = etag && !Object.keys(call.input.headers).some((name) => name.toLowerCase() === "if-match");
  const headers = { ...(key && { [key]: draft.id }), ...(conditional && { "if-match": etag }) };
  let claimed = false;
  async function beforeSend() {
    claimed = await draftsOf(step).move(draft.id, [draft.state], "sending");
    if (!claimed) throw new ConcurrentCommitError("in_progress", "Another commit came first.");
  }
  try {
    const outcome = await write(step, call, { headers, beforeSend, warnings: duplicateWarnings(draft) });
    await finish(step, draft, "sent", serializeReply(outcome));
    return outcome;
  } catch (error) {
    if (!claimed) throw error;
    const failure =
      error instanceof Failure ? error : new Failure("internal", "The gateway failed before sending. Commit again.");
    // A refused replay says nothing about the first attempt.
    if (draft.state === "outcome_unknown" || failure.type === "outcome_unknown") {
      await finish(step, draft, "outcome_unknown");
      const unknown = unknownOutcome(step, draft);
      throw new Failure(unknown.type, unknown.message, { ...failure.details, ...unknown.details, retryable: false });
    }
    const state = NOT_TAKEN.includes(failure.type) ? "approved" : failure.type === "conflict" ? "conflict" : "failed";
    await finish(step, draft, state, state === "approved" ? undefined : serializeFailure(failure));
    throw error;
  }
}

async function settle(step: Step, draft: Draft, call: AdmittedCall, content: DraftContent): Promise<CommitOutcome> {
  const { settle: read, idempotencyHeader, replayWithin } = call.settings.approval ?? {};
  const variables = { ...call.input, draft: draft.id };
  const found =
    read && evaluateOrNull(read.found, (await lookUpFor(step, call, read, variables)).answer.data, variables);
  if (isTruthy(found)) {
    const reply = {
      warnings: ["The answer to this write was lost, and a look-up has found that it took effect."],
      tenant: checkedTenant(step, call),
    };
    await finish(step, draft, "sent", serializeReply(reply));
    return writeDone(reply);
  }
  // Counted from the approval, which is the earliest that the key can have been used.
  const honoured =
    idempotencyHeader &&
    replayWithin &&
    Date.now() < Math.min(draft.expiresAt, (draft.decision?.time ?? 0) + replayWithin * 1000);
  if (!honoured || (await fingerprintOf(step, call)).fingerprint !== content.fingerprint)
    throw unknownOutcome(step, draft, read ? " A look-up did not find it." : "");
  await checkApprover(step, draft, call);
  return sendOnce(step, draft, call, content.etag);
}

async function carryOut(given: Step, draft: Draft, content: DraftContent): Promise<CommitOutcome> {
  const { userId, connectionId } = given.caller;
  const caller = await loadCaller(given.gateway, userId, connectionId);
  if (!caller) throw new Failure("forbidden", "Nothing was sent: this connection has been revoked.");
  const step = { ...given, caller: { ...caller, scopes: given.caller.scopes } };
  const call = await admitRequest(step, content.request, draft.tenant);
  if (call.tenant?.id.toString() !== draft.tenant?.id.toString())
    throw new Failure("tenant_mismatch", "Nothing was sent: this draft was made for no tenant. Make the write again.");
  if (draft.state === "outcome_unknown") return settle(step, draft, call, content);
  await checkApprover(step, draft, call);
  const { changed, etag } = await recheck(step, call, content);
  if (!changed) return sendOnce(step, draft, call, etag);
  const conflict = new Failure(
    "conflict",
    `Nothing was sent. ${changed} has changed since this draft was made. Read the data again, and make a new draft if it is still wanted.`,
  );
  if (!(await draftsOf(step).move(draft.id, ["approved"], "conflict", { result: serializeFailure(conflict) })))
    throw new ConcurrentCommitError("in_progress", "Another commit came first.");
  throw conflict;
}

async function commitDraft(step: Step, id: string): Promise<CommitOutcome> {
  const draft = await draftsOf(step).get(id);
  if (draft?.server !== step.server.name)
    throw new Failure("unknown_operation", "You have no draft of this id on this server. List your drafts to find it.");
  Object.assign(step.record, {
    approvalId: id,
    approver: draft.decision?.name,
    service: draft.service,
    operation: draft.operation,
    tenant: draft.tenant?.id.toString(),
  });
  const content = draft.content === undefined ? undefined : (parseJson(draft.content) as DraftContent);
  const decision = await decideStoredWrite(step, { ...draft, loadRequest: () => content?.request });
  if (!decision.allowed)
    throw new Failure(refusalType(decision), `This connection may not see or send this draft: ${decision.reason}.`);
  if ((draft.state !== "approved" && draft.state !== "outcome_unknown") || !content) return outcomeOfDraft(step, draft);
  try {
    return await carryOut(step, draft, content);
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    if (error instanceof ConcurrentCommitError) {
      const now = (await draftsOf(step).get(id)) ?? draft;
      return outcomeOfDraft(step, now.state === "approved" ? { ...now, state: "sending" } : now);
    }
    // "Nothing was sent" must never be said of a write that may have been.
    if (draft.state === "outcome_unknown" && error.type !== "outcome_unknown")
      throw unknownOutcome(step, draft, ` It could not be settled now (${error.type}).`);
    throw visibleFailure(content.request, error);
  }
}

/** Sends an approved draft. It is sent once, however often and by however many calls at a time it is committed. */
export function commit(step: Step, id: string): Promise<CommitOutcome> {
  return commitDraft(step, id).catch((error) => failed(asFailure(error, step)));
}
