import {
  type AuditFilter,
  type AuditPage,
  type AuditRecord,
  isFailedCall,
  matchesFilter,
  newestFirst,
} from "../../base/audit-record.ts";
import type { Secrets } from "../secrets.ts";
import { Store } from "./store.ts";

// A row holds a batch, oldest first, because rows written are what the platform counts. Its id is a time in
// microseconds, no earlier than any of its records.
const MIGRATIONS = ["CREATE TABLE audit (id INTEGER PRIMARY KEY, records TEXT NOT NULL)"];

const RETENTION_KEY = "audit:retention";
const MINUTE_MS = 60_000;
const DAY_MS = 86_400_000;
const MAX_SCANNED = 50_000;
// A record bears the time at which its call began, and is stored after the call ends.
const MAX_DELAY_MS = 5 * MINUTE_MS;

export interface AuditBatch {
  records: AuditRecord[];
  retentionMs: number;
  /** The tool calls among them that count against `callsPerMinute`, and the isolate that admitted them. */
  usage?: { isolate: string; calls: number };
}

/** Tool calls by the interval that they began in. With `from`, older ones were too many to count. */
export interface Tally {
  intervals: Record<number, { calls: number; errors: number; totalMs: number }>;
  from?: string;
}

export class AuditStore extends Store {
  #usage: { isolate: string; calls: number; time: number }[] = [];

  constructor(state: DurableObjectState, env: Secrets) {
    super(state, env, "audit", MIGRATIONS);
  }

  /** Stores records without waiting, so that another store can make them part of its own transaction. */
  insert(records: AuditRecord[]): void {
    const insert = "INSERT INTO audit VALUES (max(?, coalesce((SELECT max(id) + 1 FROM audit), 0)), ?)";
    const latest = Math.max(Date.now(), ...records.map(({ time }) => Date.parse(time)));
    this.sql.exec(insert, latest * 1000, JSON.stringify(records.toSorted((a, b) => newestFirst(b, a))));
  }

  /** Returns how many calls other isolates have admitted for this user in the last minute. */
  async append({ records, retentionMs, usage }: AuditBatch): Promise<number> {
    const now = Date.now();
    this.insert(records);
    const retentionChanged = this.storage.kv.get(RETENTION_KEY) !== retentionMs;
    if (retentionChanged) this.storage.kv.put(RETENTION_KEY, retentionMs);
    await this.sweepBy(retentionChanged ? (this.sweep(now) ?? now) : now + retentionMs);

    this.#usage = this.#usage.filter(({ time }) => time > now - MINUTE_MS);
    if (usage) this.#usage.push({ ...usage, time: now });
    return this.#usage.reduce((sum, { isolate, calls }) => (isolate === usage?.isolate ? sum : sum + calls), 0);
  }

  /** At least `limit` matches where there are as many, unless they lie too far apart for one request. */
  list(filter: AuditFilter, limit: number): AuditPage {
    const since = filter.since ? Date.parse(filter.since) : 0;
    const until = filter.until ? Date.parse(filter.until) : Date.now() + DAY_MS;
    const query =
      "SELECT id, records FROM audit WHERE id >= ? AND id < ? AND records ->> '$[0].time' < ? ORDER BY id DESC";
    const bounds = [since * 1000, (until + MAX_DELAY_MS) * 1000, new Date(until).toISOString()];
    const rows = this.sql.exec<{ id: number; records: string }>(query, ...bounds);
    const records: AuditRecord[] = [];
    let scanned = 0;
    for (const row of rows) {
      const afterRow = Math.floor(row.id / 1000) + 1;
      if (afterRow < until && (records.length >= limit || scanned >= MAX_SCANNED)) {
        const boundary = new Date(afterRow).toISOString();
        const settled = records.filter(({ time }) => time >= boundary);
        const enough = settled.length >= limit || scanned >= MAX_SCANNED;
        if (enough) return { records: settled.sort(newestFirst), until: boundary };
      }
      const batch = (JSON.parse(row.records) as AuditRecord[]).reverse();
      records.push(...batch.filter((record) => matchesFilter(filter, record)));
      scanned += batch.length;
    }
    return { records: records.sort(newestFirst) };
  }

  tally(filter: AuditFilter, start: number, intervalMs: number): Tally {
    const { records, until } = this.list({ ...filter, event: "tool_call" }, Number.POSITIVE_INFINITY);
    const intervals: Tally["intervals"] = {};
    for (const record of records) {
      const index = Math.floor((Date.parse(record.time) - start) / intervalMs);
      intervals[index] ??= { calls: 0, errors: 0, totalMs: 0 };
      intervals[index].calls++;
      intervals[index].errors += Number(isFailedCall(record));
      intervals[index].totalMs += record.durationMs ?? 0;
    }
    return { intervals, from: until };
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
