import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type DeployTarget, deployedSecrets, runWranglerDeploy } from "./wrangler.ts";

type Secrets = Record<string, string>;

const asLines = (secrets: Secrets) => Object.entries(secrets).map(([name, value]) => `${name}=${value}`);

/**
 * A deploy can fail after Cloudflare has stored the secrets, which it never shows again. They go to a private file
 * and not to the output, because the log of a failed deploy is what people share.
 */
async function saveSecretsIfDeployed(target: DeployTarget, secrets: Secrets): Promise<void> {
  const names = Object.keys(secrets);
  const stored = await deployedSecrets(target).catch(() => names);
  if (!names.some((name) => stored?.includes(name))) return;
  const file = join(target.folder, ".monban", `deployed-secrets-${Date.now()}.txt`);
  writeFileSync(file, `${asLines(secrets).join("\n")}\n`, { mode: 0o600 });
  console.error(`The Worker may already hold its new secrets. Move them from ${file} to a password manager.`);
}

/** Deploys the Worker together with its new secrets, shows those once, and returns the Worker's origins. */
export async function upload(target: DeployTarget, configFile: string, secrets: Secrets): Promise<string[]> {
  const scratch = mkdtempSync(join(tmpdir(), "monban-"));
  const secretsFile = Object.keys(secrets).length > 0 ? join(scratch, "secrets.json") : undefined;
  // Ctrl-C also reaches wrangler. This process outlives it, to delete the temporary file and save the secrets.
  const ignore = () => {};
  process.on("SIGINT", ignore);
  try {
    if (secretsFile) writeFileSync(secretsFile, JSON.stringify(secrets), { mode: 0o600 });
    const report = join(scratch, "report.ndjson");
    const origins = await runWranglerDeploy(target, { config: configFile, report, secrets: secretsFile });
    const lines = asLines(secrets).join("\n  ");
    if (secretsFile) console.log(`\nKeep these in a password manager now; they are shown only once:\n  ${lines}`);
    return origins;
  } catch (error) {
    if (secretsFile) await saveSecretsIfDeployed(target, secrets);
    throw error;
  } finally {
    process.off("SIGINT", ignore);
    rmSync(scratch, { recursive: true, force: true });
  }
}
