export type Scope = "mcp:read" | "mcp:write";

/** A person or a service identity, with the roles that today's configuration gives them. */
export interface Person {
  /** Opaque; names their Durable Object. */
  userId: string;
  /** For people to read. Never used to decide anything. */
  name: string;
  provider: string;
  subject: string;
  /** Only a verified address. */
  email?: string;
  groups: string[];
  claims: Record<string, unknown>;
  owner: boolean;
  roles: string[];
  /** Set on a service identity: the person who answers for it and approves its drafts. */
  sponsorId?: string;
}

/** A person as they come through one connection: an OAuth grant or an agent token. */
export interface Caller extends Person {
  connectionId: string;
  /** What the client calls itself, or the agent token's label. */
  client: string;
  scopes: Scope[];
  /** The owner, and a service identity's token that names no role. */
  everyService: boolean;
  /** An agent token's `--tenant`. */
  tenant?: string;
  /** The upstream's OAuth scopes that an agent token is limited to. */
  apiScopes?: string[];
  /** By credential, the scopes that the upstream granted to this person's link, where it said. */
  grantedScopes: Record<string, string[]>;
}
