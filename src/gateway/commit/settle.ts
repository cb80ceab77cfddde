// Finding out whether a write took effect after its answer was lost.
import { draftsOf } from "../../approvals/save.ts";
import { lookUpFor } from "../../approvals/snapshot.ts";
import type { Step } from "../../audit/invocation.ts";
import { evaluateOrNull, isTruthy } from "../../base/expression.ts";
import { Failure } from "../../base/failure.ts";
import { isOnlyFirstPage, lacksData } from "../../call/paging/sole-reply.ts";
import type { AdmittedCall } from "../../policy/call.ts";
import type { Draft } from "../../state/stores/drafts/types.ts";

/** How many matches the `settle` look-up had just before the write was first sent. */
interface MatchesBeforeSend {
  matches: number;
  /** Later pages may have held more. */
  isPartial?: boolean;
  time: number;
}

const FOUND = "The answer to this write was lost, and a look-up has found that it took effect.";
const MAY_BE_OLDER =
  "That look-up reads only the first page of a list, so its match may be an older record from a later page. Check upstream.";

/** A list counts as its length, and anything else as one match or none. A reply that lacks its data has no count. */
async function countMatches(step: Step, draft: Draft, call: AdmittedCall) {
  const read = call.settings.approval?.settle;
  if (!read) return undefined;
  const variables = { ...call.input, draft: draft.id };
  const { call: reading, answer } = await lookUpFor(step, call, read, variables);
  if (lacksData(reading, answer)) return undefined;
  const found = evaluateOrNull(read.found, answer.data, variables);
  // A look-up that gives nothing usable counts as no match: a 404 that configuration calls empty, for example.
  const matches = Array.isArray(found) ? found.length : Number(isTruthy(found) && found !== 0);
  return { matches, isPartial: isOnlyFirstPage(reading, answer) };
}

/**
 * Notes the matches that exist before the write is sent, so that an earlier identical write is not taken for this
 * one. If the upstream refuses the look-up, the write still goes, and only a person can settle it.
 */
export async function noteAttempt(step: Step, draft: Draft, call: AdmittedCall): Promise<string | undefined> {
  const time = Date.now();
  try {
    const count = await countMatches(step, draft, call);
    return count && JSON.stringify({ ...count, time } satisfies MatchesBeforeSend);
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    // A look-up by the write's own key finds nothing before the write, and says so with a 404.
    return error.details.status === 404 ? JSON.stringify({ matches: 0, time } satisfies MatchesBeforeSend) : undefined;
  }
}

/**
 * The warnings to answer with, if the look-up has a match that neither was there before nor can be another identical
 * write of this author.
 */
export async function findEffect(step: Step, draft: Draft, call: AdmittedCall): Promise<string[] | undefined> {
  if (draft.attempt === undefined) return undefined;
  const before = JSON.parse(draft.attempt) as MatchesBeforeSend;
  const now = await countMatches(step, draft, call).catch((error) => {
    if (error instanceof Failure && error.details.status === 404) return undefined;
    throw error;
  });
  const others = await draftsOf(step).countIdenticalSince(draft.id, before.time);
  if ((now?.matches ?? 0) <= before.matches + others) return undefined;
  return before.isPartial ? [FOUND, MAY_BE_OLDER] : [FOUND];
}

/** Whether the upstream still honours the draft's idempotency key, counted from the earliest time it can have been used. */
export function mayReplay(draft: Draft, { settings }: AdmittedCall): boolean {
  const { idempotencyHeader, replayWithin } = settings.approval ?? {};
  if (!idempotencyHeader || !replayWithin) return false;
  const earliestUse = draft.decision?.time ?? draft.createdAt;
  return Date.now() < Math.min(draft.expiresAt, earliestUse + replayWithin * 1000);
}
