import { UserError } from "../../base/user-error.ts";
import type { ServerEntry } from "../../catalog/format.ts";
import type { Compiled } from "../../compile/compile.ts";
import { localVariables } from "../../compile/variables.ts";
import { secretNames } from "../../config/common.ts";
import { admin, type RunningGateway, type Status, withAgentToken } from "../admin.ts";
import { listTools } from "../request.ts";
import { checkRead } from "./read.ts";
import { checkConsent, checkMetadata, checkReachable, StageSkipped } from "./stages.ts";

export type StageResult = "ok" | "skipped" | "FAILED";

/** Runs one stage and prints its line. `check` returns the line's text, or throws `UserError` or `StageSkipped`. */
export async function runStage(name: string, check: () => Promise<string>): Promise<StageResult> {
  const [result, detail] = await check().then(
    (text): [StageResult, string] => ["ok", text],
    (error): [StageResult, string] => {
      if (error instanceof StageSkipped) return ["skipped", error.message];
      if (error instanceof UserError) return ["FAILED", error.message];
      throw error;
    },
  );
  console.log(`${result.padEnd(8)}${name}: ${detail}`);
  return result;
}

async function checkSecrets({ manifest, compilation }: Compiled, remote?: RunningGateway): Promise<string> {
  if (remote && !remote.adminKey) throw new StageSkipped("set MONBAN_ADMIN_KEY to check them");
  const missing = remote
    ? (await admin<Status>(remote, "GET", "/status")).missingSecrets
    : secretNames(manifest.config).filter((name) => !localVariables(compilation.folder)[name]);
  if (missing.length === 0) return "all are set";
  const how = remote ? 'with "npx wrangler secret put NAME"' : "in the environment or .dev.vars";
  throw new UserError(`${missing.join(", ")} not set. Set each ${how}.`);
}

/** Prints a line for each stage, leaving out those that need one that failed. Returns false if any failed. */
export async function checkGateway(
  compiled: Compiled,
  server: ServerEntry,
  gateway: RunningGateway,
  { remote }: { remote: boolean },
): Promise<boolean> {
  const url = `${gateway.origin}${server.path}`;
  const givenToken = remote ? process.env.MONBAN_TOKEN : undefined;
  const results: StageResult[] = [];
  async function passes(name: string, check: () => Promise<string>): Promise<boolean> {
    results.push(await runStage(name, check));
    return results.at(-1) === "ok";
  }
  async function checkSignIn(): Promise<string> {
    await checkConsent(gateway.origin, server);
    const registers = "clients can register and reach consent";
    if (givenToken) return registers;
    if (!gateway.adminKey)
      throw new StageSkipped(`${registers}; set MONBAN_ADMIN_KEY or MONBAN_TOKEN to check the rest`);
    await admin(gateway, "GET", "/status");
    return `${registers}, and the admin key is accepted`;
  }
  async function checkTools(token: string): Promise<void> {
    if (await passes("tool list", async () => `${(await listTools({ url, token })).length} tools`))
      await passes("one read", () => checkRead(compiled, server, { url, token }));
  }

  if (!(await passes("reachability", () => checkReachable(url)))) return false;
  await passes("secrets", () => checkSecrets(compiled, remote ? gateway : undefined));
  await passes("OAuth metadata", () => checkMetadata(gateway.origin, server));
  if (await passes("sign-in", checkSignIn))
    await (givenToken ? checkTools(givenToken) : withAgentToken(gateway, { user: "cli", write: false }, checkTools));
  return !results.includes("FAILED");
}
