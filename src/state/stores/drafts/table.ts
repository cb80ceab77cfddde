import type { AuditStore } from "../audit.ts";
import type { ConnectionStore } from "../connections.ts";
import { readTexts, writeTexts } from "./texts.ts";
import {
  type CreateOptions,
  type Creation,
  type Draft,
  type DraftChange,
  type DraftState,
  type DraftSummary,
  MAX_OPEN_DRAFTS,
  MAX_OPEN_STEPS,
  MAX_SENDING_MS,
  type NewDraft,
} from "./types.ts";

export type Row = {
  id: string;
  state: DraftState;
  fingerprint: string;
  created_at: number;
  expires_at: number;
  changed_at: number;
  /** The `DraftMetadata`, as JSON. The column keeps the name that it was released with. */
  heading: string;
  decision: string | null;
  plan_id: string | null;
  /** A step's number. In a plan's row, the number of the furthest step that was ever claimed for sending. */
  position: number | null;
  record_id: string | null;
};

/** The SQL condition for a draft that may still be sent. It takes the present time. */
export const OPEN = "(state IN ('waiting', 'approved') AND expires_at > ?)";

const DUPLICATE_WINDOW_MS = 86_400_000;

/** The rows of drafts, plans and steps, and every change to them. The draft store and the plan store share it. */
export class DraftTable {
  readonly #storage: DurableObjectStorage;
  readonly #audit: AuditStore;
  readonly #connections: ConnectionStore;
  /**
   * The drafts that are being sent now. A crash loses this map, and a draft that is `sending` without an entry here
   * then reads as `outcome_unknown`. Each entry is a timer, which also keeps the object awake during a slow send.
   */
  readonly #sending = new Map<string, ReturnType<typeof setTimeout>>();
  readonly #changes = new EventTarget();

  constructor(storage: DurableObjectStorage, audit: AuditStore, connections: ConnectionStore) {
    this.#storage = storage;
    this.#audit = audit;
    this.#connections = connections;
  }

  get sql(): SqlStorage {
    return this.#storage.sql;
  }

  transaction<T>(work: () => T): T {
    return this.#storage.transactionSync(work);
  }

  rows(where: string, ...values: (string | number | null)[]): Row[] {
    return this.sql.exec<Row>(`SELECT * FROM drafts WHERE ${where}`, ...values).toArray();
  }

  row(id: string): Row | undefined {
    return this.rows("id = ?", id)[0];
  }

  steps(planId: string): Row[] {
    return this.rows("plan_id = ? ORDER BY position", planId);
  }

  stateOf({ id, state, expires_at, changed_at }: Pick<Row, "id" | "state" | "expires_at" | "changed_at">): DraftState {
    if ((state === "waiting" || state === "approved") && expires_at <= Date.now()) return "expired";
    const isAbandoned = state === "sending" && (!this.#sending.has(id) || changed_at + MAX_SENDING_MS < Date.now());
    return isAbandoned ? "outcome_unknown" : state;
  }

  #stepCounts(planId: string): DraftSummary["stepCounts"] {
    // At most one step is `sending`, so the id and the times of that group are that step's own.
    const query =
      "SELECT id, state, expires_at, changed_at, count(*) AS count FROM drafts WHERE plan_id = ? GROUP BY state";
    const counts: DraftSummary["stepCounts"] = {};
    for (const group of this.sql.exec<Row & { count: number }>(query, planId)) {
      const state = this.stateOf(group);
      counts[state] = (counts[state] ?? 0) + group.count;
    }
    return counts;
  }

  summary(row: Row): DraftSummary {
    const metadata = JSON.parse(row.heading);
    return {
      ...metadata,
      id: row.id,
      state: this.stateOf(row),
      createdAt: row.created_at,
      expiresAt: row.expires_at,
      changedAt: row.changed_at,
      decision: row.decision ? JSON.parse(row.decision) : undefined,
      step: row.plan_id ? { planId: row.plan_id, number: row.position } : undefined,
      stepCounts: metadata.plan && this.#stepCounts(row.id),
      recordId: row.record_id ?? undefined,
    };
  }

  /** Equal steps of one plan are meant as separate writes, so they are not each other's duplicates. */
  duplicateOf({ id, fingerprint, plan_id }: Row): Draft["duplicate"] {
    const now = Date.now();
    const [row] = this.rows(
      `fingerprint = ? AND id != ? AND (plan_id IS NULL OR plan_id IS NOT ?)
        AND (state IN ('sending', 'outcome_unknown') OR (state = 'sent' AND changed_at > ?) OR ${OPEN})
        ORDER BY state IN ('waiting', 'approved'), changed_at DESC LIMIT 1`,
      fingerprint,
      id,
      plan_id,
      now - DUPLICATE_WINDOW_MS,
      now,
    );
    return row && { id: row.plan_id ?? row.id, state: this.stateOf(row), changedAt: row.changed_at };
  }

  load(row: Row): Draft {
    return { ...this.summary(row), ...readTexts(this.sql, row.id), duplicate: this.duplicateOf(row) };
  }

