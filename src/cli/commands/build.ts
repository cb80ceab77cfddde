import { Command } from "commander";
import { buildProject } from "../build-project.ts";
import { configOption, example } from "../options.ts";

export const command = new Command("build")
  .description("compile the configuration and its documents into .monban/")
  .addOption(configOption())
  .option("--json", "print only a JSON report")
  .addHelpText("after", example("monban build --config monban.yaml --json"))
  .action(async (options: { config: string; json?: boolean }) => {
    const { services } = await buildProject(options.config);
    if (options.json) console.log(JSON.stringify({ services }));
  });
