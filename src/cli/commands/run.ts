import { existsSync } from "node:fs";
import { Command, InvalidArgumentError } from "commander";
import { parseJson } from "../../base/json.ts";
import { closest } from "../../base/nearest.ts";
import { UserError } from "../../base/user-error.ts";
import type { Schema } from "../../catalog/operation.ts";
import type { Connection } from "../../client/connection.ts";
import { parseScript } from "../../compile/scripts/parse.ts";
import { compileProject } from "../build-project.ts";
import { configOption, example, serverOption, urlOption } from "../options.ts";
import { chooseServer } from "../project-gateway.ts";
import { callTool, listTools } from "../request.ts";
import { saveFiles } from "../save-files.ts";
import { argumentsForFile, type InputTexts, scriptToolIn, typedInputs } from "../script-call.ts";
import { type ServerOptions, TOKEN_HELP, withServer } from "../server-connection.ts";

const EXIT_FAILED = 1;
const EXIT_IN_DOUBT = 3;
// Tells a file's path from a tool's name, which has no dot or slash.
const LOOKS_LIKE_FILE = /[./\\]/;

interface RunOptions extends ServerOptions {
  input?: InputTexts;
  save?: string;
  write?: boolean;
}

interface Envelope {
  outcome: string;
  data?: unknown;
  warnings?: string[];
  next?: object;
  error?: { url?: string; approval?: unknown };
}

function addInput(text: string, earlier: InputTexts = {}): InputTexts {
  const [, name, value = ""] = /^([^=]+)=(.*)$/s.exec(text) ?? [];
  if (!name) throw new InvalidArgumentError("Give NAME=VALUE, such as month=2026-04.");
  if (Object.hasOwn(earlier, name)) throw new InvalidArgumentError(`Give ${name} once.`);
  return { ...earlier, [name]: value };
}

async function callForFile(connection: Connection, args: object) {
  const tool = scriptToolIn(await listTools(connection));
  if (tool) return { tool: tool.name, args };
  throw new UserError(
    `${connection.url} does not offer this token the tool that runs a file. Give a saved script's name, or another --server.`,
  );
}

async function callForName(connection: Connection, name: string, texts: InputTexts) {
  const tools = await listTools(connection);
  const tool = tools.find((each) => each.name === name);
  if (tool) return { tool: name, args: typedInputs(tool.inputSchema as Schema, texts) };
  const [near] = closest(
    name,
    tools.map((each) => each.name),
    1,
  );
  const guess = near ? ` The nearest is ${near}.` : "";
  throw new UserError(`${connection.url} offers this token no ${name}.${guess} A script that writes needs --write.`);
}

/** Calls the tool, and again with each `next` until the script has ended. Prints the result. */
async function runToEnd(connection: Connection, tool: string, args: object): Promise<Envelope> {
  const { text } = await callTool(connection, tool, args);
  const result = parseJson(text) as Envelope;
  // A result with both data and `next` is a page of some other tool, and following it would lose that page.
  if (result.next && result.data === undefined) {
    console.error(result.warnings?.[0]?.split(". ")[0]);
    return runToEnd(connection, tool, result.next);
  }
  console.log(text);
  return result;
}

async function finish({ url }: Connection, { outcome, data, warnings = [], error }: Envelope, options: RunOptions) {
  for (const warning of warnings) console.error(`warning: ${warning}`);
  if (error) {
    const tokenLasts = options.url && process.env.MONBAN_TOKEN;
    if ((error.approval || error.url) && !tokenLasts)
      console.error("The plan or link ends with this command's token. Run it with --url and a token in MONBAN_TOKEN.");
    process.exitCode = EXIT_FAILED;
    return;
  }
  // Nobody reads the output of a scheduled job that succeeds, so any warning must show in the exit code.
  if (outcome === "partial" || warnings.length > 0) {
    console.error(outcome === "partial" ? "The result is not whole." : "Check the warnings before you use the result.");
    process.exitCode = EXIT_IN_DOUBT;
  }
  if (options.save === undefined) return;
  const paths = await saveFiles(data, new URL(url).origin, options.save);
  for (const path of paths) console.error(`Saved ${path}`);
  if (paths.length === 0 && outcome !== "empty")
    throw new UserError("No file was saved, because the script returned no link. Return what `await csv(…)` gives.");
}

export const command = new Command("run")
  .description("run a script to its end and print its result")
  .argument("<script>", "a JavaScript file, or the tool name of a saved script")
  .option("-i, --input <name=value>", "a field of the script's input; repeat it for each (default: none)", addInput)
  .option("--save <folder>", "save the CSV files whose links the script returns (default: save none)")
  .addOption(configOption())
  .addOption(urlOption("the address of a running gateway (default: run this project for the command)"))
  .addOption(serverOption())
  .option("--write", "allow the script to make a plan (default: it may only read)")
  .addHelpText(
    "after",
    `${TOKEN_HELP}\nExit codes: 0 no warning, 1 error, 2 wrong usage, 3 partial or a warning.\n${example("monban run sales.js --input month=2026-04 --save reports")}`,
  )
  .action(async (given: string, options: RunOptions) => {
    const { input = {}, url, config } = options;
    const script = LOOKS_LIKE_FILE.test(given) ? parseScript(given) : undefined;
    const project = !url || (script && existsSync(config)) ? await compileProject(config) : undefined;
    // A gateway at --url may have other services than this project, so only a local run checks the paths.
    const server = project && !url ? chooseServer(project.manifest, options.server) : undefined;
    const fileArguments = script && argumentsForFile(script, input, project, server);
    async function run(connection: Connection) {
      const { tool, args } = await (fileArguments
        ? callForFile(connection, fileArguments)
        : callForName(connection, given, input));
      console.error(`Running ${given}`);
      await finish(connection, await runToEnd(connection, tool, args), options);
    }
    await withServer(options, options.write === true, run, project);
  });
