import type { Route, ServerEntry, ServiceEntry } from "../../catalog/format.ts";

export interface OfferedOperation {
  route: Route;
  /** The names of its arguments, on one line. */
  signature: string;
  /** The name of its tool, on a server that has one for each operation. */
  tool?: string;
}

export interface OfferedService {
  entry: ServiceEntry;
  /** Each tag's description, by its name. */
  tags: Record<string, string>;
  operations: OfferedOperation[];
}

/** What a skill is generated from: all of a server's operations and recipes, or those that one caller may use. */
export interface Offer {
  server: ServerEntry;
  services: OfferedService[];
  recipes: { name: string; title: string; text: string }[];
}

export interface Skill {
  name: string;
  description: string;
  /** By path inside the skill's folder. */
  files: Record<string, string>;
}

/** Lower-case letters and digits joined by single hyphens: a valid skill name, and a safe file name. */
export function slug(text: string, length: number): string {
  const words = text.toLowerCase().match(/[a-z\d]+/g) ?? [];
  return words.join("-").slice(0, length).replace(/-$/, "");
}
