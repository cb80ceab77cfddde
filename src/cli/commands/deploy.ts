import { Command } from "commander";
import type { Manifest } from "../../catalog/manifest.ts";
import { secretNames } from "../../config/common.ts";
import { buildForCloudflare } from "../build-project.ts";
import { createNamespaces } from "../deploy/namespaces.ts";
import { checkOwnership, checkStores } from "../deploy/preflight.ts";
import { upload } from "../deploy/upload.ts";
import { isEmulatedCloudflare, verifyDeploy } from "../deploy/verify.ts";
import { type DeployTarget, deployedSecrets, targetArguments } from "../deploy/wrangler.ts";
import { readWranglerConfig } from "../deploy/wrangler-config.ts";
import { rememberOrigin } from "../deployed-url.ts";
import { callbackLines } from "../init/next-steps.ts";
import { configOption, example, urlOption } from "../options.ts";
import { newSecret, OWN_SECRETS } from "../secrets.ts";

interface Options {
  config: string;
  env?: string;
  url?: string;
  overwrite?: boolean;
  doctor: boolean;
}

function printMissingSecrets(names: string[], target: DeployTarget): void {
  const commands = names.map((name) => `  ${["npx wrangler secret put", name, ...targetArguments(target)].join(" ")}`);
  if (names.length > 0) console.log(`\nCalls that need these secrets fail until you set them:\n${commands.join("\n")}`);
}

function printAddresses({ config, servers }: Manifest, origin: string): void {
  for (const line of callbackLines(config, origin)) console.log(line);
  const urls = Object.values(servers).map(({ path }) => `  ${origin}${path}`);
  console.log(
    `\nConnector URLs:\n${urls.join("\n")}\n\n"npx --no monban connect CLIENT" prints what to paste into a client.`,
  );
}

export const command = new Command("deploy")
  .description("deploy with wrangler, creating the gateway's two secrets the first time, and check the result")
  .addOption(configOption())
  .option("-e, --env <name>", "the wrangler environment to deploy (default: the top level of wrangler.toml)")
  .addOption(urlOption("the address that clients will use (default: the one that wrangler reports)"))
  .option(
    "--overwrite",
    "replace a Worker of the same name even if it is not this gateway, which is refused by default",
  )
  .option("--no-doctor", "do not check the deployed gateway, which it does by default")
  .addHelpText("after", example("monban deploy"))
  .action(async (options: Options) => {
    const built = await buildForCloudflare(options.config);
    const { manifest, compilation } = built;
    const target = { folder: compilation.folder, env: options.env };
    const wranglerConfig = await readWranglerConfig(target);
    checkStores(wranglerConfig);
    const existingSecrets = await deployedSecrets(target);
    if (!existingSecrets) await createNamespaces(target, wranglerConfig);
    else if (!options.overwrite) await checkOwnership(target, wranglerConfig, existingSecrets);

    const isMissing = (name: string) => !existingSecrets?.includes(name);
    const newSecrets = Object.fromEntries(OWN_SECRETS.filter(isMissing).map((name) => [name, newSecret()]));
    const [reportedOrigin] = await upload(target, compilation.file, newSecrets);
    printMissingSecrets(secretNames(manifest.config).filter(isMissing), target);

    const origin = options.url ?? reportedOrigin;
    if (!origin)
      return console.log("\nThe Worker has no address. Give it a route, or set workers_dev = true in wrangler.toml.");
    rememberOrigin(compilation.folder, origin);
    printAddresses(manifest, origin);

    if (!options.doctor) return;
    if (!options.url && isEmulatedCloudflare())
      return console.log(`\n${origin} was not checked, because wrangler deployed to an API on this machine.`);
    await verifyDeploy(built, { origin, adminKey: newSecrets.MONBAN_ADMIN_KEY ?? process.env.MONBAN_ADMIN_KEY });
  });
