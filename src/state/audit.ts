import { type AuditFilter, type AuditPage, type AuditRecord, matchesFilter } from "../base/audit-record.ts";
import type { Env } from "./env.ts";
import { Store } from "./store.ts";

// A row holds a batch, because rows written are what the platform counts. Its id is its time in microseconds.
const MIGRATIONS = ["CREATE TABLE audit (id INTEGER PRIMARY KEY, records TEXT NOT NULL)"];

const RETENTION_KEY = "audit:retention";
const MINUTE_MS = 60_000;
const DAY_MS = 86_400_000;
const MOST_SCANNED = 20_000;

export interface AuditBatch {
  records: AuditRecord[];
  retentionMs: number;
  /** The tool calls among them that count against `callsPerMinute`, and the isolate that admitted them. */
  usage?: { isolate: string; calls: number };
}

export class AuditStore extends Store {
  #usage: { isolate: string; calls: number; time: number }[] = [];

  constructor(state: DurableObjectState, env: Env) {
    super(state, env, "audit", MIGRATIONS);
  }

  /** Returns how many calls other isolates have admitted for this user in the last minute. */
  async append({ records, retentionMs, usage }: AuditBatch): Promise<number> {
    const now = Date.now();
    const insert = "INSERT INTO audit VALUES (max(?, coalesce((SELECT max(id) + 1 FROM audit), 0)), ?)";
    this.sql.exec(insert, now * 1000, JSON.stringify(records));
    const retentionChanged = this.storage.kv.get(RETENTION_KEY) !== retentionMs;
    if (retentionChanged) this.storage.kv.put(RETENTION_KEY, retentionMs);
    await this.sweepBy(retentionChanged ? (this.sweep(now) ?? now) : now + retentionMs);

    this.#usage = this.#usage.filter(({ time }) => time > now - MINUTE_MS);
    if (usage) this.#usage.push({ ...usage, time: now });
    return this.#usage.reduce((sum, { isolate, calls }) => (isolate === usage?.isolate ? sum : sum + calls), 0);
  }

  /** Newest first, in whole batches, so a page may pass `limit`. With `before` in the answer, more may follow. */
  list(filter: AuditFilter, limit: number, before = Number.MAX_SAFE_INTEGER): AuditPage {
    const oldest = filter.since ? Date.parse(filter.since) * 1000 : 0;
    const query = "SELECT id, records FROM audit WHERE id < ? AND id >= ? ORDER BY id DESC";
    const records: AuditRecord[] = [];
    let scanned = 0;
    for (const row of this.sql.exec<{ id: number; records: string }>(query, before, oldest)) {
      const batch = (JSON.parse(row.records) as AuditRecord[]).reverse();
      records.push(...batch.filter((record) => matchesFilter(filter, record)));
      scanned += batch.length;
      if (records.length >= limit || scanned >= MOST_SCANNED) return { records, before: row.id };
    }
    return { records };
  }

  override sweep(now: number): number | undefined {
    const retentionMs = this.storage.kv.get<number>(RETENTION_KEY);
    if (retentionMs === undefined) return undefined;
    this.sql.exec("DELETE FROM audit WHERE id < ?", (now - retentionMs) * 1000);
    const { oldest } = this.sql.exec<{ oldest: number | null }>("SELECT min(id) AS oldest FROM audit").one();
    // A busy user has a record expiring every second; a day's worth go together.
    return oldest === null ? undefined : Math.ceil(oldest / 1000) + retentionMs + Math.min(retentionMs / 10, DAY_MS);
  }
}
