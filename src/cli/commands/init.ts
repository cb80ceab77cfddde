import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { text } from "@clack/prompts";
import { Command, Option } from "commander";
import { UserError } from "../../base/user-error.ts";
import { isUrl, loadConfig } from "../../compile/config/load.ts";
import { presetNames, servicePresetNames } from "../../compile/config/presets.ts";
import { type Choices, serviceOptions } from "../init/choices.ts";
import { configFromSource } from "../init/from-source.ts";
import { nextSteps } from "../init/next-steps.ts";
import { dependsOnOwnSource, packageSource } from "../init/package-source.ts";
import { IGNORED, projectFiles } from "../init/project-files.ts";
import { example } from "../options.ts";
import { isInteractive, requireAnswer, shellWord } from "../terminal.ts";

/** A terminal pastes a dragged file in quotes. */
const unquoted = (text: string) => text.trim().replace(/^(["'])(.*)\1$/, "$2");

async function configFor(source: string, folder: string, choices: Choices, interactive: boolean) {
  const presets = source.split(/\s*,\s*/);
  if (presets.every((name) => presetNames().includes(name))) {
    const signInOnly = presets.find((name) => !servicePresetNames().includes(name));
    if (signInOnly)
      throw new UserError(
        `The preset ${signInOnly} only signs people in. Start from an API, and then add ${signInOnly} to \`extends\` in monban.yaml.`,
        2,
      );
    return { name: choices.name ?? presets[0], config: { extends: presets } };
  }
  if (isUrl(source) || existsSync(source)) return configFromSource(source, folder, choices, interactive);
  throw new UserError(`${source} is no URL, file or preset. The presets are: ${servicePresetNames().join(", ")}.`, 2);
}

function adviceOnKeptFile(file: string, content: string): string[] {
  if (file === "package.json")
    return dependsOnOwnSource(content)
      ? []
      : ["package.json was kept. The npm install command below adds monban to it."];
  const missing = IGNORED.filter((name) => !content.includes(name));
  return missing.length > 0 ? [`.gitignore was kept: add ${missing.join(", ")} to it.`] : [];
}

/** The commands that lead to a folder where this monban is installed. */
function setupCommands(folder: string): string[] {
  const enter = folder === process.cwd() ? [] : [`cd ${shellWord(folder)}`];
  if (!dependsOnOwnSource(readFileSync(join(folder, "package.json"), "utf8")))
    return [...enter, `npm install ${shellWord(`monban@${packageSource()}`)}`];
  return existsSync(join(folder, "node_modules", "monban")) ? enter : [...enter, "npm install"];
}

export const command = new Command("init")
  .description("write a new project: monban.yaml, wrangler.toml and package.json")
  .argument("[source]", "an OpenAPI document's URL or file, an MCP server's URL, or presets joined by commas")
  .option("--dir <folder>", "the folder to write the project in", ".")
  .addOption(
    new Option(
      "--tools <surface>",
      "offer generic tools, or one tool for each operation (default: by the number of operations)",
    ).choices(["generic", "operations"]),
  )
  .addHelpText(
    "after",
    example("monban init https://api.example.com/openapi.json", "monban init ./openapi.yaml --tools operations"),
  )
  .action(async (given: string | undefined, options: Choices & { dir: string; yes?: boolean }) => {
    const folder = resolve(options.dir);
    const taken = ["monban.yaml", "wrangler.toml", "wrangler.json", "wrangler.jsonc"].find((file) =>
      existsSync(join(folder, file)),
    );
    if (taken) throw new UserError(`${join(folder, taken)} exists, so nothing was written. Give --dir another folder.`);

    const interactive = isInteractive() && !options.yes;
    const source =
      given ??
      (interactive
        ? await requireAnswer(
            text({
              message: `An OpenAPI URL or file, an MCP server's URL, or one of ${servicePresetNames().join(", ")}`,
            }),
          )
        : "");
    if (!source) throw new UserError(`Give an OpenAPI URL or file, or one of: ${servicePresetNames().join(", ")}.`, 2);

    const { name, config } = await configFor(unquoted(source), folder, options, interactive);
    mkdirSync(folder, { recursive: true });
    for (const [file, content] of Object.entries(projectFiles(`${name}-mcp`, config))) {
      const path = join(folder, file);
      const kept = existsSync(path);
      if (!kept) writeFileSync(path, content, { flag: "wx" });
      for (const line of kept
        ? adviceOnKeptFile(file, readFileSync(path, "utf8"))
        : [`Wrote ${join(options.dir, file)}`])
        console.log(line);
    }
    console.log(nextSteps(loadConfig(join(folder, "monban.yaml")).config, setupCommands(folder)).join("\n"));
  });
for (const option of serviceOptions()) command.addOption(option);
