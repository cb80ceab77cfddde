import { loadDrafts } from "../../approvals/review.ts";
import { parseResult } from "../../approvals/stored-result.ts";
import { numberRanges, stepsText } from "../../approvals/warnings.ts";
import type { Step } from "../../audit/invocation.ts";
import { Failure } from "../../base/failure.ts";
import { parseNumber } from "../../base/json.ts";
import { sizeOf } from "../../call/shape/cut.ts";
import type { CommitOptions, PlanOutcome } from "../../gateway/commit/commit.ts";
import { closedFailure } from "../../gateway/commit/outcome.ts";
import { withheldFailure } from "../../scripts/withhold.ts";
import type { StepStatus } from "../../state/stores/drafts/plans.ts";
import type { DraftState, DraftSummary } from "../../state/stores/drafts/types.ts";
import { shownTenant } from "../../state/stores/drafts/types.ts";
import type { Result } from "./envelope.ts";
import { selectOrKeep } from "./write.ts";

// The room that a result keeps for everything but the replies.
const RESERVE_BYTES = 3000;

/** The id of the record that a write made, as a number where it is one. An update makes no record. */
export function madeId({ operation, recordId }: Pick<DraftSummary, "operation" | "recordId">): unknown {
  if (recordId === undefined || !operation.startsWith("POST ")) return undefined;
  return /^[1-9]\d*$/.test(recordId) ? parseNumber(recordId) : recordId;
}

const numbersIn = (steps: StepStatus[], ...states: DraftState[]) =>
  steps.filter(({ state }) => states.includes(state)).map(({ number }) => number);

/** `select` applied to the reply of each write that was sent, by the key that `keyOf` gives it. */
export async function selectedReplies<Write extends { id: string }>(
  { gateway, caller }: Step,
  writes: Write[],
  select: string,
  keyOf: (write: Write) => string | number,
): Promise<{ replies?: Record<string, unknown>; warnings: string[] }> {
  const drafts = await loadDrafts(
    gateway,
    caller.userId,
    writes.map(({ id }) => id),
  );
  const results = new Map(drafts.map(({ id, result }) => [id, result === undefined ? undefined : parseResult(result)]));
  const warnings = new Set<string>();
  const entries = writes.map((write) => {
    const reply = results.get(write.id);
    const selected = selectOrKeep(select, reply instanceof Failure ? undefined : reply?.data);
    for (const warning of selected.warnings) warnings.add(warning);
    return [keyOf(write), selected.data ?? null];
  });
  const replies = Object.fromEntries(entries);
  if (sizeOf(replies) > gateway.manifest.config.limits.resultBytes - RESERVE_BYTES)
    return {
      warnings: ["The selected replies are too large to show together. Commit again with a narrower `select`."],
    };
  return { replies, warnings: [...warnings].slice(0, 3) };
}

function summaryOf(steps: StepStatus[]) {
  const listed = (...states: DraftState[]) => numberRanges(numbersIn(steps, ...states)) || undefined;
  const made = steps.flatMap((step) => (madeId(step) === undefined ? [] : [[step.number, madeId(step)]]));
  return {
    sent: numbersIn(steps, "sent").length,
    steps: steps.length,
    leftOut: listed("rejected"),
    failed: listed("failed", "conflict"),
    unknown: listed("outcome_unknown"),
    skipped: listed("skipped"),
    unsent: listed("approved", "sending", "expired", "cancelled"),
    made: made.length > 0 ? Object.fromEntries(made) : undefined,
  };
}

function leftOutWarnings({ plan, steps }: PlanOutcome): string[] {
  const leftOut = numbersIn(steps, "rejected");
  if (leftOut.length === 0 || plan.state === "rejected") return [];
  const reason = plan.decision?.reason ? ` Their reason: ${plan.decision.reason}` : "";
  return [
    `${stepsText(leftOut)} will not be sent: left out by ${plan.decision?.name}, or dependent on a step that was.${reason}`,
  ];
}

/** The error names one step. An agent that took another unknown step for failed would make its write twice. */
function unknownWarnings({ steps, stop }: PlanOutcome): string[] {
  const unknown = numbersIn(steps, "outcome_unknown").filter((number) => number !== stop?.number);
  if (unknown.length === 0) return [];
  return [
    `${stepsText(unknown)} may have taken effect: no clear answer came back. Do not make such a write again. Check upstream, and have a person record the result on the plan's page.`,
  ];
}

/** A plan can be rejected or expire after a step has failed. The error is then that step's, and would hide this. */
function closedWarnings({ plan, stop }: PlanOutcome): string[] {
  const closed = stop?.number === undefined ? undefined : closedFailure(plan);
  return closed ? [closed.message] : [];
}

function stopFailure({ steps }: PlanOutcome, { failure, number }: NonNullable<PlanOutcome["stop"]>): string {
  const sent = numbersIn(steps, "sent").length;
  const progress = `${sent} of ${steps.length} steps were sent.`;
  if (number === undefined) return sent > 0 ? `${progress} ${failure.message}` : failure.message;
  const canSkip = steps[number - 1]?.state !== "approved" && numbersIn(steps, "approved").length > 0;
  const advice = canSkip ? " To send the steps that do not depend on it, commit with `skipFailed: true`." : "";
  // A step's own message says "Nothing was sent" of that step alone.
  const message = failure.message.replace(/^Nothing was sent[:.] */, "It was not sent: ");
  return `${progress} Step ${number}: ${message}${advice}`;
}

/** A short summary of a plan, whatever its length. If a step stops the plan, this throws that step's failure. */
export async function planResult(
  step: Step,
  outcome: PlanOutcome,
  { select, skipFailed }: CommitOptions & { select?: string },
): Promise<Result> {
  const { plan, steps } = outcome;
  const stop =
    outcome.stop && plan.savedScript
      ? { ...outcome.stop, failure: withheldFailure(outcome.stop.failure) }
      : outcome.stop;
  const sentSteps = steps.filter(({ state }) => state === "sent");
  const selected =
    select && !plan.savedScript ? await selectedReplies(step, sentSteps, select, ({ number }) => number) : undefined;
  const data = { ...summaryOf(steps), ...(plan.savedScript && { made: undefined }), replies: selected?.replies };
  const warnings = [
    ...outcome.warnings,
    ...leftOutWarnings(outcome),
    ...unknownWarnings(outcome),
    ...closedWarnings(outcome),
    ...(selected?.warnings ?? []),
  ];
  if (select && plan.savedScript) warnings.push("A saved script's replies are withheld, so `select` shows nothing.");
  if (stop)
    throw new Failure(stop.failure.type, stopFailure(outcome, stop), { ...stop.failure.details, warnings, data });

  const left = numbersIn(steps, "approved", "sending").length;
  if (left > 0) {
    warnings.push(`${left} steps are still to be sent. Call again with \`next\`.`);
    return {
      envelope: {
        outcome: "partial",
        warnings,
        next: { id: plan.id, skipFailed, select },
        tenant: shownTenant(plan),
        data,
      },
    };
  }
  // Steps are skipped after a failure that has since been settled as a success, so the plan is not whole.
  if (data.skipped) warnings.push(`${stepsText(numbersIn(steps, "skipped"))} were skipped, and will not be sent.`);
  const isWhole = numbersIn(steps, "sent", "rejected").length === steps.length;
  return { envelope: { outcome: isWhole ? "ok" : "partial", warnings, tenant: shownTenant(plan), data } };
}
