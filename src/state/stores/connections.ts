import type { Secrets } from "../secrets.ts";
import type { LinkKey } from "./links.ts";
import { Store } from "./store.ts";

const MIGRATIONS = [
  `CREATE TABLE connections (id TEXT PRIMARY KEY, hash TEXT, details TEXT NOT NULL, expires_at INTEGER NOT NULL,
    used_at INTEGER) WITHOUT ROWID`,
];

const USE_PRECISION_MS = 300_000;

/** One OAuth grant or one agent token. */
export interface Connection {
  id: string;
  kind: "oauth" | "token";
  /** What the client calls itself, or the token's label. */
  client: string;
  scopes: string[];
  createdAt: number;
  expiresAt: number;
  usedAt?: number;
  /** The servers that it may use; all where absent. */
  servers?: string[];
  roles?: string[];
  /** A service identity's token that had no role when it was made. Losing a role later must not widen one. */
  roleless?: boolean;
  tenant?: string;
  apiScopes?: string[];
  /** The OAuth provider's own id for the grant. */
  grantId?: string;
  /** When it was last challenged for a scope that it lacks. */
  challengedAt?: number;
  /**
   * The links that the connection may use: by credential, the `tenantId` of each. It may use every link of a credential
   * that is not listed. The field is stored under this name; other code says `allowedLinks`.
   */
  reaches?: Record<string, string[]>;
}

type Row = { id: string; hash: string | null; details: string; expires_at: number; used_at: number | null };

const fromRow = ({ id, details, expires_at, used_at }: Row): Connection => ({
  ...JSON.parse(details),
  id,
  expiresAt: expires_at,
  usedAt: used_at ?? undefined,
});

export class ConnectionStore extends Store {
  constructor(state: DurableObjectState, env: Secrets) {
    super(state, env, "connections", MIGRATIONS);
  }

  #row(id: string): Row | undefined {
    return this.sql.exec<Row>("SELECT * FROM connections WHERE id = ? AND expires_at > ?", id, Date.now()).toArray()[0];
  }

  /** `hash` is that of an agent token. */
  async add({ id, expiresAt, ...details }: Connection, hash?: string): Promise<void> {
    this.sql.exec(
      "INSERT INTO connections VALUES (?, ?, ?, ?, NULL)",
      id,
      hash ?? null,
      JSON.stringify(details),
      expiresAt,
    );
    await this.sweepBy(expiresAt);
  }

  get(id: string): Connection | undefined {
    const row = this.#row(id);
    return row && fromRow(row);
  }

  /** For a request that came with this connection's token. */
  use(id: string, hash: string | null): Connection | undefined {
    const row = this.#row(id);
    if (!row || row.hash !== hash) return undefined;
    if (Date.now() - (row.used_at ?? 0) > USE_PRECISION_MS)
      this.sql.exec("UPDATE connections SET used_at = ? WHERE id = ?", Date.now(), id);
    return fromRow(row);
  }

  list(): Connection[] {
    const rows = this.sql.exec<Row>("SELECT * FROM connections WHERE expires_at > ?", Date.now());
    return rows
      .toArray()
      .map(fromRow)
      .sort((a, b) => b.createdAt - a.createdAt);
  }

  change(id: string, changes: Partial<Connection>): void {
    const before = this.get(id);
    if (!before) return;
    const { id: _, usedAt: __, expiresAt, ...details } = { ...before, ...changes };
    this.sql.exec(
      "UPDATE connections SET details = ?, expires_at = ? WHERE id = ?",
      JSON.stringify(details),
      expiresAt,
      id,
    );
  }

  /** Lets a connection use one more link. Without `id`, every connection may. */
  allowLink({ credential, tenantId }: LinkKey, id?: string): void {
    for (const { id: each, reaches } of this.list()) {
      const before = reaches?.[credential];
      if (before && each === (id ?? each))
        this.change(each, { reaches: { ...reaches, [credential]: [...new Set([...before, tenantId])] } });
    }
  }

  remove(id: string): Connection | undefined {
    const connection = this.get(id);
    this.sql.exec("DELETE FROM connections WHERE id = ?", id);
    return connection;
  }

  removeAll(): void {
    this.sql.exec("DELETE FROM connections");
  }

  override sweep(now: number): number | undefined {
    return this.expire("connections", now);
  }
}
