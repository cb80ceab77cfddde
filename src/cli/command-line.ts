import { Command, CommanderError } from "commander";
import { UserError } from "../base/user-error.ts";
import { VERSION } from "../base/version.ts";
import { COMMANDS } from "./command-list.ts";

const USAGE_ERROR = 2;

function throwOnExit(command: Command): void {
  command.exitOverride().commands.forEach(throwOnExit);
}

/** Runs the command that `args` name. A failure that the user can mend is printed, and sets `process.exitCode`. */
export async function runCommandLine(args: string[]): Promise<void> {
  const program = new Command("monban")
    .description("Turns an HTTP API with an OpenAPI document into a remote MCP server on your Cloudflare account.")
    .version(VERSION)
    .addHelpText(
      "after",
      "\nExample:\n  npx --no monban init https://api.example.com/openapi.json\n\nExit codes: 0 done, 1 failed, 2 wrong usage.",
    );
  const wanted = Object.entries(COMMANDS).filter(([name]) => name === args[0]);
  for (const [, load] of wanted.length > 0 ? wanted : Object.entries(COMMANDS))
    program.addCommand((await load()).command);
  throwOnExit(program);

  try {
    await program.parseAsync(args, { from: "user" });
  } catch (error) {
    if (error instanceof CommanderError) process.exitCode = error.exitCode && USAGE_ERROR;
    else if (error instanceof UserError) {
      console.error(error.message);
      process.exitCode = error.exitCode;
    } else throw error;
  }
}
