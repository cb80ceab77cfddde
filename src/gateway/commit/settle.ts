// Finding out whether a write took effect after its answer was lost.
import { draftsOf } from "../../approvals/save.ts";
import { lookUpFor } from "../../approvals/snapshot.ts";
import type { Step } from "../../audit/invocation.ts";
import { evaluateOrNull, isTruthy } from "../../base/expression.ts";
import { Failure } from "../../base/failure.ts";
import type { AdmittedCall } from "../../policy/call.ts";
import type { Draft } from "../../state/stores/drafts/types.ts";

/** How many matches the `settle` look-up had just before the write was first sent. */
interface MatchesBeforeSend {
  matches: number;
  time: number;
}

/** A list counts as its length, and anything else as one match or none. */
async function countMatches(step: Step, draft: Draft, call: AdmittedCall): Promise<number | undefined> {
  const read = call.settings.approval?.settle;
  if (!read) return undefined;
  const variables = { ...call.input, draft: draft.id };
  const { answer } = await lookUpFor(step, call, read, variables);
  const found = evaluateOrNull(read.found, answer.data, variables);
  // A look-up that gives nothing usable counts as no match: a 404 that configuration calls empty, for example.
  if (Array.isArray(found)) return found.length;
  return Number(isTruthy(found) && found !== 0);
}

/**
 * Notes the matches that exist before the write is sent, so that an earlier identical write is not taken for this
 * one. If the upstream refuses the look-up, the write still goes, and only a person can settle it.
 */
export async function noteAttempt(step: Step, draft: Draft, call: AdmittedCall): Promise<string | undefined> {
  const time = Date.now();
  try {
    const matches = await countMatches(step, draft, call);
    return matches === undefined ? undefined : JSON.stringify({ matches, time } satisfies MatchesBeforeSend);
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    // A look-up by the write's own key finds nothing before the write, and says so with a 404.
    return error.details.status === 404 ? JSON.stringify({ matches: 0, time } satisfies MatchesBeforeSend) : undefined;
  }
}

/** Whether the look-up has a match that neither was there before nor can be another identical write of this author. */
export async function tookEffect(step: Step, draft: Draft, call: AdmittedCall): Promise<boolean> {
  if (draft.attempt === undefined) return false;
  const before = JSON.parse(draft.attempt) as MatchesBeforeSend;
  const matches = await countMatches(step, draft, call).catch((error) => {
    if (error instanceof Failure && error.details.status === 404) return 0;
    throw error;
  });
  const others = await draftsOf(step).countIdenticalSince(draft.id, before.time);
  return (matches ?? 0) > before.matches + others;
}

/** Whether the upstream still honours the draft's idempotency key, counted from the earliest time it can have been used. */
export function mayReplay(draft: Draft, { settings }: AdmittedCall): boolean {
  const { idempotencyHeader, replayWithin } = settings.approval ?? {};
  if (!idempotencyHeader || !replayWithin) return false;
  const earliestUse = draft.decision?.time ?? draft.createdAt;
  return Date.now() < Math.min(draft.expiresAt, earliestUse + replayWithin * 1000);
}