  /** The identical draft, or the identical plan of which nothing was tried yet, that is still to be sent. */
  findOpen(fingerprint: string, server: string, destination: string | undefined): Draft | undefined {
    const [row] = this.rows(
      `fingerprint = ? AND plan_id IS NULL AND position IS NULL AND heading ->> 'server' = ?
        AND coalesce(heading ->> 'destination' = ?, true) AND ${OPEN}
        AND NOT EXISTS (SELECT 1 FROM drafts AS step WHERE step.plan_id = drafts.id AND step.state IN ('failed', 'conflict'))
        ORDER BY created_at LIMIT 1`,
      fingerprint,
      server,
      destination ?? null,
      Date.now(),
    );
    return row && this.load(row);
  }

  #insert(draft: NewDraft, state: DraftState, planId: string | null, position: number | null): void {
    const { id, fingerprint, expiresAt, keepMs, metadata, content } = draft;
    const now = Date.now();
    const values = [id, state, fingerprint, now, expiresAt, now, keepMs, JSON.stringify(metadata), planId, position];
    this.sql.exec("INSERT INTO drafts VALUES (?, ?, ?, ?, ?, ?, ?, ?, NULL, ?, ?, NULL)", ...values);
    writeTexts(this.sql, id, { content });
  }

  /** Stores a draft, or a plan with its steps. An identical one that is still open is returned in its place. */
  create(draft: NewDraft, steps: NewDraft[], { duplicate, record }: CreateOptions): Creation {
    const { fingerprint, metadata } = draft;
    // An isolate trusts a token for a short while after its revocation, and must not leave a draft in that time.
    if (!this.#connections.get(metadata.connectionId)) return { refusal: "revoked" };
    const open = duplicate ? undefined : this.findOpen(fingerprint, metadata.server, metadata.destination);
    if (open) return { draft: open, isNew: false };

    const query = `SELECT count(*) - count(plan_id) AS drafts, count(plan_id) AS steps FROM drafts WHERE ${OPEN}`;
    const counts = this.sql.exec<{ drafts: number; steps: number }>(query, Date.now()).one();
    if (counts.drafts >= MAX_OPEN_DRAFTS || counts.steps + steps.length > MAX_OPEN_STEPS)
      return { refusal: "too_many" };

    const state = metadata.approvalFree ? "approved" : "waiting";
    this.transaction(() => {
      this.#insert(draft, state, null, null);
      for (const [index, step] of steps.entries()) this.#insert(step, state, draft.id, index + 1);
      this.#audit.insert([record]);
    });
    return { draft: this.load(this.row(draft.id) as Row), isNew: true };
  }

  /** `rejected` or `cancelled`, where the row's plan or its connection has been ended. */
  #withdrawnAs({ plan_id, heading }: Row): DraftState | undefined {
    const planState = plan_id ? this.row(plan_id)?.state : undefined;
    if (planState === "rejected" || planState === "cancelled") return planState;
    return this.#connections.get(JSON.parse(heading).connectionId) ? undefined : "cancelled";
  }

  /** Sets a row's state. The caller has checked that the change is allowed, and runs this in a transaction. */
  change(row: Row, wanted: DraftState, { decision, recordId, record, ...texts }: DraftChange = {}): void {
    const { id } = row;
    // Rejecting and revoking leave a write alone while it is being sent. If it was throttled, they apply to it now.
    const state = row.state === "sending" && wanted === "approved" ? (this.#withdrawnAs(row) ?? wanted) : wanted;
    const update = `UPDATE drafts SET state = ?, changed_at = ?, decision = coalesce(?, decision),
      record_id = coalesce(?, record_id) WHERE id = ?`;
    this.sql.exec(update, state, Date.now(), decision ? JSON.stringify(decision) : null, recordId ?? null, id);
    writeTexts(this.sql, id, texts);
    if (record) this.#audit.insert([record]);

    clearTimeout(this.#sending.get(id) ?? null);
    const forget = () => this.#sending.delete(id);
    if (state === "sending") this.#sending.set(id, setTimeout(forget, MAX_SENDING_MS));
    else forget();
    this.#changes.dispatchEvent(new Event(id));
  }

  /** Once no step of a plan is left to send, gives the plan the state that sums its steps up. */
  finishPlan(planId: string): void {
    const has = (states: string) => this.rows(`plan_id = ? AND state IN (${states}) LIMIT 1`, planId).length > 0;
    const plan = this.row(planId);
    if (!plan || plan.state === "rejected" || plan.state === "cancelled" || has("'waiting', 'approved'")) return;
    const failedState = has("'failed', 'conflict', 'skipped'") ? "failed" : "sent";
    const state = has("'outcome_unknown', 'sending'") ? "outcome_unknown" : failedState;
    if (state !== plan.state) this.change(plan, state);
  }

  /** Resolves when the draft next changes, or after `timeoutMs`. */
  nextChange(id: string, timeoutMs: number): Promise<void> {
    return new Promise((resolve) => {
      const finish = () => {
        clearTimeout(timer);
        this.#changes.removeEventListener(id, finish);
        resolve();
      };
      const timer = setTimeout(finish, timeoutMs);
      this.#changes.addEventListener(id, finish);
    });
  }
}
