import type { Person } from "../auth/identity/caller.ts";
import type { AuditRecord } from "../base/audit-record.ts";
import { Failure } from "../base/failure.ts";
import { outbox, userState } from "../state/env.ts";
import type { Gateway } from "../state/gateway.ts";
import type { DraftState, DraftSummary } from "../state/stores/drafts/types.ts";
import { shownTenant } from "../state/stores/drafts/types.ts";
import type { Reviewable } from "./review.ts";
import { serializeFailure, serializeReply } from "./stored-result.ts";
import { numberRanges } from "./warnings.ts";

/** `applied` and `not-applied` settle a write whose outcome is unknown. */
export type Verdict = "approve" | "reject" | "applied" | "not-applied";

export interface VerdictDetails {
  /** Why it is rejected, or why steps are left out. The agent is told. */
  reason?: string;
  /** The numbers of the plan's steps that are approved. The others are left out. */
  steps?: number[];
}

const MOVES: Record<Verdict, { from: DraftState[]; to: DraftState; event: string }> = {
  approve: { from: ["waiting"], to: "approved", event: "draft_approved" },
  reject: { from: ["waiting", "approved"], to: "rejected", event: "draft_rejected" },
  applied: { from: ["outcome_unknown"], to: "sent", event: "draft_settled" },
  "not-applied": { from: ["outcome_unknown"], to: "failed", event: "draft_settled" },
};

function auditRecordOf(viewer: Person, { authorId, draft }: Reviewable<DraftSummary>, verdict: Verdict): AuditRecord {
  const { author: user, client, server, service, operation, tenant, id, step } = draft;
  return {
    time: new Date().toISOString(),
    event: MOVES[verdict].event,
    userId: authorId,
    user,
    client,
    server,
    service,
    operation,
    tenant: tenant?.id.toString(),
    approvalId: step?.planId ?? id,
    planStep: step?.number,
    approver: viewer.name,
    approverId: viewer.userId,
    tenantName: tenant?.label,
    outcome: MOVES[verdict].to,
  };
}

function settledResult(verdict: Verdict, { name }: Person, draft: DraftSummary): string {
  const tenant = shownTenant(draft);
  const note = `The answer to this write was lost. ${name} checked, and recorded that it`;
  if (verdict === "applied") return serializeReply({ warnings: [`${note} took effect.`], tenant });
  return serializeFailure(
    new Failure("conflict", `${note} did not take effect. Make the write again for a new draft.`),
  );
}

/**
 * Stores a person's verdict together with its audit record. It returns false where the draft has moved on, or is not
 * this person's to approve.
 */
export async function recordVerdict(
  gateway: Gateway,
  viewer: Person,
  found: Reviewable<DraftSummary>,
  verdict: Verdict,
  { reason, steps = [] }: VerdictDetails = {},
): Promise<boolean> {
  const { authorId, draft } = found;
  const { from, to } = MOVES[verdict];
  const settles = from.includes("outcome_unknown");
  // A plan is approved or rejected as a whole, and settled step by step.
  if (settles ? draft.plan : draft.step) return false;
  if (!(verdict === "approve" ? found.mayApprove : found.mayDecide)) return false;

  if (viewer.userId !== authorId) await userState(gateway.env, viewer.userId).audit.noteReviewed(authorId);
  const author = userState(gateway.env, authorId);
  const record = auditRecordOf(viewer, found, verdict);
  const decision = { userId: viewer.userId, name: viewer.name, time: Date.now(), reason };
  if (draft.plan && verdict === "reject") return author.plans.reject(draft.id, { decision, record });
  if (draft.plan) {
    const subject = `steps ${numberRanges(steps.toSorted((a, b) => a - b))}`;
    return author.plans.approve(draft.id, steps, { decision, record: { ...record, subject } });
  }
  const change = settles ? { record, result: settledResult(verdict, viewer, draft) } : { record, decision };
  if (!(await author.drafts.move(draft.id, from, to, change))) return false;
  if (verdict !== "approve") await author.files.release(draft.id);
  return true;
}

/**
 * Has approved drafts and plans sent in the background, each under the connection that made it. The agent's later
 * `commit` gets the stored result. With `skipFailed`, a plan goes on past its failed steps.
 */
export async function sendInBackground(
  gateway: Gateway,
  approved: Reviewable<DraftSummary>[],
  { skipFailed = false } = {},
): Promise<void> {
  for (const [userId, group] of Map.groupBy(approved, ({ authorId }) => authorId)) {
    const jobs = group.map(({ draft: { id, connectionId, server } }) => {
      return { id, userId, connectionId, server, origin: gateway.origin, skipFailed, tool: "approval page" };
    });
    await outbox(gateway.env, userId).enqueue(jobs);
  }
}
