import type { Route } from "../../catalog/format.ts";
import type { Schema } from "../../catalog/operation.ts";
import type { SavedScript } from "../../catalog/saved-script.ts";
import { selects } from "../../catalog/selector.ts";
import type { SavedScriptConfig } from "../../config/saved-scripts.ts";
import { type Compilation, matchesNothing } from "../compilation.ts";
import { compileArguments } from "../narrow-tools.ts";
import { checkInputNames, checkPaths } from "./check.ts";
import { parseInputs } from "./inputs.ts";
import { parseScript } from "./parse.ts";

type Stage = Omit<Compilation, "servers">;

const RESERVED_INPUTS = ["cursor", "duplicate"];

export const scriptFile = ({ resolvePath }: Pick<Stage, "resolvePath">, name: string, { file }: SavedScriptConfig) =>
  resolvePath(["savedScripts", name, "file"], file);

function declaredRoutes(stage: Stage, name: string, { operations, effects }: SavedScriptConfig) {
  const entries = Object.entries(operations).map(([service, selectors]): [string, Route[]] => {
    const path = ["savedScripts", name, "operations", service];
    const all = stage.services[service]?.operations.map(({ route }) => route) ?? [];
    const usable = all.filter(({ effect, writes }) => effects.includes(effect) && writes !== "deny");
    const unmatched = selectors.find((selector) => !usable.some((route) => selects(selector, route)));
    if (unmatched === undefined)
      return [service, usable.filter((route) => selectors.some((each) => selects(each, route)))];
    const route = all.find((each) => selects(unmatched, each));
    if (!route) throw stage.mistake(path, matchesNothing(unmatched, all));
    const advice =
      route.writes === "deny" ? "which the service denies. Remove it" : `so add \`${route.effect}\` to \`effects\``;
    throw stage.mistake(path, `"${unmatched}" is a ${route.effect}, ${advice}.`);
  });
  return Object.fromEntries(entries);
}

/** A default that its own schema refuses would fail every call that leaves the input out. */
function checkDefaults(stage: Stage, name: string, input: Schema): void {
  const path = ["savedScripts", name, "inputs"];
  let problem: string | undefined;
  try {
    [problem] = parseInputs({ ...input, required: [] }, {}).problems;
  } catch (error) {
    throw stage.mistake(path, `this schema cannot be used: ${(error as Error).message}. Simplify it.`);
  }
  if (problem) throw stage.mistake(path, `a default does not fit its schema (${problem}). Correct it.`);
}

function compileScript(stage: Stage, name: string, config: SavedScriptConfig): SavedScript {
  const path = ["savedScripts", name];
  if (Object.hasOwn(stage.config.narrowTools, name))
    throw stage.mistake(path, "a tool under `narrowTools` has this name too. Rename one.");
  const reserved = RESERVED_INPUTS.find((key) => key in config.inputs);
  if (reserved) throw stage.mistake([...path, "inputs", reserved], "monban uses this name. Choose another.");
  const { input, inputSchema } = compileArguments(stage, [...path, "inputs"], config.inputs);
  checkDefaults(stage, name, input);
  const routes = declaredRoutes(stage, name, config);
  const script = parseScript(scriptFile(stage, name, config));
  checkInputNames(script, Object.keys(config.inputs), `Declare it under savedScripts.${name}.inputs.`);
  checkPaths(stage, script, routes);
  const { title, description } = config;
  return { title, description, source: stage.store({ code: script.code }), input, inputSchema, routes };
}

export function compileSavedScripts(stage: Stage): Record<string, SavedScript> {
  const entries = Object.entries(stage.config.savedScripts).flatMap(([name, config]) => {
    const missing = Object.keys(config.operations).find((service) => stage.leftOut.has(service));
    if (!missing) return [[name, compileScript(stage, name, config)]];
    stage.warn(`The saved script ${name} is left out, because the service ${missing} is.`);
    return [];
  });
  return Object.fromEntries(entries);
}
