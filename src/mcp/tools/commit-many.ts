import { requestsLeft, type Step, timeLeftMs } from "../../audit/invocation.ts";
import { asFailure, runStep } from "../../audit/steps.ts";
import { sizeOf } from "../../call/shape/cut.ts";
import { REQUESTS_PER_WRITE } from "../../gateway/commit/batch.ts";
import { type CommitOptions, commit } from "../../gateway/commit/commit.ts";
import { resultOfWrite } from "../call-operation.ts";
import { errorEnvelope, type Result } from "../result/envelope.ts";
import { planResult } from "../result/plan.ts";

const TIME_PER_DRAFT_MS = 15_000;

export interface CommitArguments extends CommitOptions {
  select?: string;
}

interface Entry {
  id: string;
  outcome: string;
  data?: unknown;
  warnings?: string[];
  error?: { type: string; message?: string };
}

/** Commits one draft or plan. It throws the failure that the agent is shown. */
export async function commitOne(step: Step, id: string, args: CommitArguments): Promise<Result> {
  const outcome = await commit(step, id, args);
  if (outcome.status === "plan") return planResult(step, outcome, args);
  return resultOfWrite(
    step,
    outcome.status === "done" ? { ...outcome, select: args.select || outcome.select } : outcome,
  );
}

async function entryFor(parent: Step, id: string, args: CommitArguments): Promise<Entry> {
  try {
    const { envelope } = await runStep(parent, "draft_committed", (step) => commitOne(step, id, args));
    return { id, ...envelope, warnings: envelope.warnings?.length ? envelope.warnings : undefined };
  } catch (error) {
    return { id, ...errorEnvelope(asFailure(error, parent)) };
  }
}

/** Commits drafts one after another, each with its own outcome. It stops while there is still room for a whole draft. */
export async function commitByIds(step: Step, ids: string[], args: CommitArguments): Promise<Result> {
  const waiting = [...new Set(ids)];
  let entries: Entry[] = [];
  while (waiting.length > 0 && requestsLeft(step) >= REQUESTS_PER_WRITE && timeLeftMs(step) > TIME_PER_DRAFT_MS)
    entries.push(await entryFor(step, waiting.shift() as string, args));

  const warnings: string[] = [];
  const unsuccessful = entries.filter(({ outcome }) => outcome !== "ok").length;
  if (unsuccessful > 0)
    warnings.push(`${unsuccessful} of these ${entries.length} drafts did not succeed: see each one's error.`);
  if (waiting.length > 0)
    warnings.push(`${waiting.length} drafts were not tried, and keep their approval. Call again with \`next\`.`);
  const outcome = warnings.length > 0 ? "partial" : "ok";
  if (sizeOf([entries, waiting, warnings]) + 500 > step.gateway.manifest.config.limits.resultBytes) {
    entries = entries.map(({ id, outcome, error }) => ({ id, outcome, error: error && { type: error.type } }));
    warnings.push("The results are too large to show together. Commit one id again for its stored result.");
  }
  return {
    envelope: { outcome, warnings, next: waiting.length > 0 ? { ...args, ids: waiting } : undefined, data: entries },
  };
}
