import type { Server } from "../config/access.ts";
import type { Config } from "../config/schema.ts";
import type { Settings } from "../config/settings.ts";
import type { Operation, SchemaTable } from "./operation.ts";

/** The content hash of one file of the catalog, whose JSON is a `T`. */
export type BlobKey<T> = string & { readonly holds?: T };

export type Method = "GET" | "HEAD" | "POST" | "PUT" | "PATCH" | "DELETE";
export type Effect = "read" | "write";

/** What matching, permissions and listings need of an operation, without loading its shard. */
export interface Route {
  method: Method;
  /** As in the document, relative to the base URL. */
  path: string;
  id?: string;
  summary: string;
  tags: string[];
  effect: Effect;
  /** On writes only. */
  writes?: "approve" | "allow" | "deny";
  deprecated?: true;
  /** The document's `security`: any one of these sets of OAuth scopes is enough. */
  scopes?: string[][];
  /** Its own tool, where a server offers one for each operation. */
  tool?: string;
  /** An index into `RouteTable.shards`. */
  shard: number;
}

export interface RouteTable {
  routes: Route[];
  /** The document's operations that are excluded or skipped. */
  closed?: { method: string; path: string }[];
  shards: BlobKey<Shard>[];
  tags: Record<string, string>;
}

/** Some operations, by `routeKey`, with every schema that they refer to. */
export interface Shard {
  /** Neighbours repeat their parameters and replies, so these are indexes into `common`. */
  operations: Record<string, Omit<Operation, "parameters" | "reply"> & { parameters: number[]; reply?: number }>;
  common: unknown[];
  schemas: SchemaTable;
}

export interface ServiceEntry {
  name: string;
  title: string;
  /** After `origins`, without a trailing slash. */
  baseUrl: string;
  credential?: string;
  tenancy?: string;
  settings: Settings;
  table: BlobKey<RouteTable>;
  /** How many operations there are of each kind, keyed like `POST write approve` or `GET read`. */
  kinds: Record<string, number>;
  /** Some operation takes a file. */
  uploads?: true;
  /** Some operation's replies are cached. */
  caches?: true;
  /** Some write has no argument of its own to name its tenant. */
  takesTenant?: true;
}

export interface ServerEntry extends Omit<Server, "narrowTools"> {
  name: string;
  /** `/mcp` or `/mcp/<name>`. */
  path: string;
  /** Those that generic or per-operation tools reach. */
  services: string[];
  /** Keys of the manifest's narrow tools, by their unprefixed names on this server. */
  narrowTools: Record<string, string>;
  /** Every service that any of its tools reaches. */
  reach: string[];
}

export const routeKey = ({ method, path }: Pick<Route, "method" | "path">): string => `${method} ${path}`;

export type RuntimeConfig = Omit<Config, "extends" | "services" | "servers" | "narrowTools" | "recipes">;

/** A tool's name as a server's clients see it. Messages that point to a tool use it. */
export const toolName = ({ prefix }: ServerEntry, name: string): string => (prefix ? `${prefix}_${name}` : name);

/** An operation's own tool, on a server that has one for each. */
export const toolOf = (server: ServerEntry, { tool }: Route): string | undefined =>
  server.tools === "operations" && tool ? toolName(server, tool) : undefined;

export const routeByKey = ({ routes }: RouteTable, key: string): Route | undefined =>
  routes.find((route) => routeKey(route) === key);
