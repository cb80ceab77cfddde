import { join } from "node:path";
import { confirm } from "@clack/prompts";
import { UserError } from "../../base/user-error.ts";
import { wasDeployedFrom } from "../deployed-url.ts";
import { DURABLE_OBJECTS, KV_NAMESPACES, SHIPPED_CATALOG } from "../platform.ts";
import { OWN_SECRETS } from "../secrets.ts";
import { isInteractive, requireAnswer } from "../terminal.ts";
import { deployedBindings, type Target } from "./wrangler.ts";

/** The gateway cannot answer without these. Any other Durable Object is needed only if the project declares it. */
const REQUIRED_OBJECTS = ["USERS", "DIRECTORY", "UPSTREAMS"];

interface WranglerConfig {
  name?: string;
  configPath?: string;
  targetEnvironment?: string;
  kv_namespaces?: { binding: string }[];
  durable_objects?: { bindings?: { name: string }[] };
}

const objectsOf = (config: WranglerConfig) => config.durable_objects?.bindings?.map(({ name }) => name) ?? [];

/** Reads the file as wrangler will, for the chosen environment and for the top level. */
async function readWranglerConfig({ folder, env }: Target): Promise<Record<"chosen" | "topLevel", WranglerConfig>> {
  // Importing wrangler takes a second, which `monban --help` should not pay.
  const { unstable_readConfig, experimental_readRawConfig } = await import("wrangler");
  // wrangler looks for its configuration from the script's folder upwards.
  const script = join(folder, "worker.js");
  try {
    return {
      chosen: unstable_readConfig({ script, env }, { hideWarnings: true }),
      topLevel: experimental_readRawConfig({ script }).rawConfig,
    };
  } catch (error) {
    throw new UserError(`wrangler cannot use its configuration, so nothing was deployed.\n${(error as Error).message}`);
  }
}

/**
 * Returns the Worker's name, or refuses a Worker that would lack its stores. A wrangler environment inherits neither
 * KV namespaces nor Durable Objects, and wrangler only warns of that.
 */
export async function checkStores(target: Target): Promise<string> {
  const { chosen, topLevel } = await readWranglerConfig(target);
  if (!chosen.configPath || !chosen.name)
    throw new UserError(`${target.folder} has no wrangler.toml that names a Worker. "monban init" writes one.`);

  const namespaces = KV_NAMESPACES.filter((name) => !chosen.kv_namespaces?.some(({ binding }) => binding === name));
  const needed = [...REQUIRED_OBJECTS, ...objectsOf(topLevel)];
  const objects = Object.entries(DURABLE_OBJECTS).filter(
    ([name]) => needed.includes(name) && !objectsOf(chosen).includes(name),
  );
  if (namespaces.length + objects.length === 0) return chosen.name;

  const env = target.env ?? chosen.targetEnvironment;
  const prefix = env ? `env.${env}.` : "";
  const tables = [
    ...namespaces.map((name) => `[[${prefix}kv_namespaces]]\nbinding = "${name}"`),
    ...objects.map(([name, type]) => `[[${prefix}durable_objects.bindings]]\nname = "${name}"\nclass_name = "${type}"`),
  ];
  const reason = env ? " An environment does not inherit them." : "";
  throw new UserError(
    `${chosen.name} would lack some of its stores, so nothing was deployed.${reason} Add these to ${chosen.configPath}:\n\n${tables.join("\n\n")}`,
  );
}

/** Refuses to replace a deployed Worker, which has these `secrets`, unless it is a monban gateway. */
export async function checkOwnership(target: Target, name: string, secrets: string[]): Promise<void> {
  // A gateway that was deployed with wrangler alone has no secrets yet, so its bindings identify it.
  const isGateway =
    OWN_SECRETS.some((secret) => secrets.includes(secret)) ||
    (await deployedBindings(target)).includes(SHIPPED_CATALOG);
  const advice = 'Change "name" in wrangler.toml, or add --overwrite to replace that Worker.';
  if (!isGateway)
    throw new UserError(
      `This account already has a Worker named ${name}, and nothing shows that it is a monban gateway. Nothing was deployed. ${advice}`,
    );

  // Two people who run `monban init` with the same preset get the same name. Only they can tell whose this one is.
  if (!isInteractive() || wasDeployedFrom(target.folder)) return;
  const message = `A gateway named ${name} exists, and was not deployed from this folder. Replace it?`;
  if (!(await requireAnswer(confirm({ message, initialValue: false }))))
    throw new UserError(`Nothing was deployed. ${advice}`);
}
