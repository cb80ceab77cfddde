import { RpcTarget } from "cloudflare:workers";
import { performNameTask } from "../approvals/names/read.ts";
import { beginInvocation, type RequestContext, type Step } from "../audit/invocation.ts";
import { asFailure, reportInvocation, runStep } from "../audit/steps.ts";
import type { Caller } from "../auth/identity/caller.ts";
import { loadCaller } from "../auth/identity/people.ts";
import { beforeReading, Recent } from "../auth/recent.ts";
import { parseJson } from "../base/json.ts";
import { callerInScript } from "../policy/scripts.ts";
import type { Gateway } from "../state/gateway.ts";
import { performTask } from "./perform.ts";
import { FatalFailure, type ScriptContext, type Task, type TaskResult, toPlainFailure } from "./task.ts";
import { toGuest } from "./values.ts";

const callers = new Recent<Caller>();

/** The caller as they are now, so that a revocation reaches a script as soon as it reaches any other call. */
async function currentCaller(gateway: Gateway, script: ScriptContext): Promise<Caller | undefined> {
  const { userId, connectionId, scopes } = script.caller;
  const key = `${userId} ${connectionId}`;
  let caller = callers.get(key);
  if (!caller) {
    const readAt = beforeReading();
    caller = await loadCaller(gateway, userId, connectionId);
    if (!caller) return undefined;
    callers.set(key, userId, caller, readAt, caller.expiresAt);
  }
  // The token that started the script may have had fewer scopes than its connection.
  const limited = { ...caller, scopes: caller.scopes.filter((each) => scopes.includes(each)) };
  return script.narrow ? limited : callerInScript(gateway.manifest, limited);
}

/** One invocation that performs some of a script's tasks. Each task is a step, with an audit record of its own. */
export class Batch extends RpcTarget {
  readonly #script: ScriptContext;
  readonly #firstStep: Step;

  constructor(context: RequestContext, script: ScriptContext, maxRequests: number) {
    super();
    this.#script = script;
    this.#firstStep = beginInvocation(context, { traceparent: script.traceparent });
    Object.assign(this.#firstStep.invocation, { correlationId: script.correlationId, maxRequests });
    Object.assign(this.#firstStep.record, { tool: script.tool, toolUseId: script.toolUseId });
  }

  async perform(taskJson: string): Promise<string> {
    const result = await this.#perform(parseJson(taskJson) as Task);
    return JSON.stringify({
      ...result,
      batchRequests: this.#firstStep.invocation.requests.length,
    } satisfies TaskResult);
  }

  async #perform(task: Task) {
    try {
      const caller = await currentCaller(this.#firstStep.gateway, this.#script);
      if (!caller) throw new FatalFailure("forbidden", "The script was stopped, because its connection has ended.");
      const parent = { ...this.#firstStep, caller };
      if (task.kind === "names") {
        const names = await performNameTask(parent, task);
        return { reply: { value: toGuest(null, this.#script.id), label: "names", warnings: [], names } };
      }
      return { reply: await runStep(parent, "script_call", (step) => performTask(step, task, this.#script)) };
    } catch (error) {
      return { failure: toPlainFailure(asFailure(error, this.#firstStep)), fatal: error instanceof FatalFailure };
    }
  }

  /** The runtime calls this when the script's object drops the batch. */
  [Symbol.dispose](): void {
    reportInvocation(this.#firstStep, "script_batch");
  }
}
