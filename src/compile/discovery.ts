import { mapValues } from "../base/json.ts";
import type { DiscoveryIndex } from "../catalog/discovery.ts";
import type { BlobKey } from "../catalog/format.ts";
import type { SearchIndex } from "../catalog/search-index.ts";
import type { Compilation, CompiledService } from "./compilation.ts";
import { compileRecipes } from "./discovery/recipes.ts";
import { compileReplyOutlines } from "./discovery/reply-outlines.ts";
import { buildSearchIndex } from "./discovery/search-index.ts";
import { signaturesOf } from "./discovery/signatures.ts";
import type { Bundle } from "./document/references.ts";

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

export function compileDiscovery(compilation: Compilation, bundles: Record<string, Bundle>): DiscoveryIndex {
  const { services, store } = compilation;
  const recipes = compileRecipes(compilation);
  const signatures = Object.entries(services).map(([name, service]) => [name, store(signaturesOf(service))]);
  const replies = mapValues(bundles, (bundle, name) =>
    compileReplyOutlines(services[name] as CompiledService, bundle, store),
  );
  return { search: compileSearch(compilation), signatures: Object.fromEntries(signatures), replies, recipes };
}
