import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { Command } from "commander";
import { UserError } from "../../base/user-error.ts";
import { compile } from "../../compile/compile.ts";
import { isUrl, type LoadedConfig, loadConfig } from "../../compile/config/load.ts";
import { isDiscovered } from "../../compile/mcp/credentials.ts";
import { writeOutput } from "../../compile/output.ts";
import { localVariables } from "../../compile/variables.ts";
import { secretNames } from "../../config/common.ts";
import { withConfigValue } from "../edit-config.ts";
import { type Choices, serviceOptions } from "../init/choices.ts";
import { configFromSource } from "../init/from-source.ts";
import { callbackLines } from "../init/next-steps.ts";
import { withOwnerToken } from "../mcp-sign-in.ts";
import { configOption, example } from "../options.ts";
import { isInteractive } from "../terminal.ts";

type Addition = Awaited<ReturnType<typeof configFromSource>>;

function withAddition(text: string, { config, dropped }: LoadedConfig, { name, config: added }: Addition): string {
  const credential = added.credentials?.[name];
  const isTaken = (section: object) => Object.hasOwn(section, name);
  if (isTaken(config.services) || dropped.includes(name) || (credential && isTaken(config.credentials)))
    throw new UserError(`The name ${name} is taken in this project, so nothing was changed. Give another with --name.`);
  const allowHttp = [...new Set([...config.allowHttp, ...(added.allowHttp ?? [])])];
  let edited = withConfigValue(text, ["services", name], added.services[name]);
  if (credential) edited = withConfigValue(edited, ["credentials", name], credential);
  return allowHttp.length > config.allowHttp.length ? withConfigValue(edited, ["allowHttp"], allowHttp) : edited;
}

/** Builds the project, which pins the new service, and returns what to tell the user. Throws if it does not build. */
async function pin(file: string, name: string, signIn: boolean): Promise<string[]> {
  const { config, folder } = loadConfig(file);
  const service = config.services[name];
  const credential = config.credentials[service?.credential ?? ""];
  const unset = secretNames(credential).filter((variable) => !localVariables(folder)[variable]);
  const lines = unset.map(
    (variable) => `Set ${variable} in .dev.vars, and with "npx wrangler secret put ${variable}".`,
  );
  if (credential) lines.push(...callbackLines({ credentials: { [name]: credential } }, "https://YOUR-WORKER"));
  if (!Object.values(config.servers).some((server) => server.services?.includes(name) ?? !server.narrowTools))
    lines.push(`No server offers it yet. Add ${name} to the \`services\` of one under \`servers\`.`);
  if (credential?.type !== "oauth2" && !Object.values(config.roles).some((role) => role.services.includes(name)))
    lines.push(`For people other than the owner to use it, add ${name} to the \`services\` of a role.`);

  const listsWithCredential = service?.mcp && Object.keys(service.specHeaders).length === 0;
  if (listsWithCredential && isDiscovered(credential) && (!signIn || unset.length > 0))
    return [...lines, 'Run "npx --no monban update --sign-in" to list and pin its tools.'];
  if (listsWithCredential && unset.length > 0)
    return [...lines, 'Then run "npx --no monban build" to list and pin its tools.'];

  const compiled = await compile(file, { signIn: signIn ? withOwnerToken : undefined });
  for (const warning of compiled.warnings) console.error(`warning: ${warning}`);
  await writeOutput(compiled);
  const operations = compiled.compilation.services[name]?.operations ?? [];
  const writes = operations.filter(({ route }) => route.effect === "write").length;
  return [`It has ${operations.length} operations. Writes, which wait for approval: ${writes}.`, ...lines];
}

export const command = new Command("add")
  .description("add an OpenAPI document or an MCP server to this project as a service")
  .argument("<source>", "an OpenAPI document's URL or file, or an MCP server's URL")
  .addOption(configOption())
  .option("--sign-in", "sign in to an MCP server that uses its own OAuth, to list its tools; the default in a terminal")
  .addHelpText("after", example("monban add https://crm.example.com/mcp", "monban add ./billing.yaml --name billing"))
  .action(async (source: string, options: Choices & { config: string; yes?: boolean; signIn?: boolean }) => {
    const loaded = loadConfig(options.config);
    if (!isUrl(source) && !existsSync(source)) throw new UserError(`${source} is no URL or file.`, 2);
    const interactive = isInteractive() && !options.yes;
    // The project has its servers already, so there is no tool surface to ask about.
    const choices = { ...options, tools: "generic", origins: loaded.config.origins };
    const addition = await configFromSource(source, loaded.folder, choices, interactive);

    const before = readFileSync(loaded.file, "utf8");
    writeFileSync(loaded.file, withAddition(before, loaded, addition));
    const lines = await pin(loaded.file, addition.name, options.signIn ?? interactive).catch((error) => {
      writeFileSync(loaded.file, before);
      if (!(error instanceof UserError)) throw error;
      throw new UserError(
        `${error.message}\nThe project would not build with ${addition.name}, so nothing was changed.`,
      );
    });
    console.log([`Added ${addition.name} to ${options.config}.`, ...lines].join("\n"));
  });
for (const option of serviceOptions()) command.addOption(option);
