import type { Step } from "../../audit/invocation.ts";
import { Failure } from "../../base/failure.ts";
import type { AdmittedCall } from "../../policy/call.ts";
import { type ExchangeOptions, exchange } from "../../upstream/exchange.ts";
import { admitPage } from "../gate.ts";
import { withPlace } from "../request/from-values.ts";
import { checkReplyTenant } from "../tenant/reply.ts";
import { largestPageSize, type Position } from "./position.ts";
import type { FetchPage } from "./reader.ts";

/** The call for the page at `position`. A pinned parameter never moves. */
function atPosition(step: Step, call: AdmittedCall, position: Position): AdmittedCall {
  const movable = Object.entries(position).filter(([place]) => call.operation.rules?.[place]?.pin === undefined);
  if (movable.length === 0) return call;
  const input = movable.reduce((moved, [place, value]) => withPlace(moved, place, value), call.input);
  return admitPage(step, call, input);
}

export function pageFetcher(step: Step, call: AdmittedCall, options: ExchangeOptions = {}): FetchPage {
  return async (position, fresh) => {
    const pageCall = atPosition(step, call, position);
    const answer = await exchange(step, pageCall, { fresh, ...options });
    checkReplyTenant(step, pageCall, answer.data);
    return answer;
  };
}

/** `start` with the largest page size, unless the agent chose a size or their role does not allow that one. */
export function withLargestPages(step: Step, call: AdmittedCall, start: Position): Position {
  const position = largestPageSize(call, start);
  try {
    atPosition(step, call, position);
    return position;
  } catch (error) {
    if (error instanceof Failure) return start;
    throw error;
  }
}
