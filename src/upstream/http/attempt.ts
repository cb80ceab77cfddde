import type { Step } from "../../audit/invocation.ts";
import { Failure } from "../../base/failure.ts";
import type { AdmittedCall } from "../../policy/call.ts";
import { type Attempt, type AttemptResult, noAnswer, pacedRequest, timeoutMs } from "../attempt.ts";
import { interpret } from "../decode/classify.ts";
import { send } from "./send.ts";

export function attemptHttp(step: Step, call: AdmittedCall, attempt: Attempt): Promise<AttemptResult> {
  const { outgoing, auth, stream, beforeSend } = attempt;
  return pacedRequest(step, call, async (): Promise<AttemptResult> => {
    await beforeSend?.();
    const sending = send(step, call, { outgoing, auth, timeoutMs: timeoutMs(step, call), stream });
    const reply = await sending.catch((error) => noAnswer(call, error));
    if (reply instanceof Failure) return { classification: { failure: reply } };
    return { classification: interpret(call, reply, auth.secrets), reply };
  });
}
