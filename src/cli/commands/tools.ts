import { Command } from "commander";
import { configOption, example, serverOption, urlOption } from "../options.ts";
import { listTools } from "../request.ts";
import { type ServerOptions, TOKEN_HELP, withServer } from "../server-connection.ts";

export const command = new Command("tools")
  .description("print a server's tools as definitions for the Messages API")
  .addOption(configOption())
  .addOption(urlOption("the address of a running gateway (default: run this project for the command)"))
  .addOption(serverOption())
  .option("--read-only", "only what a token with mcp:read is offered")
  .addHelpText("after", `${TOKEN_HELP}\n${example("monban tools --read-only > tools.json")}`)
  .action(async (options: ServerOptions & { readOnly?: boolean }) => {
    const tools = await withServer(options, !options.readOnly, listTools);
    const definitions = tools.map(({ name, description, inputSchema }) => ({
      name,
      description,
      input_schema: inputSchema,
    }));
    console.log(JSON.stringify(definitions, null, 2));
  });
