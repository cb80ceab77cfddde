import type { Secrets } from "../../secrets.ts";
import { Store } from "../store.ts";
import { type DraftTable, OPEN } from "./table.ts";
import { writeTexts } from "./texts.ts";
import type { CreateOptions, Creation, Draft, DraftChange, DraftState, DraftSummary, NewDraft } from "./types.ts";

const MIGRATIONS = [
  `CREATE TABLE drafts (id TEXT PRIMARY KEY, state TEXT NOT NULL, fingerprint TEXT NOT NULL, created_at INTEGER NOT NULL,
    expires_at INTEGER NOT NULL, changed_at INTEGER NOT NULL, keep_ms INTEGER NOT NULL, heading TEXT NOT NULL, decision TEXT) WITHOUT ROWID;
  CREATE INDEX drafts_by_fingerprint ON drafts (fingerprint);
  CREATE INDEX drafts_by_time ON drafts (created_at);
  CREATE INDEX drafts_by_state ON drafts (state, expires_at);
  CREATE TABLE draft_texts (id TEXT NOT NULL, kind TEXT NOT NULL, text TEXT NOT NULL, PRIMARY KEY (id, kind))`,

  `ALTER TABLE drafts ADD COLUMN plan_id TEXT;
  ALTER TABLE drafts ADD COLUMN position INTEGER;
  ALTER TABLE drafts ADD COLUMN record_id TEXT;
  CREATE INDEX drafts_by_plan ON drafts (plan_id, state, position) WHERE plan_id IS NOT NULL;
  DROP INDEX drafts_by_time;
  CREATE INDEX drafts_by_time ON drafts (created_at) WHERE plan_id IS NULL`,
];

const HOUR_MS = 3_600_000;
// A call to a Durable Object carries at most 32 MB, and a UTF-16 code unit takes at most three bytes.
const MAX_LOADED_LENGTH = 4_000_000;

/** One user's drafts and plans. What concerns only a plan's steps is in the plan store. */
export class DraftStore extends Store {
  readonly #table: DraftTable;

  constructor(state: DurableObjectState, env: Secrets, table: DraftTable) {
    super(state, env, "drafts", MIGRATIONS);
    this.#table = table;
  }

  get(id: string): Draft | undefined {
    const row = this.#table.row(id);
    return row && this.#table.load(row);
  }

  /** The drafts of these ids, in order. It stops early where they are large, so ask again for the rest. */
  getMany(ids: string[]): (Draft | undefined)[] {
    const drafts: (Draft | undefined)[] = [];
    let length = 0;
    for (const id of ids) {
      if (length > MAX_LOADED_LENGTH) break;
      const draft = this.get(id);
      length += (draft?.content?.length ?? 0) + (draft?.result?.length ?? 0) + (draft?.conflict?.length ?? 0);
      drafts.push(draft);
    }
    return drafts;
  }

  /** The draft as soon as it is no longer waiting for a person, or as it is after `timeoutMs`. */
  async waitForDecision(id: string, timeoutMs: number): Promise<Draft | undefined> {
    const row = this.#table.row(id);
    if (row && this.#table.stateOf(row) === "waiting")
      await this.#table.nextChange(id, Math.min(timeoutMs, row.expires_at - Date.now()));
    return this.get(id);
  }

  findOpen(fingerprint: string, server: string, destination: string): Draft | undefined {
    return this.#table.findOpen(fingerprint, server, destination);
  }

  /** Stores a draft, or with `steps` a plan. */
  async create(draft: NewDraft, steps: NewDraft[], options: CreateOptions): Promise<Creation> {
    const creation = this.#table.create(draft, steps, options);
    await this.sweepBy(Date.now() + draft.keepMs);
    return creation;
  }

  setNames(id: string, names: string): void {
    if (this.#table.row(id)) writeTexts(this.sql, id, { names });
  }

  #summaries(where: string, ...values: (string | number)[]): DraftSummary[] {
    return this.#table.rows(`plan_id IS NULL AND ${where}`, ...values).map((row) => this.#table.summary(row));
  }

  /** Drafts and plans, newest first, from after the one with the id `after`. */
  list(limit: number, after = ""): DraftSummary[] {
    const time = this.#table.row(after)?.created_at ?? Number.MAX_SAFE_INTEGER;
    return this.#summaries("(created_at, id) < (?, ?) ORDER BY created_at DESC, id DESC LIMIT ?", time, after, limit);
  }

  /** The drafts and plans that are still to be approved, sent or settled, oldest first. */
  unsettled(): DraftSummary[] {
    const unsettledIds = `SELECT coalesce(plan_id, id) FROM drafts WHERE ${OPEN} OR state IN ('sending', 'outcome_unknown')`;
    return this.#summaries(`id IN (${unsettledIds}) ORDER BY created_at`, Date.now());
  }

  /** Drafts and plans made after `time` that have ended or expired: failures first, then the latest. */
  endedSince(time: number, limit: number): DraftSummary[] {
    const ended = `created_at > ? AND state NOT IN ('sending', 'outcome_unknown') AND NOT ${OPEN}`;
    const order = "state IN ('sent', 'rejected', 'waiting'), changed_at DESC";
    return this.#summaries(`${ended} ORDER BY ${order} LIMIT ?`, time, Date.now(), limit);
  }

  /** How many identical writes were sent after `time`, or may have been. */
  countIdenticalSince(id: string, time: number): number {
    const identical = `fingerprint = (SELECT fingerprint FROM drafts WHERE id = ?1) AND id != ?1
      AND state IN ('sending', 'sent', 'outcome_unknown') AND changed_at >= ?2`;
    return this.#table.rows(identical, id, time).length;
  }

  /**
   * Changes the state of a draft or a step, but only from a state that the caller expects, so that of two callers one
   * wins. A step becomes `sending` only through the plan store, which keeps the steps in order.
   */
  move(id: string, from: DraftState[], to: DraftState, change: DraftChange = {}): boolean {
    const row = this.#table.row(id);
    if (!row || !from.includes(this.#table.stateOf(row)) || (row.plan_id && to === "sending")) return false;
    this.#table.transaction(() => {
      this.#table.change(row, to, change);
      if (row.plan_id) this.#table.finishPlan(row.plan_id);
    });
    return true;
  }

  /** Cancels every draft, plan and step that is still to be sent, or only those that one connection made. */
  endOpen(connectionId?: string): void {
    const rows = this.#table.rows(
      `${OPEN} AND coalesce(heading ->> 'connectionId' = ?, true)`,
      Date.now(),
      connectionId ?? null,
    );
    this.#table.transaction(() => {
      for (const row of rows) this.#table.change(row, "cancelled");
    });
  }

  /** Deletes the texts of drafts that ended long ago. One whose outcome is unknown keeps them, for whoever settles it. */
  override sweep(now: number): number | undefined {
    const endedAt = "CASE WHEN state IN ('waiting', 'approved') THEN expires_at ELSE changed_at END";
    const holdsTexts = "state NOT IN ('sending', 'outcome_unknown') AND id IN (SELECT id FROM draft_texts)";
    this.sql.exec(
      `DELETE FROM draft_texts WHERE id IN (SELECT id FROM drafts WHERE ${holdsTexts} AND ${endedAt} + keep_ms <= ?)`,
      now,
    );
    const next = `SELECT min(min(${endedAt}, changed_at) + keep_ms) AS due FROM drafts WHERE id IN (SELECT id FROM draft_texts)`;
    const { due } = this.sql.exec<{ due: number | null }>(next).one();
    return due === null ? undefined : Math.max(due, now + HOUR_MS);
  }
}
