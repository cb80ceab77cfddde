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
  /** The approval policy. Only writes have one. */
  writes?: "approve" | "allow" | "deny";
  deprecated?: true;
  /** The document's `security`: any one of these sets of OAuth scopes is enough. */
  scopes?: string[][];
  /** The name of its tool, on servers that have one tool for each operation. */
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
  /** `parameters` and `reply` are indexes into `common`, because related operations often repeat them. */
  operations: Record<string, Omit<Operation, "parameters" | "reply"> & { parameters: number[]; reply?: number }>;
  common: unknown[];
  schemas: SchemaTable;
}

export interface ServiceEntry {
  name: string;
  title: string;
  /** The base URL with `origins` applied, without a trailing slash. For an MCP server, it is the exact endpoint. */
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
  /** The services that its generic or per-operation tools can call. */
  services: string[];
  /** Keys of the manifest's narrow tools and saved scripts, by their unprefixed names on this server. */
  narrowTools: Record<string, string>;
  /** `services`, plus the services that only its narrow tools call. */
  allServices: string[];
  /** Whether it has the script tool, given the binding. */
  scripts: boolean;
}

export const routeKey = ({ method, path }: Pick<Route, "method" | "path">): string => `${method} ${path}`;

export type RuntimeConfig = Omit<
  Config,
  "extends" | "services" | "servers" | "narrowTools" | "savedScripts" | "recipes"
>;

/** The tool that runs a script. Unlike the other tools of monban, it gives way to a user's tool of the same name. */
export const SCRIPT_TOOL = "run";

/** A tool's name as a server's clients see it. Messages that point to a tool use it. */
export const toolName = ({ prefix }: ServerEntry, name: string): string => (prefix ? `${prefix}_${name}` : name);

/** An operation's own tool, on a server that has one for each. */
export const toolOf = (server: ServerEntry, { tool }: Route): string | undefined =>
  server.tools === "operations" && tool ? toolName(server, tool) : undefined;

export const routeByKey = ({ routes }: RouteTable, key: string): Route | undefined =>
  routes.find((route) => routeKey(route) === key);

/** Whether some write of the service waits for approval. */
export const hasDrafts = (service?: ServiceEntry): boolean =>
  Object.keys(service?.kinds ?? {}).some((kind) => kind.endsWith(" approve"));

/** Whether some write of the service is not denied. */
export const hasWrites = (service?: ServiceEntry): boolean =>
  Object.keys(service?.kinds ?? {}).some((kind) => kind.endsWith(" approve") || kind.endsWith(" allow"));
