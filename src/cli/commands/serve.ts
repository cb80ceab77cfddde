import { join, resolve } from "node:path";
import { Command } from "commander";
import { UserError } from "../../base/user-error.ts";
import { buildProject } from "../build-project.ts";
import { configOption, example, parseOrigin, parsePort } from "../options.ts";
import { startRuntime } from "../runtime.ts";
import { lockState } from "../state-lock.ts";

export const command = new Command("serve")
  .description("build, then run the deploy bundle on this machine")
  .addOption(configOption())
  .option("-p, --port <number>", "the loopback port; 0 takes any free one", parsePort, 8787)
  .option("--state <folder>", "where sign-ins, drafts and records are kept (default: .monban/state)")
  .option("--public-url <origin>", "the address of a reverse proxy in front of it", parseOrigin)
  .addHelpText("after", example("monban serve --port 8787"))
  .action(async (options: { config: string; port: number; state?: string; publicUrl?: string }) => {
    const built = await buildProject(options.config);
    const stateFolder = resolve(options.state ?? join(built.compilation.folder, ".monban", "state"));
    if (!lockState(stateFolder)) {
      throw new UserError(`Another monban is using ${stateFolder}. Stop it, or give --state another folder.`);
    }
    const { origin } = await startRuntime(built, { ...options, stateFolder, log: (line) => console.log(line) });
    const urls = Object.values(built.manifest.servers).map(({ path }) => `  ${origin}${path}`);
    console.log(`monban is serving${options.publicUrl ? ` behind ${options.publicUrl}` : ""}:\n${urls.join("\n")}`);
  });
