// What a tool calls to run a script.
import { type Step, timeLeftMs } from "../audit/invocation.ts";
import { randomHex } from "../base/bytes.ts";
import { Failure } from "../base/failure.ts";
import { parseJson } from "../base/json.ts";
import { logError } from "../base/log.ts";
import { loadTenantAccess } from "../call/tenant/membership.ts";
import { rightsHash } from "../policy/scripts.ts";
import { scriptServices } from "./admit.ts";
import { LIMITS } from "./limits.ts";
import type { ScriptOutcome, ScriptRunning } from "./outcome.ts";
import { scriptRunner } from "./runner.ts";
import type { Script, ScriptContext } from "./task.ts";

export type ScriptState = ScriptOutcome | ScriptRunning;

// MCP clients time out after 60 s, so a call stops waiting well before that.
const MAX_WAIT_MS = 45_000;

const waitMs = (step: Step) => Math.max(0, Math.min(MAX_WAIT_MS, timeLeftMs(step)));

/** An outcome holds data that was read with these rights, so it is shown only to a caller who still has the same. */
const readerOf = async (step: Step) => `${await rightsHash(step)} ${step.caller.scopes.toSorted()}`;

/** A tenancy that cannot be read now has no current tenant. Only a script that uses it will meet the same failure. */
async function currentTenants(step: Step, script: Script): Promise<ScriptContext["currentTenants"]> {
  const names = new Set(scriptServices(step, script).flatMap(({ tenancy }) => tenancy ?? []));
  const entries = [...names].map(async (name) => {
    const access = await loadTenantAccess(step, name, "stored").catch((error) => {
      if (!(error instanceof Failure)) throw error;
    });
    return [name, access?.current?.id];
  });
  return Object.fromEntries(await Promise.all(entries));
}

async function stateFrom(step: Step, answer: Promise<string | undefined>): Promise<ScriptState> {
  // The call fails when the object restarts, as it does in a deploy.
  const json = await answer.catch((error) => logError(error, { correlationId: step.invocation.correlationId }));
  if (json) return parseJson(json) as ScriptState;
  throw new Failure(
    "conflict",
    "This script is lost: the gateway restarted, its result expired, or your rights have changed. It sent no write, so you can run it again.",
  );
}

/** Runs a script in the caller's script object, and waits until it ends or this call must answer. */
export async function startScript(step: Step, script: Script): Promise<ScriptState> {
  if (script.code.length > LIMITS.codeLength)
    throw new Failure("too_large", `A script may have ${LIMITS.codeLength} characters. Shorten it.`);
  const { gateway, caller, server, invocation, record } = step;
  const { traceId, spanId, flags } = invocation.trace;
  const context: ScriptContext = {
    id: randomHex(12),
    caller,
    server: server.name,
    origin: gateway.origin,
    tool: record.tool ?? "",
    toolUseId: record.toolUseId,
    correlationId: invocation.correlationId,
    traceparent: `00-${traceId}-${spanId}-${flags}`,
    currentTenants: await currentTenants(step, script),
    service: script.service,
    narrow: script.narrow,
  };
  const runner = scriptRunner(gateway.env, caller.userId);
  return stateFrom(step, runner.start(context, script, await readerOf(step), waitMs(step)));
}

/** Waits again for a script that was still running. It never starts one. */
export async function waitForScript(step: Step, id: string): Promise<ScriptState> {
  const runner = scriptRunner(step.gateway.env, step.caller.userId);
  return stateFrom(step, runner.wait(id, await readerOf(step), waitMs(step)));
}
