import { readFileSync } from "node:fs";
import { join } from "node:path";
import { UserError } from "../../base/user-error.ts";
import type { DeployTarget } from "./wrangler.ts";

export interface Bindings {
  vars?: Record<string, unknown>;
  kv_namespaces?: { binding: string; id?: string }[];
  durable_objects?: { bindings?: { name: string }[] };
}

export interface WranglerConfig {
  file: string;
  workerName: string;
  /** The `[env.NAME]` table that applies, if any. */
  env?: string;
  /** What the Worker will be deployed with. */
  bindings: Bindings;
  topLevel: Bindings;
}

// Importing wrangler takes a second, which `monban --help` should not pay.
const importWrangler = () => import("wrangler");

/** Reads the project's wrangler.toml or wrangler.json as `wrangler deploy` will. */
export async function readWranglerConfig({ folder, env }: DeployTarget): Promise<WranglerConfig> {
  const { unstable_readConfig, experimental_readRawConfig } = await importWrangler();
  // wrangler looks for its configuration from the script's folder upwards.
  const script = join(folder, "worker.js");
  try {
    const resolved = unstable_readConfig({ script, env }, { hideWarnings: true });
    const { configPath: file, name: workerName, targetEnvironment } = resolved;
    if (!file || !workerName) throw new Error(`${folder} has no wrangler.toml that names a Worker.`);
    const { rawConfig } = experimental_readRawConfig({ script });
    const hasTable = targetEnvironment && rawConfig.env?.[targetEnvironment];
    return { file, workerName, env: hasTable ? targetEnvironment : undefined, bindings: resolved, topLevel: rawConfig };
  } catch (error) {
    throw new UserError(`wrangler cannot use its configuration, so nothing was deployed.\n${(error as Error).message}`);
  }
}

/** wrangler refuses to edit a TOML file that has comments, because it would lose them. */
export const isEditable = ({ file }: WranglerConfig): boolean =>
  !(file.endsWith(".toml") && readFileSync(file, "utf8").includes("#"));

export async function writeNamespaceId({ file, env, bindings }: WranglerConfig, binding: string, id: string) {
  // wrangler merges the patch by position, so it lists every namespace.
  const namespaces = bindings.kv_namespaces?.map((each) => ({
    binding: each.binding,
    ...(each.binding === binding && { id }),
  }));
  const patch = { kv_namespaces: namespaces };
  (await importWrangler()).experimental_patchConfig(file, env ? { env: { [env]: patch } } : patch, false);
}
