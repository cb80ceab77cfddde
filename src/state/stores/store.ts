import { RpcTarget } from "cloudflare:workers";
import type { Secrets } from "../secrets.ts";

/**
 * One concern's tables inside a Durable Object. `migrations[n]` takes them from format n to n + 1: a released
 * entry is never edited, only followed by another. Its public methods are called over RPC.
 */
export abstract class Store extends RpcTarget {
  protected readonly storage: DurableObjectStorage;
  protected readonly sql: SqlStorage;
  protected readonly env: Secrets;

  constructor(state: DurableObjectState, env: Secrets, name: string, migrations: readonly string[]) {
    super();
    this.storage = state.storage;
    this.sql = state.storage.sql;
    this.env = env;
    this.#migrate(name, migrations);
  }

  #migrate(name: string, migrations: readonly string[]): void {
    this.sql.exec(
      "CREATE TABLE IF NOT EXISTS formats (store TEXT PRIMARY KEY, version INTEGER NOT NULL) WITHOUT ROWID",
    );
    const [row] = this.sql.exec<{ version: number }>("SELECT version FROM formats WHERE store = ?", name);
    const version = row?.version ?? 0;
    if (version > migrations.length) throw new Error(`The ${name} store was written by a newer monban: upgrade again.`);
    if (version === migrations.length) return;
    this.storage.transactionSync(() => {
      for (const migration of migrations.slice(version)) this.sql.exec(migration);
      this.sql.exec("INSERT OR REPLACE INTO formats VALUES (?, ?)", name, migrations.length);
    });
  }

  /** Asks for a `sweep` no later than `time`. */
  protected async sweepBy(time: number): Promise<void> {
    const planned = await this.storage.getAlarm();
    if (planned === null || time < planned) await this.storage.setAlarm(time);
  }

  /** Deletes a table's expired rows, and returns when its next one expires. */
  protected expire(table: string, now: number): number | undefined {
    this.sql.exec(`DELETE FROM ${table} WHERE expires_at <= ?`, now);
    return (
      this.sql.exec<{ next: number | null }>(`SELECT min(expires_at) AS next FROM ${table}`).one().next ?? undefined
    );
  }

  /** Removes what has expired, and returns when the next thing will. */
  sweep(_now: number): number | undefined {
    return undefined;
  }

  /** When this store next has work that cannot wait for a sweep, such as a message to post. */
  nextTaskAt(): number | undefined {
    return undefined;
  }
}

export async function sweepAll(storage: DurableObjectStorage, stores: Store[]): Promise<void> {
  const now = Date.now();
  const sweeps = stores.map((store) => store.sweep(now)).filter((time) => time !== undefined);
  const tasks = stores.map((store) => store.nextTaskAt()).filter((time) => time !== undefined);
  // Each alarm is billed, so sweeps are at least a minute apart.
  const next = Math.min(...sweeps.map((time) => Math.max(time, now + 60_000)), ...tasks);
  if (Number.isFinite(next)) await storage.setAlarm(Math.max(next, now));
}
