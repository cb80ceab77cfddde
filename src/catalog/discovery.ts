import type { BlobKey } from "./format.ts";
import type { SearchIndex } from "./search/index-format.ts";

export interface Recipe {
  name: string;
  title: string;
  /** The services that configuration says it is about. */
  services: string[];
  /** For each operation that it names, every service's operation of that method and path, by `routeKey`. */
  mentions: { service: string; route: string }[][];
  /** The search terms of its name and title, and of its text, each between spaces. */
  titleTerms: string;
  textTerms: string;
}

export interface ServiceDiscovery {
  search: BlobKey<SearchIndex>;
  /** For each route, the arguments that it takes in one line, so that a skill is written without the shards. */
  signatures: BlobKey<string[]>;
}

export interface DiscoveryIndex {
  services: Record<string, ServiceDiscovery>;
  recipes?: { list: BlobKey<Recipe[]>; texts: BlobKey<Record<string, string>> };
}
