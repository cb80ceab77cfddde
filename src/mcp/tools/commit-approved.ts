import { loadDrafts } from "../../approvals/review.ts";
import { draftsOf } from "../../approvals/save.ts";
import type { Step } from "../../audit/invocation.ts";
import { waitForDecision } from "../../gateway/commit/commit.ts";
import { sendThroughOutbox } from "../../gateway/commit/outbox.ts";
import { outcomeOfDraft } from "../../gateway/commit/outcome.ts";
import { decideDraft } from "../../gateway/commit/stored.ts";
import type { Result } from "../result/envelope.ts";
import { madeId, selectedReplies } from "../result/plan.ts";
import type { CommitArguments } from "./commit-many.ts";

const MAX_LISTED_FAILURES = 10;

/** The caller's open drafts and plans on this server that this connection may send. */
async function openDrafts(step: Step) {
  const own = (await draftsOf(step).unsettled()).filter(({ server }) => server === step.server.name);
  const allowed = [];
  for (const draft of own) if ((await decideDraft(step, draft)).allowed) allowed.push(draft);
  return allowed;
}

/** Commits all that a person has approved, oldest first, and answers briefly. */
export async function commitAllApproved(step: Step, args: CommitArguments): Promise<Result> {
  let open = await openDrafts(step);
  const isApproved = ({ state, decision }: (typeof open)[number]) => state === "approved" && decision !== undefined;
  const lastWaiting = open.findLast(({ state }) => state === "waiting");
  if (args.wait && lastWaiting && !open.some(isApproved)) {
    await waitForDecision(step, lastWaiting.id);
    open = await openDrafts(step);
  }
  const ids = open.filter(isApproved).map(({ id }) => id);
  const { unfinished, failures } = await sendThroughOutbox(step, ids, args.skipFailed);
  const drafts = await loadDrafts(step.gateway, step.caller.userId, ids);

  const sentDrafts = drafts.filter(({ state, plan }) => state === "sent" && !plan);
  const sent = sentDrafts.length + drafts.reduce((sum, { stepCounts }) => sum + (stepCounts?.sent ?? 0), 0);
  const unsuccessful = drafts.filter(({ id, state }) => state !== "sent" && !unfinished.includes(id));
  const failed = unsuccessful.slice(0, MAX_LISTED_FAILURES).map((draft) => {
    const stored = draft.plan ? undefined : outcomeOfDraft(step, draft);
    const failure = failures.get(draft.id) ?? (stored?.status === "failed" ? stored.failure : undefined);
    return { id: draft.id, type: failure?.type };
  });
  const selected = args.select ? await selectedReplies(step, sentDrafts, args.select, ({ id }) => id) : undefined;
  const made = sentDrafts.map(madeId).filter((id) => id !== undefined);
  const plans = drafts.filter(({ plan }) => plan).map(({ id }) => id);
  const waiting = open.filter(({ state }) => state === "waiting").length;
  const unknown = open.filter(({ state }) => state === "outcome_unknown").length;
  const noted = sentDrafts.filter(
    (draft) => (outcomeOfDraft(step, draft) as { warnings: string[] }).warnings.length > 0,
  );

  const warnings = [
    unsuccessful.length > 0 && `${unsuccessful.length} did not succeed. Commit one by its id to see why.`,
    unfinished.length > 0 && `${unfinished.length} are still to be sent. Call again with \`next\`.`,
    waiting > 0 && `${waiting} still wait for a person's approval.`,
    unknown > 0 && `${unknown} earlier writes have an unknown outcome. List your drafts to find them.`,
    noted.length > 0 &&
      `${noted.length} replies have warnings, such as that of ${noted[0]?.id}. Commit it by its id to see them.`,
    plans.length > 0 &&
      "Commit a plan by its id for its warnings, the steps that were left out and the records that it made.",
    ...(selected?.warnings ?? []),
  ].filter((warning) => warning !== false);
  const unlessEmpty = <T>(list: T[]) => (list.length > 0 ? list : undefined);
  const isWhole = unsuccessful.length === 0 && unfinished.length === 0;
  return {
    envelope: {
      outcome: ids.length === 0 ? "empty" : isWhole ? "ok" : "partial",
      warnings,
      next: unfinished.length > 0 ? { skipFailed: args.skipFailed, select: args.select } : undefined,
      data: {
        sent,
        made: unlessEmpty(made),
        plans: unlessEmpty(plans),
        failed: unlessEmpty(failed),
        replies: selected?.replies,
      },
    },
  };
}
