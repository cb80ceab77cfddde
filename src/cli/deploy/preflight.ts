import { confirm } from "@clack/prompts";
import { UserError } from "../../base/user-error.ts";
import { wasDeployedFrom } from "../deployed-url.ts";
import { DURABLE_OBJECTS, KV_NAMESPACES, PROJECT_ID, SHIPPED_CATALOG } from "../platform.ts";
import { OWN_SECRETS } from "../secrets.ts";
import { isInteractive, requireAnswer } from "../terminal.ts";
import { type DeployTarget, deployedBindings } from "./wrangler.ts";
import type { Bindings, WranglerConfig } from "./wrangler-config.ts";

/** The gateway cannot answer without these. Any other Durable Object is needed only if the project declares it. */
const REQUIRED_OBJECTS = ["USERS", "DIRECTORY", "UPSTREAMS"];

const objectNames = ({ durable_objects }: Bindings) => durable_objects?.bindings?.map(({ name }) => name) ?? [];

/** A wrangler environment inherits neither KV namespaces nor Durable Objects, and wrangler only warns of that. */
export function checkStores({ file, workerName, env, bindings, topLevel }: WranglerConfig): void {
  const namespaces = KV_NAMESPACES.filter((name) => !bindings.kv_namespaces?.some(({ binding }) => binding === name));
  const needed = [...REQUIRED_OBJECTS, ...objectNames(topLevel)];
  const objects = Object.entries(DURABLE_OBJECTS).filter(
    ([name]) => needed.includes(name) && !objectNames(bindings).includes(name),
  );
  if (namespaces.length + objects.length === 0) return;

  const prefix = env ? `env.${env}.` : "";
  const tables = [
    ...namespaces.map((name) => `[[${prefix}kv_namespaces]]\nbinding = "${name}"`),
    ...objects.map(([name, type]) => `[[${prefix}durable_objects.bindings]]\nname = "${name}"\nclass_name = "${type}"`),
  ];
  const reason = env ? " An environment does not inherit them." : "";
  throw new UserError(
    `${workerName} would lack some of its stores, so nothing was deployed.${reason} Add these to ${file}:\n\n${tables.join("\n\n")}`,
  );
}

/** Refuses to replace a deployed Worker, which has these `secrets`, unless it is this project's gateway. */
export async function checkOwnership(target: DeployTarget, config: WranglerConfig, secrets: string[]): Promise<void> {
  const name = config.workerName;
  const hasSecrets = OWN_SECRETS.some((secret) => secrets.includes(secret));
  if (hasSecrets && wasDeployedFrom(target.folder)) return;
  const deployed = await deployedBindings(target);
  const advice = 'Change "name" in wrangler.toml, or add --overwrite to replace that Worker.';
  // A gateway that was deployed with wrangler alone has no secrets yet, so its bindings identify it.
  if (!hasSecrets && !deployed?.some((binding) => binding.name === SHIPPED_CATALOG))
    throw new UserError(
      `This account already has a Worker named ${name}, and nothing shows that it is a monban gateway. Nothing was deployed. ${advice}`,
    );

  // Two people who run `monban init` with the same preset get the same name, but not the same id.
  const ownId = config.bindings.vars?.[PROJECT_ID];
  const deployedId = deployed?.find((binding) => binding.name === PROJECT_ID)?.text;
  if (deployed && deployedId !== ownId)
    throw new UserError(
      `The gateway named ${name} belongs to another project: its ${PROJECT_ID} differs from that in wrangler.toml. Nothing was deployed. ${advice}`,
    );

  // Older projects have no id, so only a person can tell whose gateway this is.
  if (deployedId !== undefined || !isInteractive() || wasDeployedFrom(target.folder)) return;
  const message = `A gateway named ${name} exists, and was not deployed from this folder. Replace it?`;
  if (!(await requireAnswer(confirm({ message, initialValue: false }))))
    throw new UserError(`Nothing was deployed. ${advice}`);
}
