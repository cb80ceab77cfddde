import { randomBytes } from "node:crypto";
import { KV_NAMESPACES } from "../platform.ts";
import { createNamespace, type DeployTarget } from "./wrangler.ts";
import { isEditable, type WranglerConfig, writeNamespaceId } from "./wrangler-config.ts";

/**
 * Creates the KV namespaces of a new Worker, and records their ids before it is uploaded. wrangler can create them
 * too, but outside a terminal it forgets them when the upload fails, and every retry then finds their titles taken.
 */
export async function createNamespaces(target: DeployTarget, config: WranglerConfig): Promise<void> {
  if (!isEditable(config)) return;
  for (const binding of KV_NAMESPACES) {
    if (config.bindings.kv_namespaces?.find((each) => each.binding === binding)?.id) continue;
    // The title is new every time. A namespace left by a deleted gateway is never reused: it holds that one's sign-ins.
    const title = `${config.workerName}-${binding.toLowerCase().replace("_", "-")}-${randomBytes(3).toString("hex")}`;
    await writeNamespaceId(config, binding, await createNamespace(target, title));
    console.log(`Created the KV namespace ${title}, and wrote its id into ${config.file}.`);
  }
}
