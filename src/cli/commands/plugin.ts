import { resolve } from "node:path";
import { Command, InvalidArgumentError } from "commander";
import { endpointOf } from "../../catalog/connecting.ts";
import { skillFiles } from "../../compile/discovery/skill.ts";
import { buildProject } from "../build-project.ts";
import { deployedOrigin } from "../deployed-url.ts";
import { writeGenerated } from "../generated-folder.ts";
import { configOption, example, serverOption, urlOption } from "../options.ts";
import { pluginFiles } from "../plugin-files.ts";
import { chooseServer } from "../project-gateway.ts";
import { shellWord } from "../terminal.ts";

interface Options {
  config: string;
  url?: string;
  server?: string;
  out: string;
  name?: string;
  pluginVersion: string;
  owner?: string;
}

const parserFor = (pattern: RegExp, hint: string) => (text: string) => {
  if (!pattern.test(text)) throw new InvalidArgumentError(hint);
  return text;
};

export const command = new Command("plugin")
  .description("package a server's URL and skill for Claude Code, Codex and Microsoft APM")
  .addOption(configOption())
  .addOption(urlOption("the gateway's address (default: the last deploy's)"))
  .addOption(serverOption())
  .option("-o, --out <folder>", "the folder to write the plugin in", "plugin")
  .option(
    "--name <name>",
    "the plugin's name (default: the skill's)",
    parserFor(/^[a-z\d]+(-[a-z\d]+)*$/, "Use lower-case letters, digits and hyphens."),
  )
  .option(
    "--plugin-version <version>",
    "the plugin's version; raise it to make clients update",
    parserFor(/^\d+\.\d+\.\d+$/, "Give one such as 1.0.0."),
    "1.0.0",
  )
  .option("--owner <name>", "who publishes it (default: the gateway's host)")
  .addHelpText("after", example("monban plugin --url https://monban.example.com --out plugin"))
  .action(async (options: Options) => {
    const built = await buildProject(options.config);
    const origin = deployedOrigin(built.compilation.folder, options.url);
    const server = chooseServer(built.manifest, options.server);
    const skill = await skillFiles(built, server.name);
    const { name = skill.name, pluginVersion: version, owner = new URL(origin).hostname, out } = options;

    writeGenerated(out, pluginFiles({ name, version, owner, endpoint: endpointOf(origin, server), skill }));
    console.log(out);
    console.error(
      `Publish it as a git repository, or try it with "claude plugin marketplace add ${shellWord(resolve(out))}".`,
    );
  });
