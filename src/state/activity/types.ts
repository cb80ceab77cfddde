// What the activity page asks of the users' audit trails, and what it gets back.
import type { AuditFilter, AuditRecord } from "../../base/audit-record.ts";
import type { DraftState } from "../stores/drafts/types.ts";

/** `drafted` is for a draft whose author has deleted their data, so that only its records are left. */
export type WriteState = DraftState | "refused" | "drafted";

/** One row of the page: a write with all its records, a plan, a call, or another event. */
export interface Entry {
  kind: "write" | "plan" | "call" | "event";
  /** When the last thing happened to it within the period. */
  time: string;
  /** All that its records say, as one record. */
  facts: AuditRecord;
  /** Oldest first. */
  records: AuditRecord[];
  isError: boolean;
  state?: WriteState;
  sentAt?: string;
  /** Who approved, rejected or settled it. Format 1 stored only their names. */
  verdicts: RecordedVerdict[];
  /** Set where the draft is still stored, so that its page opens. */
  hasPage?: boolean;
  /** Of a plan: how many steps it has. */
  steps?: number;
  /** Of a plan: how many of those were sent. */
  sentSteps?: number;
}

export interface RecordedVerdict {
  kind: "approved" | "rejected" | "settled";
  name: string;
  userId?: string;
}

export interface ActivityQuery extends Omit<AuditFilter, "person" | "writes" | "tenantName"> {
  since: string;
  until: string;
  /** A tenant's id, or part of its name. */
  tenant?: string;
  /** What this person did or decided. With `name`, also the records that know them only by name. */
  person?: { userId: string; name?: string };
  only?: "writes" | "unidentified" | "errors" | "people";
  /** Only entries older than this are listed. The totals still cover the whole period. */
  before?: string;
  /** The width of one bar of the chart. */
  intervalMs: number;
}

export interface Totals {
  entries: number;
  /** The writes that took effect. */
  writes: number;
  errors: number;
  /** How many of the entries have a duration, and the sum of those. */
  timed: number;
  totalMs: number;
}

export interface Activity {
  /** Newest first. */
  entries: Entry[];
  /** Set where there are more entries: the `before` of the next page. */
  next?: string;
  /** By the interval's index, counted from `since`. */
  intervals: Record<number, Totals>;
  /** Set where someone has too many records for one search. Nothing older than this was searched for them. */
  searchedFrom?: string;
  /** In a search for a record: how many writes pass the other filters and name no record. */
  unidentified: number;
  /** How many users' trails could not be read. */
  unread: number;
}
