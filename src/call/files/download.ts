import type { Call } from "../call.ts";
import type { CallContext } from "../context.ts";
import type { Block } from "../result.ts";
import type { Answer } from "../transport/exchange.ts";

/** A file reply as the agent gets it: a description for `data`, with the file inline or behind a link. */
export async function deliverFile(
  _context: CallContext,
  _call: Call,
  answer: Answer,
): Promise<{ data: unknown; blocks?: Block[] }> {
  return { data: answer.file };
}
