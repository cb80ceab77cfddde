import {
  type AuditFilter,
  type AuditPage,
  type AuditRecord,
  matchesFilter,
  newestFirst,
  unidentifiedWriteTest,
} from "../../base/audit-record.ts";
import type { Secrets } from "../secrets.ts";
import { Store } from "./store.ts";
import type { TenantStore } from "./tenants.ts";

// A row holds a batch, oldest first, because rows written are what the platform counts. Its id is a time in
// microseconds, no earlier than any of its records.
const MIGRATIONS = [
  "CREATE TABLE audit (id INTEGER PRIMARY KEY, records TEXT NOT NULL)",
  "ALTER TABLE audit ADD COLUMN usage TEXT",
];

const RETENTION_KEY = "audit:retention";
const REVIEWED_PREFIX = "audit:reviewed:";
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

/** A row that holds a record about a write contains one of these. The last two find the calls of format 1. */
export const WRITE_MARKS = ['"approvalId"', '"write', '"draft_committed"', '"operation":"P', '"operation":"DELETE'];

type Usage = { isolate: string; calls: number; time: number };

export class AuditStore extends Store {
  /** The last minute's `usage` column. It is read again after an idle object has lost its memory. */
  #usage: Usage[] | undefined;
  readonly #tenants: TenantStore;

  constructor(state: DurableObjectState, env: Secrets, tenants: TenantStore) {
    super(state, env, "audit", MIGRATIONS);
    this.#tenants = tenants;
  }

  /** The names of this user's tenants by id, for the records that were stored without one. */
  tenantNames(): Map<string, string> {
    return this.#tenants.names();
  }

  /** Notes that this user decides on a draft of `authorId`, whose trail will hold the record of that verdict. */
  noteReviewed(authorId: string): void {
    if (!this.storage.kv.get(REVIEWED_PREFIX + authorId)) this.storage.kv.put(REVIEWED_PREFIX + authorId, true);
  }

  reviewedAuthors(): string[] {
    return Array.from(this.storage.kv.list({ prefix: REVIEWED_PREFIX }), ([key]) => key.slice(REVIEWED_PREFIX.length));
  }

  /** Stores records without waiting, so that another store can make them part of its own transaction. */
  insert(records: AuditRecord[], usage?: Usage): void {
    const insert = "INSERT INTO audit VALUES (max(?, coalesce((SELECT max(id) + 1 FROM audit), 0)), ?, ?)";
    const latest = Math.max(Date.now(), ...records.map(({ time }) => Date.parse(time)));
    const oldestFirst = JSON.stringify(records.toSorted((a, b) => newestFirst(b, a)));
    this.sql.exec(insert, latest * 1000, oldestFirst, usage ? JSON.stringify(usage) : null);
  }

  /** Returns how many calls other isolates have admitted for this user in the last minute. */
  async append({ records, retentionMs, usage }: AuditBatch): Promise<number> {
    const now = Date.now();
    this.#usage = (this.#usage ?? this.#loadUsage(now)).filter(({ time }) => time > now - MINUTE_MS);
    const entry = usage && { ...usage, time: now };
    this.insert(records, entry);
    if (entry) this.#usage.push(entry);
    const retentionChanged = this.storage.kv.get(RETENTION_KEY) !== retentionMs;
    if (retentionChanged) this.storage.kv.put(RETENTION_KEY, retentionMs);
    await this.sweepBy(retentionChanged ? (this.sweep(now) ?? now) : now + retentionMs);
    return this.#usage.reduce((sum, { isolate, calls }) => (isolate === usage?.isolate ? sum : sum + calls), 0);
  }

  #loadUsage(now: number): Usage[] {
    const query = "SELECT usage FROM audit WHERE id > ? AND usage IS NOT NULL";
    const rows = this.sql.exec<{ usage: string }>(query, (now - MINUTE_MS) * 1000).toArray();
    return rows.map(({ usage }) => JSON.parse(usage));
  }

  /**
   * At least `limit` matches where there are as many, unless they lie too far apart for one request. With `marks`,
   * only the rows that contain one of those texts are parsed, so that a search for writes passes quickly over reads.
   */
  list(filter: AuditFilter, limit: number, marks = filter.writes ? WRITE_MARKS : []): AuditPage {
    const since = filter.since ? Date.parse(filter.since) : 0;
    const until = filter.until ? Date.parse(filter.until) : Date.now() + DAY_MS;
    const hasMark = marks.map(() => "instr(records, ?)").join(" OR ") || "TRUE";
    const query = `SELECT id, records FROM audit
      WHERE id >= ? AND id < ? AND (${hasMark}) AND records ->> '$[0].time' < ? ORDER BY id DESC`;
    const values = [since * 1000, (until + MAX_DELAY_MS) * 1000, ...marks, new Date(until).toISOString()];
    const tenantNames = filter.tenantName ? this.tenantNames() : undefined;
    const otherFilters = { ...filter, record: undefined, event: undefined, outcome: undefined };
    const isUnidentified = unidentifiedWriteTest();
    const matches: AuditRecord[] = [];
    const unidentified: AuditRecord[] = [];

    function pageFrom(boundary?: string): AuditPage {
      const isOnPage = ({ time }: AuditRecord) => !boundary || time >= boundary;
      const records = matches.filter(isOnPage).sort(newestFirst);
      return { records, until: boundary, unidentified: unidentified.filter(isOnPage).length || undefined };
    }

    let scanned = 0;
    for (const row of this.sql.exec<{ id: number; records: string }>(query, ...values)) {
      // No record of this row, or of an older one, is as late as this.
      const afterRow = Math.floor(row.id / 1000) + 1;
      if (afterRow < until && (matches.length >= limit || scanned >= MAX_SCANNED)) {
        const page = pageFrom(new Date(afterRow).toISOString());
        if (page.records.length >= limit || scanned >= MAX_SCANNED) return page;
      }
      for (const record of (JSON.parse(row.records) as AuditRecord[]).reverse()) {
        scanned++;
        const namesNoRecord = filter.record && isUnidentified(record);
        if (matchesFilter(filter, record, tenantNames)) matches.push(record);
        else if (namesNoRecord && matchesFilter(otherFilters, record, tenantNames)) unidentified.push(record);
      }
    }
    return pageFrom();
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
