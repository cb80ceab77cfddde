import type { DiscoveryIndex } from "../catalog/discovery.ts";
import type { BlobKey } from "../catalog/format.ts";
import type { SearchIndex } from "../catalog/search-index.ts";
import type { Compilation } from "./compilation.ts";
import { compileRecipes } from "./discovery/recipes.ts";
import { buildSearchIndex } from "./discovery/search-index.ts";
import { signaturesOf } from "./discovery/signatures.ts";

function compileSearch(compilation: Compilation): DiscoveryIndex["search"] {
  const search: DiscoveryIndex["search"] = {};
  const built = new Map<string, BlobKey<SearchIndex>>();
  for (const server of Object.values(compilation.servers)) {
    if (server.tools !== "generic") continue;
    const services = server.services.flatMap((name) => compilation.services[name] ?? []);
    const key = built.get(server.services.join()) ?? compilation.store(buildSearchIndex(services, compilation));
    built.set(server.services.join(), key);
    search[server.name] = key;
  }
  return search;
}

export function compileDiscovery(compilation: Compilation): DiscoveryIndex {
  const { services, store } = compilation;
  const recipes = compileRecipes(compilation);
  const signatures = Object.entries(services).map(([name, service]) => [name, store(signaturesOf(service))]);
  return { search: compileSearch(compilation), signatures: Object.fromEntries(signatures), recipes };
}
