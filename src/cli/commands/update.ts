import { Command } from "commander";
import { UserError } from "../../base/user-error.ts";
import { changesBetween, type OperationChange } from "../../compile/changes.ts";
import { type Compiled, compile } from "../../compile/compile.ts";
import { writeOutput } from "../../compile/output.ts";
import { configOption, example } from "../options.ts";
import { printable } from "../terminal.ts";

const SIGNS = { added: "+", removed: "-", changed: "~" };
const CHANGED = 3;

async function pinnedServices(config: string): Promise<Compiled["compilation"]["services"]> {
  try {
    return (await compile(config)).compilation.services;
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    console.error(`The pinned documents cannot be built here, so every operation is shown as added.\n${error.message}`);
    return {};
  }
}

function report(changes: OperationChange[]): string[] {
  const mark = (breaking: boolean) => (breaking ? "  [breaking]" : "");
  const counts = Object.keys(SIGNS).map((kind) => `${changes.filter(({ change }) => change === kind).length} ${kind}`);
  return [
    ...changes.flatMap(({ service, operation, change, breaking, details }) => [
      `${SIGNS[change]} ${service}: ${operation}${mark(breaking)}`,
      ...details.map((each) => `    ${each.text.slice(0, 300)}${mark(each.breaking)}`),
    ]),
    `${counts.join(", ")}; ${changes.filter(({ breaking }) => breaking).length} can break an agent.`,
  ];
}

export const command = new Command("update")
  .description("download the documents again, show what changed, and pin them")
  .addOption(configOption())
  .option("--check", `pin nothing, and exit with ${CHANGED} where something changed`)
  .option("--json", "print JSON")
  .addHelpText("after", example("monban update --check", "monban update"))
  .action(async (options: { config: string; check?: boolean; json?: boolean }) => {
    const before = await pinnedServices(options.config);
    const after = await compile(options.config, { update: true, progress: console.error });
    for (const warning of after.warnings) console.error(`warning: ${warning}`);

    const changes = changesBetween(before, after.compilation.services);
    console.log(options.json ? JSON.stringify({ changes }) : report(changes).map(printable).join("\n"));
    if (options.check) process.exitCode = changes.length > 0 ? CHANGED : 0;
    else await writeOutput(after);
  });
