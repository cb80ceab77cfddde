import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { stripVTControlCharacters } from "node:util";
import { UserError } from "../base/user-error.ts";

export interface Wrangler {
  /** The project's folder. */
  folder: string;
  /** Arguments that choose the Worker, such as `--env`. */
  target: string[];
}

function script(): string {
  const installed = () =>
    join(dirname(createRequire(import.meta.url).resolve("wrangler/package.json")), "bin", "wrangler.js");
  return process.env.MONBAN_WRANGLER || installed();
}

/** The names of the deployed Worker's secrets; none where it does not exist yet. */
export async function deployedSecrets({ folder, target }: Wrangler): Promise<string[]> {
  const child = spawn(process.execPath, [script(), "secret", "list", "--format", "json", ...target], {
    cwd: folder,
    stdio: ["ignore", "pipe", "pipe"],
  });
  const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);
  const list = /^\[\]$|^\[$[\s\S]*^\]$/m.exec(stdout)?.[0];
  if (code === 0 && list) return (JSON.parse(list) as { name: string }[]).map(({ name }) => name);
  const said = stripVTControlCharacters(stderr || stdout).trim();
  // Any other failure might hide secrets that exist, and a new MONBAN_SECRET would lock every link.
  if (/Worker "[^"]+"( \(env: [^)]+\))? not found\./.test(said)) return [];
  throw new UserError(
    `${said}\n\nThe Worker's secrets could not be listed, so nothing was deployed. If you are not signed in, run "npx wrangler login".`,
  );
}

/** Runs `wrangler deploy` in this terminal, and returns the origins that it went to. */
export async function deploy(
  { folder, target }: Wrangler,
  scratch: string,
  secretsFile: string | undefined,
): Promise<string[]> {
  const report = join(scratch, "report.ndjson");
  const args = [script(), "deploy", ...target, ...(secretsFile ? ["--secrets-file", secretsFile] : [])];
  const child = spawn(process.execPath, args, {
    cwd: folder,
    env: { ...process.env, WRANGLER_OUTPUT_FILE_PATH: report },
    stdio: "inherit",
  });
  const [code] = await once(child, "close");
  if (code !== 0) throw new UserError('wrangler deploy failed. Mend the error above and run "monban deploy" again.');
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
