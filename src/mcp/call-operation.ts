import type { RequestContext, Step } from "../audit/invocation.ts";
import { execute } from "../gateway/execute.ts";
import type { Failed, NeedsApproval, WriteDone } from "../gateway/outcome.ts";
import type { AdmittedCall, CallRequest } from "../policy/call.ts";
import { approvalRequired } from "./result/approval.ts";
import { type Continuation, type CursorState, openCursor } from "./result/cursor.ts";
import type { Result } from "./result/envelope.ts";
import { keptPieceResult } from "./result/pieces.ts";
import { rangeOf, readResult } from "./result/read.ts";
import { writeResult } from "./result/write.ts";

/** The tool result for a write's outcome. It throws the failure that an agent is shown. */
export function resultOfWrite(context: RequestContext, outcome: WriteDone | NeedsApproval | Failed): Result {
  if (outcome.status === "failed") throw outcome.failure;
  if (outcome.status === "needs_approval") throw approvalRequired(context, outcome);
  return writeResult(context, outcome);
}

/** Runs a tool's request through the pipeline, and shapes the outcome into a result that fits the agent's context. */
export async function callOperation(step: Step, request: CallRequest, continuation: Continuation): Promise<Result> {
  const kept = request.cursor && (await keptPieceResult(step, request, continuation));
  if (kept) return kept;

  let cursorState: CursorState = {};
  async function range(call: AdmittedCall) {
    cursorState = await openCursor(step, call);
    return rangeOf(step, call, cursorState);
  }
  const outcome = await execute(step, request, { range });
  if (outcome.status === "done" && outcome.effect === "read")
    return readResult(step, outcome, continuation, cursorState);
  return resultOfWrite(step, outcome);
}
