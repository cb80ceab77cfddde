import { Command } from "commander";
import { UserError } from "../../base/user-error.ts";
import type { ServerEntry } from "../../catalog/format.ts";
import type { Compiled } from "../../compile/compile.ts";
import { compile } from "../../compile/compile.ts";
import { writeOutput } from "../../compile/output.ts";
import { localVariables } from "../../compile/variables.ts";
import { secretNames } from "../../config/common.ts";
import { admin, gatewayAt, type RunningGateway, type Status, withAgentToken } from "../admin.ts";
import { checkConsent, checkMetadata, checkReachable, checkRead, Untried } from "../doctor/stages.ts";
import { configOption, example, serverOption, urlOption } from "../options.ts";
import { chooseServer, withTemporaryGateway } from "../project-gateway.ts";
import { listTools } from "../request.ts";
import type { ServerOptions } from "../server-connection.ts";

class Stopped extends Error {}

function print(verdict: string, stage: string, detail: string): void {
  console.log(`${verdict.padEnd(8)}${stage}: ${detail}`);
}

/** Prints how one stage went. After a failure, the stages that need it are not tried. */
async function stage<T>(name: string, run: () => Promise<T>, detail: (result: T) => string = String): Promise<T> {
  try {
    const result = await run();
    print("ok", name, detail(result));
    return result;
  } catch (error) {
    if (!(error instanceof UserError || error instanceof Untried)) throw error;
    print(error instanceof Untried ? "skipped" : "FAILED", name, error.message);
    if (error instanceof UserError) process.exitCode = 1;
    throw new Stopped();
  }
}

function goOn(error: unknown): void {
  if (!(error instanceof Stopped)) throw error;
}

async function checkSecrets({ manifest, compilation }: Compiled, remote?: RunningGateway): Promise<string> {
  if (remote && !remote.adminKey) throw new Untried("set MONBAN_ADMIN_KEY to check them");
  const missing = remote
    ? (await admin<Status>(remote, "GET", "/status")).missingSecrets
    : secretNames(manifest.config).filter((name) => !localVariables(compilation.folder)[name]);
  if (missing.length === 0) return "all are set";
  const how = remote ? 'with "npx wrangler secret put NAME"' : "in the environment or .dev.vars";
  throw new UserError(`${missing.join(", ")} not set. Set each ${how}.`);
}

async function checkGateway(
  built: Compiled,
  server: ServerEntry,
  gateway: RunningGateway,
  remote: boolean,
): Promise<void> {
  const url = `${gateway.origin}${server.path}`;
  await stage("reachability", () => checkReachable(url));
  await stage("secrets", () => checkSecrets(built, remote ? gateway : undefined)).catch(goOn);
  await stage("OAuth metadata", () => checkMetadata(gateway.origin, server)).catch(goOn);

  const own = remote ? process.env.MONBAN_TOKEN : undefined;
  await stage("sign-in", async () => {
    await checkConsent(gateway.origin, server);
    if (!own) await admin(gateway, "GET", "/status");
    return `clients can register and reach consent${own ? "" : ", and the admin key is accepted"}`;
  });
  async function use(token: string) {
    await stage(
      "tool list",
      () => listTools({ url, token }),
      ({ length }) => `${length} tools`,
    );
    await stage("one read", () => checkRead(built, server, { url, token }));
  }
  await (own ? use(own) : withAgentToken(gateway, { user: "cli", write: false }, use));
}

async function diagnose(options: ServerOptions): Promise<void> {
  const summary = ({ services, warnings }: Compiled) =>
    [services.map(({ name, operations }) => `${name} has ${operations} operations`).join(", "), ...warnings].join(
      "\n        warning: ",
    );
  const compiled = await stage("configuration", () => compile(options.config), summary);
  const server = chooseServer(compiled.manifest, options.server);
  if (options.url) return checkGateway(compiled, server, gatewayAt(options.url), true);
  await withTemporaryGateway({ ...compiled, output: await writeOutput(compiled) }, (gateway) =>
    checkGateway(compiled, server, gateway, false),
  );
}

export const command = new Command("doctor")
  .description("check each stage from the configuration to one read, and say how to mend what fails")
  .addOption(configOption())
  .addOption(urlOption("a running gateway (default: run this project for the check)"))
  .addOption(serverOption())
  .addHelpText("after", example("monban doctor", "monban doctor --url https://monban.example.com"))
  .action((options: ServerOptions) => diagnose(options).catch(goOn));
