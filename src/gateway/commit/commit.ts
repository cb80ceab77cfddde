// Runs a commit: it checks the caller's rights, waits for a decision if asked to, and sends the draft or the plan's
// steps.

import { draftsOf, plansOf } from "../../approvals/save.ts";
import { planWarnings, replyWarnings } from "../../approvals/warnings.ts";
import { type Step, timeLeftMs } from "../../audit/invocation.ts";
import { asFailure } from "../../audit/steps.ts";
import { Failure } from "../../base/failure.ts";
import { loadTenantAccess } from "../../call/tenant/membership.ts";
import { refusalType } from "../../policy/decide.ts";
import { blocksLaterSteps, type StepStatus } from "../../state/stores/drafts/plans.ts";
import type { Draft } from "../../state/stores/drafts/types.ts";
import { failed } from "../outcome.ts";
import { type Sent, sendThroughOutbox } from "./outbox.ts";
import { ConcurrentCommitError, closedFailure, type DraftOutcome, outcomeOfDraft } from "./outcome.ts";
import { sendDraft } from "./send-draft.ts";
import { decideDraft, describeDraft } from "./stored.ts";

const MAX_WAIT_MS = 45_000;
const TIME_AFTER_WAIT_MS = 5000;
// With less time than this left, a write's timeout would be cut short and its outcome lost.
const MIN_TIME_TO_SEND_MS = 35_000;

export interface CommitOptions {
  /** Wait for the person's decision first. */
  wait?: boolean;
  /** Go on past a plan's failed steps. */
  skipFailed?: boolean;
}

/** How far an approved plan has got. */
export interface PlanOutcome {
  status: "plan";
  plan: Draft;
  steps: StepStatus[];
  warnings: string[];
  /** Why the steps that are left were not sent, and the step that this is about. */
  stop?: { failure: Failure; number?: number };
}

export type CommitOutcome = DraftOutcome | PlanOutcome;

/** The draft once a person has decided on it, or as it is when the call can wait no longer. */
export async function waitForDecision(step: Step, id: string): Promise<Draft | undefined> {
  return draftsOf(step).waitForDecision(id, Math.min(MAX_WAIT_MS, timeLeftMs(step) - TIME_AFTER_WAIT_MS));
}

async function openOwnDraft(step: Step, id: string): Promise<Draft> {
  const draft = await draftsOf(step).get(id);
  if (draft?.server !== step.server.name || draft.step)
    throw new Failure("unknown_operation", "You have no draft of this id on this server. List your drafts to find it.");
  describeDraft(step, draft);
  let decision = await decideDraft(step, draft);
  const tenancy = step.gateway.manifest.services[draft.service]?.tenancy;
  // The stored list of tenants may predate the caller's return to this one, so ask the upstream before refusing.
  if (!decision.allowed && decision.check === "tenant" && tenancy) {
    await loadTenantAccess(step, tenancy, "upstream", draft.tenant?.id.toString());
    decision = await decideDraft(step, draft);
  }
  if (!decision.allowed)
    throw new Failure(refusalType(decision), `This connection may not see or send this draft: ${decision.reason}.`);
  return draft;
}

/**
 * The step that stops the plan. With `skipFailed`, that can only be an unknown outcome after which no step was tried.
 */
function stoppingStep(steps: StepStatus[], skipFailed: boolean | undefined): StepStatus | undefined {
  if (!skipFailed) return steps.find(({ state }) => blocksLaterSteps(state));
  const lastTried = steps.findLast(({ state }) => state === "sent" || blocksLaterSteps(state));
  const hasStepsLeft = steps.some(({ state }) => state === "approved");
  if (hasStepsLeft) return lastTried?.state === "outcome_unknown" ? lastTried : undefined;
  return steps.find(({ state }) => state === "outcome_unknown") ?? steps.find(({ state }) => blocksLaterSteps(state));
}

