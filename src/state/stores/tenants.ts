import type { Secrets } from "../secrets.ts";
import { Store } from "./store.ts";

const MIGRATIONS = [
  `CREATE TABLE tenants (connection TEXT NOT NULL, tenancy TEXT NOT NULL, current TEXT, members TEXT,
    expires_at INTEGER NOT NULL, PRIMARY KEY (connection, tenancy)) WITHOUT ROWID`,
];

const UNUSED_MS = 400 * 86_400_000;

export interface Tenant {
  id: string | number;
  label?: string;
}

/** `links` tells which upstream links the list was read with. */
export interface Members {
  tenants: Tenant[];
  checkedAt: number;
  links: string;
}

export class TenantStore extends Store {
  constructor(state: DurableObjectState, env: Secrets) {
    super(state, env, "tenants", MIGRATIONS);
  }

  get(connection: string, tenancy: string): { current?: string; members?: Members } {
    const query = "SELECT current, members FROM tenants WHERE connection = ? AND tenancy = ?";
    const [row] = this.sql.exec<{ current: string | null; members: string | null }>(query, connection, tenancy);
    return { current: row?.current ?? undefined, members: row?.members ? JSON.parse(row.members) : undefined };
  }

  set(connection: string, tenancy: string, { current, members }: { current?: string; members?: Members }): void {
    const upsert = `INSERT INTO tenants VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET expires_at = excluded.expires_at,
      current = coalesce(excluded.current, current), members = coalesce(excluded.members, members)`;
    this.sql.exec(
      upsert,
      connection,
      tenancy,
      current ?? null,
      members ? JSON.stringify(members) : null,
      Date.now() + UNUSED_MS,
    );
  }

  /** The name of every tenant in a stored list, by id. */
  names(): Map<string, string> {
    const rows = this.sql.exec<{ members: string }>("SELECT members FROM tenants WHERE members IS NOT NULL");
    const tenants = rows.toArray().flatMap(({ members }) => (JSON.parse(members) as Members).tenants);
    return new Map(tenants.flatMap(({ id, label }) => (label ? [[String(id), label]] : [])));
  }

  forget(connection: string): void {
    this.sql.exec("DELETE FROM tenants WHERE connection = ?", connection);
  }

  override sweep(now: number): number | undefined {
    return this.expire("tenants", now);
  }
}
