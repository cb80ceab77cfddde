import { confirm } from "@clack/prompts";
import { UserError } from "../../base/user-error.ts";
import { wasDeployedFrom } from "../deployed-url.ts";
import { DURABLE_OBJECTS, KV_NAMESPACES, SHIPPED_CATALOG } from "../platform.ts";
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

/** Refuses to replace a deployed Worker, which has these `secrets`, unless it is a monban gateway. */
export async function checkOwnership(target: DeployTarget, name: string, secrets: string[]): Promise<void> {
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
