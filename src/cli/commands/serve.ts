import { isIP } from "node:net";
import { join, resolve } from "node:path";
import { Command, InvalidArgumentError } from "commander";
import { UserError } from "../../base/user-error.ts";
import { buildProject } from "../build-project.ts";
import { configOption, example, parseOrigin, parsePort } from "../options.ts";
import { FileChanges } from "../serve/file-changes.ts";
import { Server } from "../serve/server.ts";
import { shieldWorkerdFromCtrlC } from "../serve/signals.ts";
import { lockState } from "../state-lock.ts";

interface Options {
  config: string;
  port: number;
  host: string;
  state?: string;
  publicUrl?: string;
  reload: boolean;
}

function parseHost(text: string): string {
  if (text === "localhost") return "127.0.0.1";
  if (!isIP(text)) throw new InvalidArgumentError("Give an IP address of this machine, or 0.0.0.0 for all of them.");
  return text;
}

function warnIfExposed({ host }: Options): void {
  if (host.startsWith("127.") || host === "::1") return;
  console.error(
    `warning: monban speaks plain http on ${host}. Let only a reverse proxy with TLS reach this port, and give its address as --public-url.`,
  );
}

export const command = new Command("serve")
  .description("build, then run the deploy bundle on this machine")
  .addOption(configOption())
  .option("-p, --port <number>", "the port to listen on; 0 takes any free one", parsePort, 8787)
  .option("--host <address>", "the IP address to listen on; a container needs 0.0.0.0", parseHost, "127.0.0.1")
  .option("--state <folder>", "where sign-ins, drafts and records are kept (default: .monban/state)")
  .option("--public-url <origin>", "the address of a reverse proxy in front of it", parseOrigin)
  .option("--no-reload", "do not reload when the project's files change, which it does by default")
  .addHelpText("after", example("monban serve --port 8787"))
  .action(async (options: Options) => {
    const changes = options.reload ? new FileChanges() : undefined;
    changes?.watch([resolve(options.config)]);
    const built = await buildProject(options.config);
    const stateFolder = resolve(options.state ?? join(built.compilation.folder, ".monban", "state"));
    if (!lockState(stateFolder)) {
      throw new UserError(`Another monban is using ${stateFolder}. Stop it, or give --state another folder.`);
    }
    warnIfExposed(options);
    shieldWorkerdFromCtrlC();
    const server = new Server({ ...options, stateFolder, log: (lines) => console.log(lines) });
    const origin = await server.start(built);
    const urls = Object.values(built.manifest.servers).map(({ path }) => `  ${origin}${path}`);
    console.log(`monban is serving${options.publicUrl ? ` behind ${options.publicUrl}` : ""}:\n${urls.join("\n")}`);
    await server.run(changes);
  });
