// The life of a commit: who may, whether to wait, and then the sending of a draft or of a plan's steps.

import { draftsOf, plansOf } from "../../approvals/save.ts";
import { planWarnings } from "../../approvals/warnings.ts";
import { type Step, timeLeftMs } from "../../audit/invocation.ts";
import { asFailure } from "../../audit/steps.ts";
import { Failure } from "../../base/failure.ts";
import { loadTenantAccess } from "../../call/tenant/membership.ts";
import { refusalType } from "../../policy/decide.ts";
import { blocksLaterSteps, type StepStatus } from "../../state/stores/drafts/plans.ts";
import type { Draft } from "../../state/stores/drafts/types.ts";
import { failed } from "../outcome.ts";
import { sendThroughOutbox } from "./outbox.ts";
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

/** The step that the plan stands at. With `skipFailed`, only an unknown outcome that nothing has passed stops it. */
function stoppingStep(steps: StepStatus[], skipFailed: boolean | undefined): StepStatus | undefined {
  if (!skipFailed) return steps.find(({ state }) => blocksLaterSteps(state));
  const lastTried = steps.findLast(({ state }) => state === "sent" || blocksLaterSteps(state));
  const hasStepsLeft = steps.some(({ state }) => state === "approved");
  if (hasStepsLeft) return lastTried?.state === "outcome_unknown" ? lastTried : undefined;
  return steps.find(({ state }) => state === "outcome_unknown") ?? steps.find(({ state }) => blocksLaterSteps(state));
}

async function commitPlan(step: Step, given: Draft, { skipFailed }: CommitOptions): Promise<CommitOutcome> {
  const warnings = await planWarnings(step, given);
  if (given.state === "waiting") return { status: "needs_approval", draft: given, warnings };

  const counts = given.stepCounts ?? {};
  const hasWork = counts.approved || counts.sending || counts.outcome_unknown;
  const sent = hasWork ? await sendThroughOutbox(step, [given.id], skipFailed) : undefined;
  const [plan = given, steps] = await Promise.all([draftsOf(step).get(given.id), plansOf(step).steps(given.id)]);
  const outcome: PlanOutcome = { status: "plan", plan, steps, warnings };

  const unstored = sent?.failures.get(plan.id);
  if (unstored)
    return { ...outcome, stop: { failure: unstored, number: steps.find(({ state }) => state === "approved")?.number } };
  const ranOutOfTime = skipFailed && sent?.unfinished.length;
  const stopping = ranOutOfTime ? undefined : stoppingStep(steps, skipFailed);
  const stored = stopping && outcomeOfDraft(step, (await draftsOf(step).get(stopping.id)) as Draft);
  if (stored?.status === "failed") return { ...outcome, stop: { failure: stored.failure, number: stopping?.number } };
  const closed = closedFailure(plan);
  return closed ? { ...outcome, stop: { failure: closed } } : outcome;
}

/** After a long wait, the outbox sends the draft under a deadline of its own. */
async function commitLate(step: Step, draft: Draft): Promise<DraftOutcome> {
  const { failures } = await sendThroughOutbox(step, [draft.id]);
  const failure = failures.get(draft.id);
  const now = (await draftsOf(step).get(draft.id)) ?? draft;
  if (failure || now.state === "approved") return failed(failure ?? new ConcurrentCommitError());
  return outcomeOfDraft(step, now);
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
    return await (isLate ? commitLate(step, draft) : sendDraft(step, draft));
  } catch (error) {
    return failed(asFailure(error, step));
  }
}
