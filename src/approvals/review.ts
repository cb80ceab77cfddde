import type { Person } from "../auth/identity/caller.ts";
import { USER_ID } from "../auth/identity/people.ts";
import { Failure } from "../base/failure.ts";
import { directory, userState } from "../state/env.ts";
import type { Gateway } from "../state/gateway.ts";
import { type Draft, type DraftState, type DraftSummary, shownTenant } from "../state/stores/drafts.ts";
import { belongsTo, holdsRole, isOwnDraft, mayApprove } from "./rights.ts";
import { serializeFailure, serializeReply } from "./stored-result.ts";

export type Verdict = "approve" | "reject" | "applied" | "not-applied";

export interface Reviewable<Kind = Draft> {
  authorId: string;
  draft: Kind;
  mayApprove: boolean;
}

const MOVES: Record<Verdict, { from: DraftState[]; to: DraftState; event: string }> = {
  approve: { from: ["waiting"], to: "approved", event: "draft_approved" },
  reject: { from: ["waiting", "approved"], to: "rejected", event: "draft_rejected" },
  applied: { from: ["outcome_unknown"], to: "sent", event: "draft_settled" },
  "not-applied": { from: ["outcome_unknown"], to: "failed", event: "draft_settled" },
};

async function reviewable<Kind extends DraftSummary>(
  gateway: Gateway,
  viewer: Person,
  authorId: string,
  draft: Kind,
): Promise<Reviewable<Kind> | undefined> {
  const maySee =
    isOwnDraft(viewer, authorId, draft) ||
    (holdsRole(viewer, draft) && (await belongsTo(gateway, viewer, draft, "recent")));
  return maySee ? { authorId, draft, mayApprove: mayApprove(viewer, authorId, draft) } : undefined;
}

/** A draft for its page; nothing where it does not exist or is not this person's to see. */
export async function openDraft(
  gateway: Gateway,
  viewer: Person,
  authorId: string,
  id: string,
): Promise<Reviewable | undefined> {
  const known =
    USER_ID.test(authorId) && (authorId === viewer.userId || (await userState(gateway.env, authorId).loadAccount()));
  const draft = known && (await userState(gateway.env, authorId).drafts.get(id));
  return draft ? reviewable(gateway, viewer, authorId, draft) : undefined;
}

/** Every unsettled draft that this person may see, oldest first, and why others could not be checked. */
export async function inboxOf(gateway: Gateway, viewer: Person) {
  const authors = new Set([
    viewer.userId,
    ...(await directory(gateway.env).pending.authorsFor(viewer.userId, viewer.roles)),
  ]);
  const lists = await Promise.all(
    [...authors].map(async (authorId) => ({
      authorId,
      drafts: await userState(gateway.env, authorId).drafts.unsettled(),
    })),
  );
  const found: Reviewable<DraftSummary>[] = [];
  const troubles = new Map<string, string>();
  for (const { authorId, drafts } of lists)
    for (const draft of drafts) {
      if (troubles.has(draft.service) && !isOwnDraft(viewer, authorId, draft)) continue;
      const seen = await reviewable(gateway, viewer, authorId, draft).catch((error) => {
        if (!(error instanceof Failure)) throw error;
        troubles.set(draft.service, error.message);
      });
      if (seen) found.push(seen);
    }
  return { all: found.sort((a, b) => a.draft.createdAt - b.draft.createdAt), troubles };
}

function resultOf(verdict: Verdict, { name }: Person, draft: Draft): string | undefined {
  const tenant = shownTenant(draft);
  const note = `The answer to this write was lost. ${name} checked, and recorded that it`;
  if (verdict === "applied") return serializeReply({ warnings: [`${note} took effect.`], tenant });
  return verdict === "not-applied"
    ? serializeFailure(new Failure("conflict", `${note} did not take effect. Make the write again for a new draft.`))
    : undefined;
}

/** False where the draft has moved on, or is not this person's to approve. */
export async function recordVerdict(
  gateway: Gateway,
  viewer: Person,
  { authorId, draft, mayApprove }: Reviewable,
  verdict: Verdict,
  reason?: string,
): Promise<boolean> {
  const { from, to, event } = MOVES[verdict];
  if ((verdict === "approve" && !mayApprove) || !from.includes(draft.state)) return false;
  const state = userState(gateway.env, authorId);
  const decision =
    event === "draft_settled" ? undefined : { userId: viewer.userId, name: viewer.name, time: Date.now(), reason };
  const { author: user, client, server, service, operation, tenant, id: approvalId } = draft;
  const record = {
    time: new Date().toISOString(),
    event,
    userId: authorId,
    user,
    client,
    server,
    service,
    operation,
    tenant: tenant?.id.toString(),
    approvalId,
    approver: viewer.name,
    outcome: to,
  };
  const result = resultOf(verdict, viewer, draft);
  if (!(await state.drafts.move(draft.id, from, to, { decision, result, record }))) return false;
  if (verdict !== "approve") await state.files.release(draft.id);
  return true;
}
