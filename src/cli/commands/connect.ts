import { Argument, Command } from "commander";
import { UserError } from "../../base/user-error.ts";
import { endpointOf } from "../../catalog/connecting.ts";
import type { ServerEntry } from "../../catalog/format.ts";
import { withAgentToken } from "../admin.ts";
import { type Built, buildProject } from "../build-project.ts";
import { type EndpointWithTools, OAUTH_CLIENTS, TOKEN_CLIENTS } from "../connect/snippets.ts";
import { deployedOrigin } from "../deployed-url.ts";
import { configOption, example, urlOption } from "../options.ts";
import { chooseServer, withTemporaryGateway } from "../project-gateway.ts";
import { listTools } from "../request.ts";

/** Lists each server's tools by running the gateway, so that a snippet names only tools that exist. */
function listEndpoints(
  built: Built,
  origin: string,
  servers: ServerEntry[],
  readOnly: boolean,
): Promise<EndpointWithTools[]> {
  return withTemporaryGateway(built, (gateway) =>
    withAgentToken(gateway, { user: "cli", write: !readOnly }, (token) =>
      Promise.all(
        servers.map(async (server) => {
          const listed = await listTools({ url: `${gateway.origin}${server.path}`, token });
          const tools = listed.filter(({ annotations }) => !(readOnly && annotations?.destructiveHint));
          return { ...endpointOf(origin, server), tools: tools.map(({ name }) => name) };
        }),
      ),
    ),
  );
}

export const command = new Command("connect")
  .description("print what to paste into a client")
  .addArgument(
    new Argument("<client>", "the client to connect").choices([
      ...Object.keys(OAUTH_CLIENTS),
      ...Object.keys(TOKEN_CLIENTS),
    ]),
  )
  .addOption(configOption())
  .addOption(urlOption("the gateway's address (default: the last deploy's)"))
  .option("-s, --server <name>", "only this entry of `servers`")
  .option("--read-only", "for messages-api and responses-api: enable no tool that writes")
  .addHelpText("after", example("monban connect messages-api --url https://monban.example.com --read-only"))
  .action(async (client: string, options: { config: string; url?: string; server?: string; readOnly?: boolean }) => {
    if (options.readOnly && !TOKEN_CLIENTS[client]) {
      throw new UserError(
        `${client} has no read-only snippet. Untick writing on the consent page when you sign in.`,
        2,
      );
    }
    const built = await buildProject(options.config);
    const origin = deployedOrigin(built.compilation.folder, options.url);
    const servers = options.server
      ? [chooseServer(built.manifest, options.server)]
      : Object.values(built.manifest.servers);
    const snippet =
      OAUTH_CLIENTS[client]?.(servers.map((server) => endpointOf(origin, server))) ??
      TOKEN_CLIENTS[client]?.(await listEndpoints(built, origin, servers, options.readOnly === true));
    console.error(snippet?.steps);
    if (options.readOnly) console.error("A tool list limits nothing: make the token with --scope mcp:read.");
    console.log(snippet?.text);
  });
