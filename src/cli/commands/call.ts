import { Command, InvalidArgumentError } from "commander";
import { isRecord, parseJson } from "../../base/json.ts";
import { configOption, example, serverOption, urlOption } from "../options.ts";
import { callTool } from "../request.ts";
import { type ServerOptions, TOKEN_HELP, withServer } from "../server-connection.ts";

const EXIT_FAILED = 1;
const EXIT_PARTIAL = 3;

function parseArguments(text: string): Record<string, unknown> {
  try {
    const value = parseJson(text);
    if (isRecord(value)) return value;
  } catch {} // Invalid JSON gets the same message as any other value that is not an object.
  throw new InvalidArgumentError(`Give a JSON object in single quotes, such as '{"path":"/items"}'.`);
}

export const command = new Command("call")
  .description("run one tool and print its result")
  .argument("<tool>", "the tool's name")
  .argument("[arguments]", "the tool's arguments, as a JSON object", parseArguments, {})
  .addOption(configOption())
  .addOption(urlOption("the address of a running gateway (default: run this project for the command)"))
  .addOption(serverOption())
  .option("--write", "allow the call to be a write")
  .addHelpText(
    "after",
    `${TOKEN_HELP}\nExit codes: 0 ok or empty, 1 error, 3 partial.\n${example(`monban call api_get '{"path":"/items"}'`)}`,
  )
  .action(async (tool: string, args: Record<string, unknown>, options: ServerOptions & { write?: boolean }) => {
    const { text, isError, content } = await withServer(options, options.write === true, (connection) =>
      callTool(connection, tool, args),
    );
    console.log(text);
    for (const block of content.slice(1)) console.log(JSON.stringify(block));
    const { outcome, error } = JSON.parse(text) as { outcome: string; error?: { url?: string; approval?: unknown } };
    if (!options.url && (error?.url || error?.approval)) {
      console.error(
        'That link no longer works, because the gateway ran only for this command. Start "npx --no monban serve" and call again with --url.',
      );
    }
    if (isError) process.exitCode = EXIT_FAILED;
    else if (outcome === "partial") process.exitCode = EXIT_PARTIAL;
  });
