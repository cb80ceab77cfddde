import { Command } from "commander";
import { type Compiled, compile } from "../../compile/compile.ts";
import { gatewayAt } from "../admin.ts";
import { writeProject } from "../build-project.ts";
import { checkPinnedTools } from "../doctor/mcp-tools.ts";
import { checkGateway, runStage } from "../doctor/report.ts";
import { configOption, example, serverOption, urlOption } from "../options.ts";
import { chooseServer, withTemporaryGateway } from "../project-gateway.ts";
import { scriptBindingWarnings } from "../script-binding.ts";
import type { ServerOptions } from "../server-connection.ts";

function summarize(compiled: Compiled): string {
  const { services, warnings } = compiled;
  const counts = services.map(({ name, operations }) => `${name} has ${operations} operations`).join(", ");
  return [counts, ...warnings, ...scriptBindingWarnings(compiled)].join("\n        warning: ");
}

/** Returns false if a stage failed. */
async function diagnose(options: ServerOptions): Promise<boolean> {
  const compiling = compile(options.config);
  if ((await runStage("configuration", () => compiling.then(summarize))) !== "ok") return false;
  const compiled = await compiling;
  const server = chooseServer(compiled.manifest, options.server);
  let toolsArePinned = true;
  for (const [name, service] of Object.entries(compiled.compilation.config.services)) {
    if (!service.mcp || !server.allServices.includes(name)) continue;
    const result = await runStage(`tools of ${name}`, () => checkPinnedTools(compiled, name, service));
    toolsArePinned &&= result !== "FAILED";
  }
  const gatewayWorks = options.url
    ? await checkGateway(compiled, server, gatewayAt(options.url), { remote: true })
    : await withTemporaryGateway(await writeProject(compiled), (gateway) =>
        checkGateway(compiled, server, gateway, { remote: false }),
      );
  return toolsArePinned && gatewayWorks;
}

export const command = new Command("doctor")
  .description("check each stage from the configuration to one read, and say how to fix what fails")
  .addOption(configOption())
  .addOption(urlOption("a running gateway (default: run this project for the check)"))
  .addOption(serverOption())
  .addHelpText("after", example("monban doctor", "monban doctor --url https://monban.example.com"))
  .action(async (options: ServerOptions) => {
    if (!(await diagnose(options))) process.exitCode = 1;
  });
