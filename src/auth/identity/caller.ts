import type { Profile } from "../../state/stores/account.ts";
import type { Link } from "../../state/stores/links.ts";

export const SCOPES = ["mcp:read", "mcp:write"] as const;
export type Scope = (typeof SCOPES)[number];

/** A person or a service identity, with the roles that they hold now. */
export interface Person extends Profile {
  /** Opaque; names their Durable Object. */
  userId: string;
  owner: boolean;
  roles: string[];
  links: Link[];
  /** They must sign in again before they do anything. `loadPerson` and `loadCaller` never return such a person. */
  signInEnded?: boolean;
}

/** The person who owns a link or a connection, with the fields that an audit record needs. */
export type Holder = Pick<Person, "userId" | "name">;

/** A person as they come through one connection: an OAuth grant or an agent token. `links` are those it may use. */
export interface Caller extends Person {
  connectionId: string;
  /** What the client calls itself, or the agent token's label. */
  client: string;
  /** Those of `roles` that the agent token itself names. */
  tokenRoles?: string[];
  scopes: string[];
  servers?: string[];
  expiresAt: number;
  /**
   * True for callers who may use every service without a role: the owner, and a service identity's token that names no
   * role.
   */
  everyService: boolean;
  /** An agent token's `--tenant`. */
  tenant?: string;
  /** The upstream's OAuth scopes that an agent token is limited to. */
  apiScopes?: string[];
  /** A key that the person has just entered, to be tried before it is stored. */
  trialKey?: string;
}
