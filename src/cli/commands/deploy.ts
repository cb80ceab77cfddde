import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Command } from "commander";
import { secretNames } from "../../config/common.ts";
import { buildForCloudflare } from "../build-project.ts";
import { rememberOrigin } from "../deployed-url.ts";
import { callbackLines } from "../init/next-steps.ts";
import { configOption, example } from "../options.ts";
import { newSecret, OWN_SECRETS } from "../secrets.ts";
import { deploy, deployedSecrets, type Wrangler } from "../wrangler.ts";

async function deployWith(wrangler: Wrangler, secrets: Record<string, string>): Promise<string[]> {
  const scratch = mkdtempSync(join(tmpdir(), "monban-"));
  const file = Object.keys(secrets).length > 0 ? join(scratch, "secrets.json") : undefined;
  // Ctrl-C reaches wrangler too; outliving it lets us delete the file and show the key.
  const ignore = () => {};
  process.on("SIGINT", ignore);
  try {
    if (file) writeFileSync(file, JSON.stringify(secrets), { mode: 0o600 });
    return await deploy(wrangler, scratch, file);
  } finally {
    process.off("SIGINT", ignore);
    rmSync(scratch, { recursive: true, force: true });
    // A deploy can fail after its secrets were stored, and Cloudflare never shows them again.
    const lines = Object.entries(secrets).map(([name, value]) => `  ${name}=${value}`);
    if (file) console.log(`\nKeep these in a password manager now; they are shown only once:\n${lines.join("\n")}`);
  }
}

export const command = new Command("deploy")
  .description("deploy with wrangler, creating the gateway's two secrets the first time")
  .addOption(configOption())
  .option("-e, --env <name>", "a wrangler environment")
  .addHelpText("after", example("monban deploy"))
  .action(async (options: { config: string; env?: string }) => {
    const { manifest, compilation } = await buildForCloudflare(options.config);
    const wrangler = { folder: compilation.folder, target: options.env ? ["--env", options.env] : [] };
    const present = await deployedSecrets(wrangler);
    const absent = (name: string) => !present.includes(name);
    const [origin] = await deployWith(
      wrangler,
      Object.fromEntries(OWN_SECRETS.filter(absent).map((name) => [name, newSecret()])),
    );

    const missing = secretNames(manifest.config).filter(absent);
    const commands = missing.map((name) => `  ${["npx wrangler secret put", name, ...wrangler.target].join(" ")}`);
    if (missing.length > 0)
      console.log(`\nCalls that need these secrets fail until you set them:\n${commands.join("\n")}`);
    if (!origin)
      return console.log("\nThe Worker has no address. Give it a route, or set workers_dev = true in wrangler.toml.");
    rememberOrigin(compilation.folder, origin);
    for (const line of callbackLines(manifest.config, origin)) console.log(line);
    const urls = Object.values(manifest.servers).map(({ path }) => `  ${origin}${path}`);
    console.log(`\nConnector URLs:\n${urls.join("\n")}\n\n"monban connect CLIENT" prints what to paste into a client.`);
  });
