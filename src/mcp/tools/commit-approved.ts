import { loadDrafts } from "../../approvals/review.ts";
import { draftsOf } from "../../approvals/save.ts";
import { planWarnings, replyWarnings } from "../../approvals/warnings.ts";
import type { Step } from "../../audit/invocation.ts";
import { waitForDecision } from "../../gateway/commit/commit.ts";
import { type Sent, sendThroughOutbox } from "../../gateway/commit/outbox.ts";
import { closedFailure, outcomeOfDraft } from "../../gateway/commit/outcome.ts";
import { decideDraft } from "../../gateway/commit/stored.ts";
import type { Draft, DraftSummary } from "../../state/stores/drafts/types.ts";
import type { Result } from "../result/envelope.ts";
import { madeId, selectedReplies } from "../result/plan.ts";
import type { CommitArguments } from "./commit-many.ts";

const MAX_LISTED = 10;

/** The caller's open drafts and plans on this server that this connection may send. */
async function openDrafts(step: Step): Promise<DraftSummary[]> {
  const own = (await draftsOf(step).unsettled()).filter(({ server }) => server === step.server.name);
  const allowed = [];
  for (const draft of own) if ((await decideDraft(step, draft)).allowed) allowed.push(draft);
  return allowed;
}

const isWaiting = ({ state }: DraftSummary) => state === "waiting";
const isUnfinished = ({ state }: DraftSummary) => state === "approved" || state === "sending";
const isDue = (draft: DraftSummary) => isUnfinished(draft) && draft.decision !== undefined;

/** The ids that this call commits or reports on, and the drafts that it leaves alone. */
async function chooseDrafts(step: Step, wait: boolean | undefined): Promise<{ ids: string[]; left: DraftSummary[] }> {
  const before = await openDrafts(step);
  const awaited = wait && !before.some(isDue) ? before.findLast(isWaiting) : undefined;
  if (awaited) await waitForDecision(step, awaited.id);
  const open = awaited ? await openDrafts(step) : before;
  const left = open.filter((draft) => !isDue(draft));
  const leftIds = new Set(left.map(({ id }) => id));
  // What was rejected during the wait, or sent from its page, is no longer open and must still be reported.
  const ids = [...before.filter(isWaiting), ...open].toSorted((a, b) => a.createdAt - b.createdAt).map(({ id }) => id);
  return { ids: [...new Set(ids)].filter((id) => !leftIds.has(id)), left };
}

function failureType(step: Step, draft: Draft, { failures }: Sent): string | undefined {
  const stored = draft.plan ? undefined : outcomeOfDraft(step, draft);
  return (stored?.status === "failed" ? stored.failure : (failures.get(draft.id) ?? closedFailure(draft)))?.type;
}

/** Each plan's own warnings, as a commit by its id gives them. Where there are many plans, only a pointer to that. */
async function warningsOfPlans(step: Step, plans: Draft[]): Promise<string[]> {
  if (plans.length > MAX_LISTED)
    return ["Commit each plan by its id for its warnings and the steps that were left out."];
  const warnings: string[] = [];
  for (const plan of plans) {
    const leftOut = plan.state === "rejected" ? 0 : plan.stepCounts?.rejected;
    const own = [
      ...(await planWarnings(step, plan)),
      ...(await replyWarnings(step, plan)),
      ...(leftOut ? [`${leftOut} steps were left out. Commit it by its id to see which.`] : []),
    ];
    warnings.push(...own.map((warning) => `Plan ${plan.id}: ${warning}`));
  }
  return warnings;
}

function warningsOfLeft(left: DraftSummary[]): (string | false)[] {
  const waiting = left.filter(isWaiting).length;
  const unknown = left.filter(({ state }) => state === "outcome_unknown").length;
  const approvalFree = left.filter(isUnfinished);
  return [
    waiting > 0 && `${waiting} still wait for a person's approval.`,
    unknown > 0 && `${unknown} earlier writes have an unknown outcome. List your drafts to find them.`,
    approvalFree.length > 0 &&
      `${approvalFree.length} plans need no approval, such as ${approvalFree[0]?.id}. Only a commit with their id sends them.`,
  ];
}

const unlessEmpty = <T>(list: T[]) => (list.length > 0 ? list : undefined);

/** Commits all that a person has approved, oldest first, and answers briefly. */
export async function commitAllApproved(step: Step, args: CommitArguments): Promise<Result> {
  const { ids, left } = await chooseDrafts(step, args.wait);
  const sending = await sendThroughOutbox(step, ids, args.skipFailed);
  // The stored states count, because a batch that outlasts this call reports on none of its drafts.
  const drafts = await loadDrafts(step.gateway, step.caller.userId, ids);
  const untried = new Set(sending.unfinished);
  const isInFlight = ({ state, stepCounts }: Draft) => state === "sending" || Boolean(stepCounts?.sending);
  const unfinished = drafts.filter((draft) => isInFlight(draft) || (untried.has(draft.id) && isUnfinished(draft)));
  const unsuccessful = drafts.filter((draft) => draft.state !== "sent" && !unfinished.includes(draft));
  const plans = drafts.filter(({ plan }) => plan);
  const sent = drafts.filter(({ state, plan }) => state === "sent" && !plan);
  const noted = sent.filter((draft) => (outcomeOfDraft(step, draft) as { warnings: string[] }).warnings.length > 0);
  const selected = args.select ? await selectedReplies(step, sent, args.select, ({ id }) => id) : undefined;

  const warnings = [
    unsuccessful.length > 0 && `${unsuccessful.length} did not succeed. Commit one by its id to see why.`,
    unfinished.length > 0 &&
      `${unfinished.length} are still to be sent. Call again with \`next\`. ${unfinished[0]?.id} may end before that call, which would then leave it out: commit it by its id for its result.`,
    ids.length === 0 && "Nothing approved was waiting. This does not count what was sent earlier, as from its page.",
    ...warningsOfLeft(left),
    noted.length > 0 &&
      `${noted.length} replies have warnings, such as that of ${noted[0]?.id}. Commit it by its id to see them.`,
    ...(await warningsOfPlans(step, plans)),
    args.select !== undefined && plans.length > 0 && "`select` applies to a plan only when it is committed by its id.",
    ...(selected?.warnings ?? []),
  ].filter((warning) => warning !== false);
  const isWhole = unsuccessful.length === 0 && unfinished.length === 0;
  const failed = unsuccessful
    .slice(0, MAX_LISTED)
    .map((draft) => ({ id: draft.id, type: failureType(step, draft, sending) }));
  return {
    envelope: {
      outcome: ids.length === 0 ? "empty" : isWhole ? "ok" : "partial",
      warnings,
      next: unfinished.length > 0 ? { skipFailed: args.skipFailed, select: args.select } : undefined,
      data: {
        sent: sent.length + plans.reduce((sum, { stepCounts }) => sum + (stepCounts?.sent ?? 0), 0),
        made: unlessEmpty(sent.map(madeId).filter((id) => id !== undefined)),
        plans: unlessEmpty(plans.map(({ id }) => id)),
        failed: unlessEmpty(failed),
        replies: selected?.replies,
      },
    },
  };
}
