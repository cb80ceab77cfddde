import type { RequestContext, Step } from "../audit/invocation.ts";
import { auditRecord } from "../audit/record.ts";
import { OWNER } from "../auth/identity/people.ts";
import { Failure } from "../base/failure.ts";
import { directory, userState } from "../state/env.ts";
import { inertText, notify } from "../state/notify.ts";
import {
  type Draft,
  type DraftSummary,
  MAX_OPEN_DRAFTS,
  MAX_OPEN_STEPS,
  type NewDraft,
} from "../state/stores/drafts/types.ts";
import type { PreparedWrite } from "./prepare.ts";

export const draftsOf = ({ gateway, caller }: RequestContext) => userState(gateway.env, caller.userId).drafts;
export const plansOf = ({ gateway, caller }: RequestContext) => userState(gateway.env, caller.userId).plans;

/** A draft's id, page and expiry, as an agent is told them. `via` chooses the sign-in that the page offers first. */
export function approvalOf({ gateway, caller }: RequestContext, { id, server, by, expiresAt }: DraftSummary) {
  const query = new URLSearchParams({ server });
  if (by !== "other") query.set("via", caller.sponsorId ? OWNER.provider : caller.provider);
  const url = `${gateway.origin}/approvals/${caller.userId}/${id}?${query}`;
  return { id, url, expiresAt: new Date(expiresAt).toISOString() };
}

const REFUSALS = {
  revoked: () => new Failure("forbidden", "Nothing was stored: this connection has been revoked."),
  too_many: () =>
    new Failure(
      "too_large",
      `Nothing was stored: you may have ${MAX_OPEN_DRAFTS} open drafts and plans, with ${MAX_OPEN_STEPS} steps. Have some approved and committed, or rejected, first.`,
    ),
};

/** Gives a prepared write its id, and keeps its uploads for as long as it may be sent. */
async function newDraft({ gateway, caller }: Step, write: PreparedWrite, expiresAt: number): Promise<NewDraft> {
  const { fingerprint, metadata, content, files } = write;
  const id = crypto.randomUUID();
  if (files.handles.length > 0)
    await userState(gateway.env, caller.userId).files.pin(id, files.handles, expiresAt + files.extraMs);
  return { id, fingerprint, metadata, content, expiresAt, keepMs: gateway.manifest.config.audit.retention * 1000 };
}

/** Stores a draft, or a plan with its steps. Unless `duplicate` is set, an identical open one is returned instead. */
export async function saveDraft(
  step: Step,
  write: PreparedWrite,
  steps: PreparedWrite[],
  duplicate = false,
): Promise<{ draft: Draft; isNew: boolean }> {
  const { gateway, caller } = step;
  const expiresAt = Date.now() + write.expiresInMs;
  const draft = await newDraft(step, write, expiresAt);
  const stepDrafts = await Promise.all(steps.map((each) => newDraft(step, each, expiresAt)));

  // Register the draft in the directory before storing it, so that a crash cannot leave a draft that its approver's
  // inbox does not show.
  const { role, approvalFree } = write.metadata;
  if (caller.sponsorId || role) {
    const pending = { id: draft.id, author: caller.userId, sponsor: caller.sponsorId, role };
    await directory(gateway.env).pending.add({ ...pending, expiresAt: expiresAt + draft.keepMs });
  }
  const event = steps.length > 0 ? "plan_created" : "draft_created";
  const record = { ...auditRecord(step, event), time: new Date().toISOString(), approvalId: draft.id };
  const creation = await draftsOf(step).create(draft, stepDrafts, { duplicate, record });
  if ("refusal" in creation) throw REFUSALS[creation.refusal]();
  if (creation.isNew && !approvalFree) await announce(step, creation.draft);
  return creation;
}

/** The notice holds the link and none of the write's values. A burst of drafts gets one, which also links the inbox. */
function announce(context: RequestContext, draft: Draft): Promise<void> {
  const { gateway, caller } = context;
  const author = inertText(draft.author);
  const { url } = approvalOf(context, draft);
  if (draft.plan)
    return notify(
      gateway,
      `plan ${draft.id}`,
      `A plan of ${draft.plan.steps} writes by ${author} waits for approval: ${url}`,
    );
  const text = `A write by ${author} waits for approval: ${url}\nAll that wait: ${gateway.origin}/approvals`;
  return notify(gateway, `drafts ${caller.userId}`, text);
}
