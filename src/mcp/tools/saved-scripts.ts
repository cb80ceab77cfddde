import type { Step } from "../../audit/invocation.ts";
import { Failure } from "../../base/failure.ts";
import { own } from "../../base/json.ts";
import { checkInputs } from "../../call/request/script-inputs.ts";
import { invalid } from "../../call/request/validate.ts";
import { declaresWrites, onlyService, type SavedScript } from "../../catalog/saved-script.ts";
import { requireAllowed } from "../../policy/decide.ts";
import { restrictedInputs, savedScriptActions, usableSavedScripts } from "../../policy/scripts.ts";
import { startScript, waitForScript } from "../../scripts/start.ts";
import { takeSwitches } from "../fixed-tool.ts";
import type { Result } from "../result/envelope.ts";
import { scriptResult } from "../result/script.ts";
import { type ToolDefinition, type Toolset, UPSTREAM_READ } from "../toolset.ts";

function definition(name: string, script: SavedScript): ToolDefinition {
  const { title = name, description, inputSchema } = script;
  const properties = {
    ...inputSchema.properties,
    cursor: { type: "string", description: "Only from `next`." },
    ...(declaresWrites(script) && { duplicate: { type: "boolean" } }),
  };
  // A script sends no write itself, which only `commit` does.
  const annotations = { ...UPSTREAM_READ, readOnlyHint: !declaresWrites(script) };
  return { name, title, description, inputSchema: { ...inputSchema, type: "object", properties }, annotations };
}

async function runSavedScript(
  step: Step,
  key: string,
  script: SavedScript,
  args: Record<string, unknown>,
): Promise<Result> {
  const { gateway } = step;
  for (const action of savedScriptActions(step, key)) requireAllowed(step, action);
  if (!gateway.env.SCRIPTS)
    throw new Failure(
      "not_configured",
      'This gateway cannot run scripts yet. Its owner should run "npx --no monban doctor".',
    );
  const { switches, rest } = takeSwitches(args, declaresWrites(script) ? ["duplicate"] : []);
  const { cursor, ...given } = rest;
  const isWaiting = cursor !== undefined && cursor !== null && cursor !== "";

  async function start() {
    const { input, issues } = checkInputs(script.input, given);
    if (issues.length > 0) throw invalid(issues);
    const { code } = await gateway.catalog.load(script.source);
    const narrow = { key, arguments: restrictedInputs(gateway.manifest, input), isScript: true as const };
    return startScript(step, {
      code,
      inputJson: JSON.stringify(input),
      service: onlyService(script),
      narrow,
      ...switches,
    });
  }
  const result = scriptResult(step, await (isWaiting ? waitForScript(step, String(cursor)) : start()));
  // A client may check `next` against the tool's schema, which requires the inputs.
  const { next } = result.envelope;
  return next ? { envelope: { ...result.envelope, next: { ...given, ...next } } } : result;
}

export const savedScriptTools: Toolset = {
  list: (context) => usableSavedScripts(context).map(([name, script]) => definition(name, script)),
  find({ gateway, server }, name) {
    const key = own(server.narrowTools, name);
    const script = key && own(gateway.manifest.savedScripts, key);
    return key && script ? { run: (step, args) => runSavedScript(step, key, script, args) } : undefined;
  },
};
