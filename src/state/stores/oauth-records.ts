import type { Secrets } from "../secrets.ts";
import { Store } from "./store.ts";

const MIGRATIONS = [
  "CREATE TABLE oauth_records (key TEXT PRIMARY KEY, value TEXT, expires_at INTEGER NOT NULL) WITHOUT ROWID",
];

// Expired records are never returned, so sweeping them once a day is enough.
const SWEEP_DELAY_MS = 86_400_000;

/** The OAuth library's clients, grants and hashed tokens, under the keys that the library gives them. */
export class OAuthRecordStore extends Store {
  constructor(state: DurableObjectState, env: Secrets) {
    super(state, env, "oauthRecords", MIGRATIONS);
  }

  /** Null for a record that was deleted, and undefined for one that is not here. */
  get(key: string): string | null | undefined {
    const query = "SELECT value FROM oauth_records WHERE key = ? AND expires_at > ?";
    return this.sql.exec<{ value: string | null }>(query, key, Date.now()).toArray()[0]?.value;
  }

  /** A null value marks the record as deleted. */
  async put(key: string, value: string | null, expiresAt: number): Promise<void> {
    this.sql.exec("INSERT OR REPLACE INTO oauth_records VALUES (?, ?, ?)", key, value, expiresAt);
    await this.sweepBy(expiresAt + SWEEP_DELAY_MS);
  }

  keys(prefix: string): string[] {
    const query = "SELECT key FROM oauth_records WHERE instr(key, ?) = 1 AND value IS NOT NULL AND expires_at > ?";
    return this.sql
      .exec<{ key: string }>(query, prefix, Date.now())
      .toArray()
      .map(({ key }) => key);
  }

  override sweep(now: number): number | undefined {
    const next = this.expire("oauth_records", now);
    return next && next + SWEEP_DELAY_MS;
  }
}
