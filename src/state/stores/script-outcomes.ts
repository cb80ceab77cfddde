import { seal, unseal } from "../sealing.ts";
import type { Secrets } from "../secrets.ts";
import { Store } from "./store.ts";

const MIGRATIONS = [
  `CREATE TABLE script_outcomes (id TEXT PRIMARY KEY, sealed TEXT NOT NULL, expires_at INTEGER NOT NULL)`,
];

const KEPT_MS = 15 * 60_000;

/** The outcomes of scripts that outlasted their first call, encrypted, until `next` can have fetched them. */
export class ScriptOutcomeStore extends Store {
  constructor(state: DurableObjectState, env: Secrets) {
    super(state, env, "scriptOutcomes", MIGRATIONS);
  }

  /** The outcome opens only for the same `reader`. */
  async save(id: string, reader: string, outcomeJson: string): Promise<void> {
    const sealed = await seal(this.env, `script ${id} ${reader}`, outcomeJson);
    const expiresAt = Date.now() + KEPT_MS;
    this.sql.exec("INSERT OR REPLACE INTO script_outcomes VALUES (?, ?, ?)", id, sealed, expiresAt);
    await this.sweepBy(expiresAt);
  }

  async load(id: string, reader: string): Promise<string | undefined> {
    const query = "SELECT sealed FROM script_outcomes WHERE id = ? AND expires_at > ?";
    const [row] = this.sql.exec<{ sealed: string }>(query, id, Date.now());
    return row && unseal(this.env, `script ${id} ${reader}`, row.sealed);
  }

  override sweep(now: number): number | undefined {
    return this.expire("script_outcomes", now);
  }
}
