import { seal, unseal } from "../sealing.ts";
import type { Secrets } from "../secrets.ts";
import { Store } from "./store.ts";

const MIGRATIONS = [
  `CREATE TABLE script_outcomes (id TEXT PRIMARY KEY, sealed TEXT NOT NULL, expires_at INTEGER NOT NULL)`,
  "ALTER TABLE script_outcomes ADD COLUMN reader TEXT",
];

const KEPT_MS = 15 * 60_000;

const purposeOf = (id: string, reader: string) => `script ${id} ${reader}`;

/** The outcomes of scripts that outlasted their first call, encrypted, until `next` can have fetched them. */
export class ScriptOutcomeStore extends Store {
  constructor(state: DurableObjectState, env: Secrets) {
    super(state, env, "scriptOutcomes", MIGRATIONS);
  }

  /** The outcome opens only for the same `reader`. */
  async save(id: string, reader: string, outcomeJson: string): Promise<void> {
    const sealed = await seal(this.env, purposeOf(id, reader), outcomeJson);
    const expiresAt = Date.now() + KEPT_MS;
    this.sql.exec("INSERT OR REPLACE INTO script_outcomes VALUES (?, ?, ?, ?)", id, sealed, expiresAt, reader);
    await this.sweepBy(expiresAt);
  }

  async load(id: string, reader: string): Promise<string | undefined> {
    const query = "SELECT sealed FROM script_outcomes WHERE id = ? AND expires_at > ?";
    const [row] = this.sql.exec<{ sealed: string }>(query, id, Date.now());
    return row && unseal(this.env, purposeOf(id, reader), row.sealed);
  }

  /** Seals every outcome again under the present secret, and returns how many it could open. */
  async reseal(): Promise<number> {
    const query = "SELECT id, reader FROM script_outcomes WHERE reader IS NOT NULL";
    let resealed = 0;
    for (const { id, reader } of this.sql.exec<{ id: string; reader: string }>(query).toArray()) {
      const outcomeJson = await this.load(id, reader);
      if (outcomeJson === undefined) continue;
      const sealed = await seal(this.env, purposeOf(id, reader), outcomeJson);
      this.sql.exec("UPDATE script_outcomes SET sealed = ? WHERE id = ?", sealed, id);
      resealed++;
    }
    return resealed;
  }

  clear(): void {
    this.sql.exec("DELETE FROM script_outcomes");
  }

  override sweep(now: number): number | undefined {
    return this.expire("script_outcomes", now);
  }
}
