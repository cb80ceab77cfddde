import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { Command, Option } from "commander";
import { UserError } from "../../base/user-error.ts";
import type { Connection } from "../../client/connection.ts";
import { noSuchPreset, presetNames } from "../../compile/config/presets.ts";
import { localVariables } from "../../compile/variables.ts";
import { withAgentToken } from "../admin.ts";
import { buildProject } from "../build-project.ts";
import { configOption, example, parsePort, serverOption } from "../options.ts";
import { chooseServer } from "../project-gateway.ts";
import { relay } from "../relay.ts";
import { startRuntime } from "../runtime.ts";
import { secretsOf } from "../secrets.ts";
import { lockState } from "../state-lock.ts";

interface Options {
  config: string;
  preset?: string[];
  server?: string;
  port: number;
  state?: string;
  readOnly?: boolean;
}

/** Creates a project for `--preset` in the user's state folder, and returns its configuration. Later edits are kept. */
function presetProject(presets: string[]): string {
  const unknown = presets.find((name) => !presetNames().includes(name));
  if (unknown !== undefined) throw new UserError(`--preset: ${noSuchPreset(unknown)}.`, 2);
  const folder = join(
    process.env.XDG_STATE_HOME || join(homedir(), ".local", "state"),
    "monban",
    presets.toSorted().join("+"),
  );
  const file = join(folder, "monban.yaml");
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  if (!existsSync(file)) writeFileSync(file, `extends: [${presets.join(", ")}]\n`);
  return file;
}

/** Clients start a server once for each window, so each running copy takes the first folder that is free. */
function freeStateFolder(first: string): string {
  for (let copy = 1; ; copy++) {
    const folder = copy === 1 ? first : `${first}-${copy}`;
    if (lockState(folder)) return folder;
  }
}

async function relayLines(connection: Connection): Promise<void> {
  const calls = new Set<Promise<void>>();
  async function answer(line: string) {
    for await (const reply of relay(connection, line)) process.stdout.write(`${reply}\n`);
  }
  for await (const line of createInterface({ input: process.stdin })) {
    if (line.trim() === "") continue;
    const call: Promise<void> = answer(line).finally(() => calls.delete(call));
    // When input ends, the command waits for every open call but a subscription, which would never end.
    if (!line.includes('"subscriptions/listen"')) calls.add(call);
  }
  await Promise.all(calls);
}

export const command = new Command("stdio")
  .description("serve the gateway to a local client over standard input and output")
  .addOption(configOption())
  .addOption(
    new Option("--preset <names>", "serve these presets, with no project")
      .argParser((text) => text.split(","))
      .conflicts("config"),
  )
  .addOption(serverOption())
  .option("--read-only", "refuse every write")
  .option("-p, --port <number>", "the port of the pages; fix it where an OAuth callback names it", parsePort, 0)
  .option("--state <folder>", "where links, drafts and records are kept (default: .monban/stdio)")
  .addHelpText("after", example("monban stdio --config ~/gateway/monban.yaml"))
  .action(async (options: Options) => {
    const built = await buildProject(options.preset ? presetProject(options.preset) : options.config);
    const { folder } = built.compilation;
    const server = chooseServer(built.manifest, options.server);
    const missing = secretsOf(built.manifest, server.allServices).filter((name) => !localVariables(folder)[name]);
    if (missing.length > 0) {
      throw new UserError(
        `Not set: ${missing.join(", ")}. Set each in the client's "env", or in ${join(folder, ".dev.vars")}.`,
      );
    }
    const stateFolder = freeStateFolder(resolve(options.state ?? join(folder, ".monban", "stdio")));
    const { origin, stop } = await startRuntime(built, {
      port: options.port,
      stateFolder,
      publicUrl: false,
      log: console.error,
    });
    console.error(
      `Pages are at ${origin}. To approve a write, sign in there with MONBAN_ADMIN_KEY (see ${join(folder, ".dev.vars")}).`,
    );
    const gateway = { origin, adminKey: localVariables(folder).MONBAN_ADMIN_KEY };
    const grant = { user: "stdio", write: !options.readOnly, expires: "365d" };
    await withAgentToken(gateway, grant, (token) => relayLines({ url: `${origin}${server.path}`, token })).finally(
      stop,
    );
  });
