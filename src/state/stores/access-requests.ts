import type { Secrets } from "../secrets.ts";
import { Store } from "./store.ts";

const MIGRATIONS = [
  `CREATE TABLE access_requests (line TEXT PRIMARY KEY, name TEXT NOT NULL, note TEXT NOT NULL,
    declined INTEGER NOT NULL, expires_at INTEGER NOT NULL) WITHOUT ROWID`,
];

const LIFETIME_MS = 7 * 86_400_000;
const MAX_WAITING = 50;

export interface AccessRequest {
  /** The line that would admit this person and nobody else. */
  line: string;
  name: string;
  note: string;
  declined: boolean;
  expiresAt: number;
}

type Row = { line: string; name: string; note: string; declined: number; expires_at: number };

/** Requests to be admitted or given a role. A declined one stays until it expires, so it cannot be repeated at once. */
export class AccessRequestStore extends Store {
  constructor(state: DurableObjectState, env: Secrets) {
    super(state, env, "access_requests", MIGRATIONS);
  }

  #select(condition: string, ...values: string[]): AccessRequest[] {
    const query = `SELECT * FROM access_requests WHERE expires_at > ? AND ${condition} ORDER BY expires_at`;
    return this.sql
      .exec<Row>(query, Date.now(), ...values)
      .toArray()
      .map(({ declined, expires_at, ...rest }) => ({ ...rest, declined: declined === 1, expiresAt: expires_at }));
  }

  get(line: string): AccessRequest | undefined {
    return this.#select("line = ?", line)[0];
  }

  waiting(): AccessRequest[] {
    return this.#select("NOT declined");
  }

  async add({ line, name, note }: Pick<AccessRequest, "line" | "name" | "note">): Promise<"added" | "known" | "full"> {
    if (this.get(line)) return "known";
    if (this.waiting().length >= MAX_WAITING) return "full";
    const expiresAt = Date.now() + LIFETIME_MS;
    this.sql.exec("INSERT OR REPLACE INTO access_requests VALUES (?, ?, ?, 0, ?)", line, name, note, expiresAt);
    await this.sweepBy(expiresAt);
    return "added";
  }

  /** Returns whether such a request was waiting. */
  decline(line: string): boolean {
    const update = "UPDATE access_requests SET declined = 1, name = '', note = '' WHERE line = ? AND NOT declined";
    return this.sql.exec(update, line).rowsWritten > 0;
  }

  remove(line: string): void {
    this.sql.exec("DELETE FROM access_requests WHERE line = ?", line);
  }

  override sweep(now: number): number | undefined {
    return this.expire("access_requests", now);
  }
}
