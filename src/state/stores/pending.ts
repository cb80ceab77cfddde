import type { Secrets } from "../secrets.ts";
import { Store } from "./store.ts";

const MIGRATIONS = [
  `CREATE TABLE pending (id TEXT PRIMARY KEY, author TEXT NOT NULL, sponsor TEXT, role TEXT,
    expires_at INTEGER NOT NULL) WITHOUT ROWID`,
];

/**
 * An index of the drafts that someone other than their author may approve. It only tells whose objects to look in: a
 * draft's state is in its author's object.
 */
export class PendingStore extends Store {
  constructor(state: DurableObjectState, env: Secrets) {
    super(state, env, "pending", MIGRATIONS);
  }

  async add(draft: { id: string; author: string; sponsor?: string; role?: string; expiresAt: number }): Promise<void> {
    const { id, author, sponsor = null, role = null, expiresAt } = draft;
    this.sql.exec("INSERT OR IGNORE INTO pending VALUES (?, ?, ?, ?, ?)", id, author, sponsor, role, expiresAt);
    await this.sweepBy(expiresAt);
  }

  /** The authors whose drafts this person may decide. Those whose drafts expire last come first. */
  authorsFor(userId: string, roles: string[]): string[] {
    const query = `SELECT author FROM pending WHERE expires_at > ? AND (sponsor = ? OR role IN (SELECT value FROM json_each(?)))
      GROUP BY author ORDER BY max(expires_at) DESC`;
    return this.sql
      .exec<{ author: string }>(query, Date.now(), userId, JSON.stringify(roles))
      .toArray()
      .map(({ author }) => author);
  }

  override sweep(now: number): number | undefined {
    return this.expire("pending", now);
  }
}