async function stopOf(step: Step, plan: Draft, steps: StepStatus[], sent: Sent | undefined, skipFailed?: boolean) {
  const firstUnsent = steps.find(({ state }) => state === "approved");
  const unstored = sent?.failures.get(plan.id);
  if (unstored && firstUnsent) return { failure: unstored, number: firstUnsent.number };

  const isUnderWay = firstUnsent !== undefined || steps.some(({ state }) => state === "sending");
  const ranOutOfTime = skipFailed && isUnderWay && sent?.unfinished.includes(plan.id);
  const stopping = ranOutOfTime ? undefined : stoppingStep(steps, skipFailed);
  const stored = stopping && outcomeOfDraft(step, (await draftsOf(step).get(stopping.id)) as Draft);
  if (stored?.status === "failed") return { failure: stored.failure, number: stopping?.number };

  // A plan whose steps were all sent is complete, even if it was closed while the last one was being sent.
  const closed = steps.every(({ state }) => state === "sent") ? undefined : closedFailure(plan);
  return closed && { failure: closed };
}

/** How far a plan has got after `sent`. `earlierWarnings` are its `planWarnings` from before that. */
async function planOutcome(
  step: Step,
  given: Draft,
  earlierWarnings: string[],
  sent: Sent | undefined,
  skipFailed?: boolean,
): Promise<PlanOutcome> {
  const [plan = given, steps] = await Promise.all([draftsOf(step).get(given.id), plansOf(step).steps(given.id)]);
  const warnings = [...earlierWarnings, ...(await replyWarnings(step, plan))];
  return { status: "plan", plan, steps, warnings, stop: await stopOf(step, plan, steps, sent, skipFailed) };
}

async function commitPlan(step: Step, plan: Draft, { skipFailed }: CommitOptions): Promise<CommitOutcome> {
  const warnings = await planWarnings(step, plan);
  if (plan.state === "waiting") return { status: "needs_approval", draft: plan, warnings };
  const counts = plan.stepCounts ?? {};
  const hasWork = counts.approved || counts.sending || counts.outcome_unknown;
  const sent = hasWork ? await sendThroughOutbox(step, [plan.id], skipFailed) : undefined;
  return planOutcome(step, plan, warnings, sent, skipFailed);
}

/** A refusal says that nothing was sent, which is false if another commit has sent the draft meanwhile. */
async function commitNow(step: Step, draft: Draft): Promise<DraftOutcome> {
  const outcome = await sendDraft(step, draft);
  if (draft.state !== "approved" || outcome.status !== "failed" || outcome.failure.type === "outcome_unknown")
    return outcome;
  const now = await draftsOf(step).get(draft.id);
  const mayBeSent = now && ["sending", "sent", "outcome_unknown"].includes(now.state);
  return mayBeSent ? outcomeOfDraft(step, now) : outcome;
}

/** After a long wait, the outbox sends the draft under a deadline of its own. */
async function commitLate(step: Step, draft: Draft): Promise<DraftOutcome> {
  const { failures } = await sendThroughOutbox(step, [draft.id]);
  const failure = failures.get(draft.id);
  const now = (await draftsOf(step).get(draft.id)) ?? draft;
  return now.state === "approved" ? failed(failure ?? new ConcurrentCommitError()) : outcomeOfDraft(step, now);
}

/** Sends an approved draft or plan. Each write is sent once, however often and by however many calls it is committed. */
export async function commit(step: Step, id: string, options: CommitOptions = {}): Promise<CommitOutcome> {
  try {
    let draft = await openOwnDraft(step, id);
    if (options.wait && draft.state === "waiting") {
      draft = (await waitForDecision(step, id)) ?? draft;
      describeDraft(step, draft);
    }
    if (draft.plan) return await commitPlan(step, draft, options);
    const isLate = options.wait && draft.state === "approved" && timeLeftMs(step) < MIN_TIME_TO_SEND_MS;
    return await (isLate ? commitLate(step, draft) : commitNow(step, draft));
  } catch (error) {
    return failed(asFailure(error, step));
  }
}
