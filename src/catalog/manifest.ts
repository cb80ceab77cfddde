import type { DiscoveryIndex } from "./discovery.ts";
import type { RuntimeConfig, ServerEntry, ServiceEntry } from "./format.ts";
import type { NarrowTool } from "./narrow-tool.ts";
import type { OperationToolIndex } from "./operation-tool.ts";

/** The root of a catalog. It is compiled into the Worker; everything large hangs off it by hash. */
export interface Manifest {
  config: RuntimeConfig;
  services: Record<string, ServiceEntry>;
  servers: Record<string, ServerEntry>;
  narrowTools: Record<string, NarrowTool>;
  operationTools: OperationToolIndex;
  discovery: DiscoveryIndex;
}
