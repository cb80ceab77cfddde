import { Command } from "commander";
import { buildForCloudflare } from "../build-project.ts";
import { configOption, example } from "../options.ts";
import { scriptBindingWarnings } from "../script-binding.ts";
import { ensureLocalSecrets } from "../secrets.ts";

export const command = new Command("build")
  .description("compile the configuration and its documents into .monban/")
  // `monban deploy --config` reaches the build that wrangler starts through this variable.
  .addOption(configOption().env("MONBAN_CONFIG"))
  .option("--json", "print only a JSON report")
  .addHelpText("after", example("monban build --config monban.yaml --json"))
  .action(async (options: { config: string; json?: boolean }) => {
    const built = await buildForCloudflare(options.config);
    const { services, compilation, output } = built;
    const bindingWarnings = scriptBindingWarnings(built);
    for (const warning of bindingWarnings) console.error(`warning: ${warning}`);
    const warnings = [...built.warnings, ...bindingWarnings];
    if (process.env.WRANGLER_COMMAND === "dev") ensureLocalSecrets(compilation.folder);
    if (options.json) return console.log(JSON.stringify({ services, warnings }));
    for (const { name, skipped } of services)
      for (const { method, path, reason } of skipped) console.log(`${name}: skipped ${method} ${path}: ${reason}`);
    console.log(`Built ${output.worker}`);
  });
