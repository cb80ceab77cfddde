import { Argument, Command } from "commander";
import { UserError } from "../../base/user-error.ts";
import { endpointOf } from "../../catalog/connecting.ts";
import type { ServerEntry } from "../../catalog/format.ts";
import { withAgentToken } from "../admin.ts";
import { type Built, buildProject } from "../build-project.ts";
import { type ListedEndpoint, SIGNING_IN, WITH_TOKEN } from "../connect/snippets.ts";
import { deployedOrigin } from "../deployed-url.ts";
import { configOption, example, urlOption } from "../options.ts";
import { chooseServer, withTemporaryGateway } from "../project-gateway.ts";
import { listTools } from "../request.ts";

/** Asks the gateway itself, so that every name is one that it answers to. */
function listEndpoints(
  built: Built,
  origin: string,
  servers: ServerEntry[],
  readOnly: boolean,
): Promise<ListedEndpoint[]> {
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
  .addArgument(new Argument("<client>").choices([...Object.keys(SIGNING_IN), ...Object.keys(WITH_TOKEN)]))
  .addOption(configOption())
  .addOption(urlOption("the gateway's address (default: the last deploy's)"))
  .option("-s, --server <name>", "only this entry of `servers`")
  .option("--read-only", "for the two APIs: enable no tool that writes")
  .addHelpText("after", example("monban connect messages-api --url https://monban.example.com --read-only"))
  .action(async (client: string, options: { config: string; url?: string; server?: string; readOnly?: boolean }) => {
    if (options.readOnly && !WITH_TOKEN[client]) {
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
      SIGNING_IN[client]?.(servers.map((server) => endpointOf(origin, server))) ??
      WITH_TOKEN[client]?.(await listEndpoints(built, origin, servers, options.readOnly === true));
    console.error(snippet?.steps);
    if (options.readOnly) console.error("A tool list limits nothing: make the token with --scope mcp:read.");
    console.log(snippet?.text);
  });
