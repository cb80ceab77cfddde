import type { Target } from "../catalog/catalog.ts";
import type { Tenant } from "../state/stores/tenants.ts";

/** What a tool surface asks of the pipeline. Plain data, so a draft can store it. Nothing in it is trusted. */
export interface CallRequest {
  service?: string;
  method: string;
  /** Relative to the base URL, with its values filled in and percent-encoded. */
  path: string;
  /** Set by a surface that knows its operation: a value that makes `path` match another one is then refused. */
  template?: string;
  query?: unknown;
  /** Declared header and cookie parameters by name, and `Accept`. */
  headers?: unknown;
  body?: unknown;
  select?: string;
  pages?: number;
  cursor?: string;
  /** Cookie parameters, from a surface that tells them apart from headers. */
  cookies?: Record<string, unknown>;
  /** For a write that has no other place to name its tenant. */
  tenant?: unknown;
  /** The narrow tool that made this request, by its key in the manifest, and the arguments that it was given. */
  narrow?: { key: string; arguments: Record<string, unknown> };
}

/** A call's values by their declared names. Path values are decoded. */
export interface Input {
  path: Record<string, unknown>;
  query: Record<string, unknown>;
  headers: Record<string, unknown>;
  cookies: Record<string, unknown>;
  body?: unknown;
}

export type { Tenant };

/** A request matched to its operation. Each step returns a new one and changes none. */
export interface Call extends Target {
  request: CallRequest;
  input: Input;
  /** The path as it goes on the wire. */
  path: string;
  tenant?: Tenant;
  /** What the steps so far must tell the agent, such as a clamped value. */
  warnings: string[];
}

/** How the tool that was called spells "go on from here". */
export type Continuation =
  /** It can say any request: `spell` gives the arguments for the one that comes next. */
  | { spell(request: CallRequest): Record<string, unknown> }
  /** It can only repeat its arguments, so `cursor` must carry the whole position, the upstream's page included. */
  | { repeat: Record<string, unknown> };
