import type { BlobKey } from "./format.ts";
import type { Shape } from "./operation.ts";
import type { SearchIndex } from "./search-index.ts";

/** An operation by its service and its index in that service's route table. */
export type OperationRef = [service: string, routeIndex: number];

export interface Recipe {
  name: string;
  title: string;
  /** The services that configuration says it is about. */
  services: string[];
  /** For each method and path in its text, the matching operations (one for each service that has it). */
  mentions: OperationRef[][];
  /** The search terms of its name and title, and of its text. */
  titleTerms: string[];
  textTerms: string[];
}

export const REPLIES_PER_FILE = 24;

export interface DiscoveryIndex {
  /** By server. One index spans a server's services, so a search costs the same however many there are. */
  search: Record<string, BlobKey<SearchIndex>>;
  /** By service: one line of arguments for each route, so that generating a skill loads no shards. */
  signatures: Record<string, BlobKey<string[]>>;
  /**
   * By service: the outline of each route's reply, `REPLIES_PER_FILE` to a file. A key ends in `?` where the field may
   * be absent, and a value without fields is its type, then ` // ` and its description.
   */
  replies: Record<string, BlobKey<(Shape | null)[]>[]>;
  recipes?: { list: BlobKey<Recipe[]>; texts: BlobKey<Record<string, string>> };
}

/** A recipe reveals the operations that it mentions, so it is offered only to a caller who may use them all. */
export function isOffered(recipe: Recipe, services: string[], allows: (operation: OperationRef) => boolean): boolean {
  return (
    services.length > 0 &&
    recipe.services.every((service) => services.includes(service)) &&
    recipe.mentions.every((candidates) => candidates.some(allows))
  );
}

/** Whether a recipe concerns any of these services. One that names no service or operation concerns them all. */
export function isAbout(services: string[], recipe: Recipe): boolean {
  const subjects = [...recipe.services, ...recipe.mentions.flat().map(([service]) => service)];
  return subjects.length === 0 || subjects.some((service) => services.includes(service));
}
