import { requestsLeft, type Step, timeLeftMs } from "../../audit/invocation.ts";
import { asFailure, runStep } from "../../audit/steps.ts";
import { sizeOf } from "../../call/shape/cut.ts";
import { commit } from "../../gateway/commit.ts";
import { resultOfWrite } from "../call-operation.ts";
import { errorEnvelope, type Result } from "../result/envelope.ts";

// A draft can need membership twice, its record, a precondition, the write and that again after a refresh.
const REQUESTS_PER_DRAFT = 8;
const TIME_PER_DRAFT_MS = 15_000;

interface Entry {
  id: string;
  outcome: string;
  data?: unknown;
  warnings?: string[];
  error?: { type: string; message?: string };
}

async function commitOne(parent: Step, id: string): Promise<Entry> {
  try {
    const { envelope } = await runStep(parent, "draft_committed", async (step) =>
      resultOfWrite(step, await commit(step, id)),
    );
    return { id, ...envelope };
  } catch (error) {
    return { id, ...errorEnvelope(asFailure(error, parent)) };
  }
}

/** One after another, each with its own outcome. It stops while there is still time and room for a whole draft. */
export async function commitMany(step: Step, ids: string[]): Promise<Result> {
  const waiting = [...new Set(ids)];
  let entries: Entry[] = [];
  while (waiting.length > 0 && requestsLeft(step) >= REQUESTS_PER_DRAFT && timeLeftMs(step) > TIME_PER_DRAFT_MS)
    entries.push(await commitOne(step, waiting.shift() as string));
  const failed = entries.filter(({ error }) => error).length;
  const warnings = [
    ...(failed > 0 ? [`${failed} of these ${entries.length} drafts did not succeed: see each one's error.`] : []),
    ...(waiting.length > 0
      ? [`${waiting.length} drafts were not tried, and keep their approval. Call again with \`next\`.`]
      : []),
  ];
  const outcome = warnings.length > 0 ? "partial" : "ok";
  if (sizeOf([entries, waiting, warnings]) + 500 > step.gateway.manifest.config.limits.resultBytes) {
    entries = entries.map(({ id, outcome, error }) => ({ id, outcome, error: error && { type: error.type } }));
    warnings.push("The results are too large to show together. Commit one id again for its stored result.");
  }
  return {
    envelope: {
      outcome,
      data: entries,
      next: waiting.length > 0 ? { ids: waiting } : undefined,
      warnings: warnings.length > 0 ? warnings : undefined,
    },
  };
}
