import type { DiscoveryIndex } from "../catalog/discovery.ts";
import type { Compilation } from "./compilation.ts";

export function compileDiscovery(_compilation: Compilation): DiscoveryIndex {
  return { services: {} };
}
