import type { Step } from "../../audit/invocation.ts";
import { Failure } from "../../base/failure.ts";
import type { ScriptReturned, ScriptRunning } from "../../scripts/outcome.ts";
import type { ScriptState } from "../../scripts/start.ts";
import { approvalRequired } from "./approval.ts";
import { type Envelope, fits, type Result, serializeEnvelope } from "./envelope.ts";

function stillRunning({ id, requests }: ScriptRunning): Envelope {
  const progress =
    requests === undefined ? "is waiting for other scripts to end" : `is still running, after ${requests} requests`;
  const warning = `The script ${progress}. Call again with \`next\` to wait for its result.`;
  return { outcome: "partial", warnings: [warning], next: { cursor: id } };
}

function returned({ data, complete, warnings, logs, tenant, source }: ScriptReturned): Envelope {
  const isEmpty = data === undefined || data === null || (Array.isArray(data) && data.length === 0);
  const outcome = complete ? (isEmpty ? "empty" : "ok") : "partial";
  const advice = data === undefined && logs.length === 0 ? ["The script returned nothing. End it with `return`."] : [];
  return { outcome, warnings: [...warnings, ...advice], tenant, logs, data, source };
}

/** Drops the logs if the result does not fit with them. The return value alone fits, and warnings are never dropped. */
function withinLimit({ gateway }: Step, envelope: Envelope): Result {
  const limit = gateway.manifest.config.limits.resultBytes;
  const { warnings = [] } = envelope;
  const withoutLogs = { ...envelope, logs: [], warnings: [...warnings, "The logs were dropped, for lack of room."] };
  for (const candidate of [envelope, withoutLogs]) {
    const text = serializeEnvelope(candidate);
    if (fits(text, limit)) return { envelope: candidate, text };
  }
  throw new Failure("too_large", `With its warnings, the result is over ${limit} bytes. Return less.`, { warnings });
}

/** The answer of a tool that runs a script. Throws the script's failure. */
export function scriptResult(step: Step, script: ScriptState): Result {
  switch (script.state) {
    case "running":
      return { envelope: stillRunning(script) };
    case "returned": {
      const { plan, data, logs } = script;
      if (!plan) return withinLimit(step, returned(script));
      Object.assign(step.record, { decision: "drafted", approvalId: plan.draft.id });
      throw approvalRequired(step, { status: "needs_approval", ...plan }, { data, logs });
    }
    case "failed": {
      const { failure, warnings, logs } = script;
      throw new Failure(failure.type, failure.message, { ...failure.details, warnings, logs });
    }
  }
}
