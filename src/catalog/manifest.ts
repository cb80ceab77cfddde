import type { DiscoveryIndex } from "./discovery.ts";
import type { BlobKey, RouteTable, RuntimeConfig, ServerEntry, ServiceEntry } from "./format.ts";
import type { NarrowTool } from "./narrow-tool.ts";
import type { OperationTool } from "./operation-tool.ts";
import type { SavedScript } from "./saved-script.ts";

/** The root of a catalog, compiled into the Worker. Large parts are separate files that it names by hash. */
export interface Manifest {
  config: RuntimeConfig;
  services: Record<string, ServiceEntry>;
  servers: Record<string, ServerEntry>;
  narrowTools: Record<string, NarrowTool>;
  savedScripts: Record<string, SavedScript>;
  /** By service, in the order of its route table. Only a tool list loads them. */
  operationTools: Record<string, BlobKey<OperationTool[]>>;
  discovery: DiscoveryIndex;
  /** The route tables that the Worker prepares while it starts, by key. Any other is loaded when a call needs it. */
  routeTables: Record<string, RouteTable>;
}
