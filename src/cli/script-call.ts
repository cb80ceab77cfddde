// Turns the arguments of `monban run` into a tool call, after the checks that need no gateway.
import { resolve } from "node:path";
import type { Tool } from "@modelcontextprotocol/client";
import { mapValues, own, parseJson } from "../base/json.ts";
import { UserError } from "../base/user-error.ts";
import { SCRIPT_TOOL, type ServerEntry } from "../catalog/format.ts";
import type { Schema } from "../catalog/operation.ts";
import { onlyService, type SavedScript } from "../catalog/saved-script.ts";
import type { Compiled } from "../compile/compile.ts";
import { checkInputNames, checkPaths } from "../compile/scripts/check.ts";
import { parseInputs } from "../compile/scripts/inputs.ts";
import type { ParsedScript } from "../compile/scripts/parse.ts";
import { scriptFile } from "../compile/scripts/saved-scripts.ts";

export type InputTexts = Record<string, string>;

/** An input is text, unless its schema says otherwise. Then it is JSON, and validation refuses what is not. */
export function typedInputs({ properties }: Schema, texts: InputTexts): Record<string, unknown> {
  return mapValues(texts, (text, name) => {
    if ([own(properties, name)?.type ?? "string"].flat().includes("string")) return text;
    try {
      return parseJson(text);
    } catch {
      return text;
    }
  });
}

function savedScriptIn({ compilation, manifest }: Compiled, file: string): SavedScript | undefined {
  const names = Object.entries(compilation.config.savedScripts)
    .filter(([name, config]) => scriptFile(compilation, name, config) === resolve(file))
    .map(([name]) => name);
  if (names.length > 1) throw new UserError(`${file} is saved as ${names.join(" and ")}. Give one of those names.`, 2);
  return manifest.savedScripts[names[0] ?? ""];
}

function validInputs(script: SavedScript, texts: InputTexts): Record<string, unknown> {
  const { input, problems } = parseInputs(script.input, typedInputs(script.input, texts));
  if (problems.length === 0) return input;
  throw new UserError(
    ["These inputs are missing or wrong. Give each as --input NAME=VALUE.", ...problems].join("\n  "),
    2,
  );
}

/** The arguments with which the script tool runs this file. A saved script's file gets its typed inputs and defaults. */
export function argumentsForFile(script: ParsedScript, texts: InputTexts, project?: Compiled, server?: ServerEntry) {
  const { code, file } = script;
  const saved = project && savedScriptIn(project, file);
  if (saved) return { code, input: validInputs(saved, texts), service: onlyService(saved) };
  checkInputNames(script, Object.keys(texts), "Give it as --input NAME=VALUE.");
  if (project && server) {
    const { services } = project.compilation;
    const routes = Object.fromEntries(server.services.map((name) => [name, services[name]?.table.routes ?? []]));
    checkPaths({ services, warn: (message) => console.error(`warning: ${message}`) }, script, routes);
  }
  return { code, input: texts };
}

/** A server's prefix is not known from outside, and a tool of the user's own may be named like the script tool. */
export const scriptToolIn = (tools: Tool[]): Tool | undefined =>
  tools.find(({ name, title }) => title === "Run a script" && name.endsWith(SCRIPT_TOOL));
