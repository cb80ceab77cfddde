import type { Secrets } from "../secrets.ts";
import { Store } from "./store.ts";

const MIGRATIONS = [
  "CREATE TABLE attempts (key TEXT PRIMARY KEY, count INTEGER NOT NULL, expires_at INTEGER NOT NULL) WITHOUT ROWID",
];

export class ThrottleStore extends Store {
  constructor(state: DurableObjectState, env: Secrets) {
    super(state, env, "throttle", MIGRATIONS);
  }

  /** The seconds to wait where `key` has used up its window. Otherwise the attempt is counted, if it `counts`. */
  async attempt(key: string, limit: number, windowMs: number, counts: boolean): Promise<number | undefined> {
    const now = Date.now();
    const query = "SELECT count, expires_at FROM attempts WHERE key = ? AND expires_at > ?";
    const [{ count, expires_at } = { count: 0, expires_at: now + windowMs }] = this.sql.exec<{
      count: number;
      expires_at: number;
    }>(query, key, now);
    if (count >= limit) return Math.ceil((expires_at - now) / 1000);
    if (!counts) return undefined;
    this.sql.exec("INSERT OR REPLACE INTO attempts VALUES (?, ?, ?)", key, count + 1, expires_at);
    await this.sweepBy(expires_at + windowMs);
    return undefined;
  }

  override sweep(now: number): number | undefined {
    return this.expire("attempts", now);
  }
}
