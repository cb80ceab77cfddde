import { Command } from "commander";
import { compile } from "../../compile/compile.ts";
import { lint } from "../../compile/lint.ts";
import { configOption, example } from "../options.ts";
import { printable } from "../terminal.ts";

/** How many operations each finding lists. */
const MAX_SHOWN = { high: 10, medium: 5, low: 3 };
const EXIT_FOUND = 3;

export const command = new Command("lint")
  .description("report what makes the documents poor for agents, worst first")
  .addOption(configOption())
  .option("--json", "print JSON, with every operation")
  .option("--strict", `exit with ${EXIT_FOUND} if anything is found`)
  .addHelpText("after", example("monban lint --strict"))
  .action(async (options: { config: string; json?: boolean; strict?: boolean }) => {
    const { compilation, services } = await compile(options.config, { progress: console.error });
    const findings = lint(compilation.services, services, compilation.config.lint.ignore);
    if (options.strict && findings.length > 0) process.exitCode = EXIT_FOUND;
    if (options.json) return console.log(JSON.stringify({ findings }));

    for (const { service, rule, severity, problem, fix, operations } of findings) {
      const shown = MAX_SHOWN[severity];
      console.log(`${severity}: ${service}: ${problem} (${operations.length}) [${rule}]`);
      for (const operation of operations.slice(0, shown)) console.log(`  ${printable(operation)}`);
      if (operations.length > shown) console.log(`  and ${operations.length - shown} more, which --json lists`);
      console.log(`  Fix: ${fix}\n`);
    }
    console.log(
      findings.length === 0 ? "Nothing to report." : "To switch a rule off, list its name under lint.ignore.",
    );
  });
