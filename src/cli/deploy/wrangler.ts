import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { stripVTControlCharacters } from "node:util";
import { UserError } from "../../base/user-error.ts";

/** The Worker that wrangler's commands act on. */
export interface DeployTarget {
  /** The project's folder. */
  folder: string;
  /** A wrangler environment. */
  env?: string;
}

export const targetArguments = ({ env }: DeployTarget): string[] => (env ? ["--env", env] : []);

function wranglerScript(): string {
  const installed = () =>
    join(dirname(createRequire(import.meta.url).resolve("wrangler/package.json")), "bin", "wrangler.js");
  return process.env.MONBAN_WRANGLER || installed();
}

async function run(
  target: DeployTarget,
  args: string[],
): Promise<{ succeeded: boolean; stdout: string; output: string }> {
  const child = spawn(process.execPath, [wranglerScript(), ...args, ...targetArguments(target)], {
    cwd: target.folder,
    stdio: ["ignore", "pipe", "pipe"],
  });
  const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);
  return { succeeded: code === 0, stdout, output: stripVTControlCharacters(stderr || stdout).trim() };
}

/** Runs a wrangler command that prints JSON. `json` is undefined if it failed. */
async function query<Json>(target: DeployTarget, ...args: string[]): Promise<{ json?: Json; output: string }> {
  const { succeeded, stdout, output } = await run(target, args);
  // wrangler may print notices around the JSON, which is indented, so its brackets stand alone on their lines.
  const json = /^\[\]$|^[[{]$[\s\S]*^[\]}]$/m.exec(stdout)?.[0];
  return { json: succeeded && json ? JSON.parse(json) : undefined, output };
}

/** Returns the new KV namespace's id. */
export async function createNamespace(target: DeployTarget, title: string): Promise<string> {
  const { succeeded, stdout, output } = await run(target, [
    "kv",
    "namespace",
    "create",
    title,
    "--update-config=false",
  ]);
  // wrangler prints the id only inside a snippet of TOML or JSON.
  const id = /\bid"?\s*[=:]\s*"([\da-f]{32})"/.exec(stripVTControlCharacters(stdout))?.[1];
  if (succeeded && id) return id;
  throw new UserError(`${output}\n\nThe KV namespace ${title} could not be created, so nothing was deployed.`);
}

/** The names of the deployed Worker's secrets, or undefined if there is no such Worker. */
export async function deployedSecrets(target: DeployTarget): Promise<string[] | undefined> {
  const { json, output } = await query<{ name: string }[]>(target, "secret", "list", "--format", "json");
  if (json) return json.map(({ name }) => name);
  if (/Worker "[^"]+"( \(env: [^)]+\))? not found\./.test(output)) return undefined;
  // Any other failure might hide secrets that exist, and a new MONBAN_SECRET could not read the stored links.
  throw new UserError(
    `${output}\n\nThe Worker's secrets could not be listed, so nothing was deployed. If you are not signed in, run "npx wrangler login".`,
  );
}

interface DeployedBinding {
  name: string;
  /** The value of a variable that is no secret. */
  text?: string;
}

/** The deployed Worker's bindings, or undefined if they cannot be read. */
export async function deployedBindings(target: DeployTarget): Promise<DeployedBinding[] | undefined> {
  const deployment = await query<{ versions: { version_id: string }[] }>(target, "deployments", "status", "--json");
  const id = deployment.json?.versions[0]?.version_id;
  if (!id) return undefined;
  type Version = { resources: { bindings?: DeployedBinding[] } };
  const version = await query<Version>(target, "versions", "view", id, "--json");
  return version.json?.resources.bindings;
}

export interface DeployFiles {
  /** The monban configuration, for the build that wrangler starts. */
  config: string;
  /** Where wrangler writes what it did. */
  report: string;
  /** Secrets to store with the Worker, as JSON. */
  secrets?: string;
}

/** Runs `wrangler deploy` in this terminal, and returns the Worker's origins with its custom domains first. */
export async function runWranglerDeploy(
  target: DeployTarget,
  { config, report, secrets }: DeployFiles,
): Promise<string[]> {
  const args = ["deploy", ...targetArguments(target), ...(secrets ? ["--secrets-file", secrets] : [])];
  const child = spawn(process.execPath, [wranglerScript(), ...args], {
    cwd: target.folder,
    env: { ...process.env, WRANGLER_OUTPUT_FILE_PATH: report, MONBAN_CONFIG: config },
    stdio: "inherit",
  });
  const [code] = await once(child, "close");
  if (code !== 0)
    throw new UserError('wrangler deploy failed. Fix the error above and run "npx --no monban deploy" again.');
  const entries = readFileSync(report, "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line) as { type: string; targets?: string[] });
  const targets = entries.findLast(({ type }) => type === "deploy")?.targets;
  if (!targets) throw new UserError("wrangler ended without deploying.");
  // A target is a workers.dev URL, "example.com (custom domain)", a route, or a trigger that is no address.
  const hosts = targets.flatMap((entry) => /^(?:https:\/\/)?([\w-]+(?:\.[\w-]+)+)(?:$|\/| \()/.exec(entry)?.[1] ?? []);
  return hosts
    .toSorted((a, b) => Number(a.endsWith(".workers.dev")) - Number(b.endsWith(".workers.dev")))
    .map((host) => `https://${host}`);
}
