import { Command } from "commander";
import { compile } from "../../compile/compile.ts";
import { lint } from "../../compile/lint.ts";
import { configOption, example } from "../options.ts";
import { printable } from "../terminal.ts";

const MAX_SHOWN = 10;
const FOUND = 3;

export const command = new Command("lint")
  .description("report what makes the documents poor for agents, worst first")
  .addOption(configOption())
  .option("--json", "print JSON, with every operation")
  .option("--strict", `exit with ${FOUND} where anything is found`)
  .addHelpText("after", example("monban lint --strict"))
  .action(async (options: { config: string; json?: boolean; strict?: boolean }) => {
    const { compilation, services } = await compile(options.config, { progress: console.error });
    const findings = lint(compilation.services, services);
    if (options.strict && findings.length > 0) process.exitCode = FOUND;
    if (options.json) return console.log(JSON.stringify({ findings }));

    for (const { service, problem, fix, operations } of findings) {
      console.log(`${service}: ${problem} (${operations.length})`);
      for (const operation of operations.slice(0, MAX_SHOWN)) console.log(`  ${printable(operation)}`);
      if (operations.length > MAX_SHOWN) console.log(`  and ${operations.length - MAX_SHOWN} more, which --json lists`);
      console.log(`  Fix: ${fix}\n`);
    }
    if (findings.length === 0) console.log("Nothing to report.");
  });
