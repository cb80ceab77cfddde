import type { AuditRecord } from "../../base/audit-record.ts";
import type { Secrets } from "../secrets.ts";
import type { AuditStore } from "./audit.ts";
import { Store } from "./store.ts";

const MIGRATIONS = [
  `CREATE TABLE drafts (id TEXT PRIMARY KEY, state TEXT NOT NULL, fingerprint TEXT NOT NULL, created_at INTEGER NOT NULL,
    expires_at INTEGER NOT NULL, changed_at INTEGER NOT NULL, keep_ms INTEGER NOT NULL, heading TEXT NOT NULL, decision TEXT) WITHOUT ROWID;
  CREATE INDEX drafts_by_fingerprint ON drafts (fingerprint);
  CREATE INDEX drafts_by_time ON drafts (created_at);
  CREATE INDEX drafts_by_state ON drafts (state, expires_at);
  CREATE TABLE draft_texts (id TEXT NOT NULL, kind TEXT NOT NULL, text TEXT NOT NULL, PRIMARY KEY (id, kind))`,
];

export type DraftState =
  "waiting" | "approved" | "rejected" | "expired" | "conflict" | "sending" | "sent" | "failed" | "outcome_unknown";

/** What lists and rights need of a draft. It holds no value of the request. */
export interface DraftMetadata {
  author: string;
  sponsorId?: string;
  client: string;
  connectionId: string;
  server: string;
  service: string;
  operation: string;
  summary: string;
  tenant?: { id: string | number; label?: string };
  /** Set where nothing in the request confines it to `tenant`, so that no page or result names the tenant. */
  isTenantUnchecked?: true;
  by: "author" | "other";
  role?: string;
}

export const shownTenant = (draft: DraftMetadata): DraftMetadata["tenant"] =>
  draft.isTenantUnchecked ? undefined : draft.tenant;

export interface Decision {
  userId: string;
  name: string;
  time: number;
  reason?: string;
}

export interface DraftSummary extends DraftMetadata {
  id: string;
  state: DraftState;
  createdAt: number;
  expiresAt: number;
  changedAt: number;
  decision?: Decision;
}

/** `content` and `result` are JSON, because a long number does not survive a call to a Durable Object. */
export interface Draft extends DraftSummary {
  content?: string;
  result?: string;
  /** An identical request that was sent lately, or may have been. */
  duplicate?: Pick<DraftSummary, "id" | "state" | "changedAt">;
}

export interface NewDraft {
  id: string;
  fingerprint: string;
  expiresAt: number;
  keepMs: number;
  heading: DraftMetadata;
  content: string;
}

/** What is stored together with a draft's new state. */
export interface DraftChange {
  decision?: Decision;
  result?: string;
  /** The change's audit record. It is part of the same transaction, so a crash cannot leave one without the other. */
  record?: AuditRecord;
}

type Row = {
  id: string;
  state: DraftState;
  fingerprint: string;
  created_at: number;
  expires_at: number;
  changed_at: number;
  heading: string;
  decision: string | null;
};

export const MAX_OPEN_DRAFTS = 500;
const DUPLICATE_WINDOW_MS = 86_400_000;
// Longer than any call can last.
const SENDING_MS = 70_000;
const OPEN = "state IN ('waiting', 'approved') AND expires_at > ?";

export class DraftStore extends Store {
  /**
   * Lost with this object, as after a crash: nobody can then say that a send is still under way. Each has a timer,
   * without which the platform would put an idle object to sleep during a slow send.
   */
  readonly #sending = new Map<string, ReturnType<typeof setTimeout>>();

  readonly #audit: AuditStore;

  constructor(state: DurableObjectState, env: Secrets, audit: AuditStore) {
    super(state, env, "drafts", MIGRATIONS);
    this.#audit = audit;
  }

  #stateOf({ id, state, expires_at, changed_at }: Row): DraftState {
    if ((state === "waiting" || state === "approved") && expires_at <= Date.now()) return "expired";
    const abandoned = state === "sending" && (!this.#sending.has(id) || changed_at + SENDING_MS < Date.now());
    return abandoned ? "outcome_unknown" : state;
  }

  #rows(where: string, ...values: (string | number)[]): Row[] {
    return this.sql.exec<Row>(`SELECT * FROM drafts WHERE ${where}`, ...values).toArray();
  }

  #summary(row: Row): DraftSummary {
    const times = { createdAt: row.created_at, expiresAt: row.expires_at, changedAt: row.changed_at };
    return {
      ...JSON.parse(row.heading),
      ...times,
      id: row.id,
      state: this.#stateOf(row),
      decision: row.decision ? JSON.parse(row.decision) : undefined,
    };
  }

  get(id: string): Draft | undefined {
    const [row] = this.#rows("id = ?", id);
    if (!row) return undefined;
    const texts = this.sql
      .exec<{ kind: string; text: string }>("SELECT kind, text FROM draft_texts WHERE id = ?", id)
      .toArray();
    const sent = "(state IN ('sending', 'outcome_unknown') OR (state = 'sent' AND changed_at > ?))";
    const [duplicate] = this.#rows(
      `fingerprint = ? AND id != ? AND ${sent} ORDER BY changed_at DESC LIMIT 1`,
      row.fingerprint,
      id,
      Date.now() - DUPLICATE_WINDOW_MS,
    );
    return {
      ...this.#summary(row),
      ...Object.fromEntries(texts.map(({ kind, text }) => [kind, text])),
      duplicate: duplicate && { id: duplicate.id, state: this.#stateOf(duplicate), changedAt: duplicate.changed_at },
    };
  }

  /** The identical draft that is still to be sent, if there is one. */
  findOpen(fingerprint: string, server: string): Draft | undefined {
    const [row] = this.#rows(
      `fingerprint = ? AND heading ->> 'server' = ? AND ${OPEN}`,
      fingerprint,
      server,
      Date.now(),
    );
    return row && this.get(row.id);
  }

  /** Returns the new draft or its open duplicate, and nothing where too many are open. */
  async create({ id, fingerprint, expiresAt, keepMs, heading, content }: NewDraft): Promise<Draft | undefined> {
    const open = this.findOpen(fingerprint, heading.server);
    if (open) return open;
    const now = Date.now();
    const { count } = this.sql.exec<{ count: number }>(`SELECT count(*) AS count FROM drafts WHERE ${OPEN}`, now).one();
    if (count >= MAX_OPEN_DRAFTS) return undefined;
    this.sql.exec(
      "INSERT INTO drafts VALUES (?, 'waiting', ?, ?, ?, ?, ?, ?, NULL)",
      id,
      fingerprint,
      now,
      expiresAt,
      now,
      keepMs,
      JSON.stringify(heading),
    );
    this.sql.exec("INSERT INTO draft_texts VALUES (?, 'content', ?)", id, content);
    await this.sweepBy(now + keepMs);
    return this.get(id);
  }

  /** Newest first, from after the draft of the id `after`. */
  list(limit: number, after = ""): DraftSummary[] {
    const time = this.#rows("id = ?", after)[0]?.created_at ?? Number.MAX_SAFE_INTEGER;
    return this.#rows("(created_at, id) < (?, ?) ORDER BY created_at DESC, id DESC LIMIT ?", time, after, limit).map(
      (row) => this.#summary(row),
    );
  }

  /** What is still to be approved, sent or settled, oldest first. */
  unsettled(): DraftSummary[] {
    return this.#rows(`(${OPEN}) OR state IN ('sending', 'outcome_unknown') ORDER BY created_at`, Date.now()).map(
      (row) => this.#summary(row),
    );
  }

  /** The one way that a draft changes: only from a state that the caller expects, so that of two callers one wins. */
  move(id: string, from: DraftState[], to: DraftState, { decision, result, record }: DraftChange = {}): boolean {
    const [row] = this.#rows("id = ?", id);
    if (!row || !from.includes(this.#stateOf(row))) return false;
    const update = "UPDATE drafts SET state = ?, changed_at = ?, decision = coalesce(?, decision) WHERE id = ?";
    this.storage.transactionSync(() => {
      this.sql.exec(update, to, Date.now(), decision ? JSON.stringify(decision) : null, id);
      if (result !== undefined) this.sql.exec("INSERT OR REPLACE INTO draft_texts VALUES (?, 'result', ?)", id, result);
      if (record) this.#audit.insert([record]);
    });
    clearTimeout(this.#sending.get(id) ?? null);
    const forget = () => this.#sending.delete(id);
    if (to === "sending") this.#sending.set(id, setTimeout(forget, SENDING_MS));
    else forget();
    return true;
  }

  /** A draft whose outcome is unknown keeps its body, which is what a person needs to settle it. */
  override sweep(now: number): number | undefined {
    const endedAt = "CASE WHEN state IN ('waiting', 'approved') THEN expires_at ELSE changed_at END";
    const holding = "state NOT IN ('sending', 'outcome_unknown') AND id IN (SELECT id FROM draft_texts)";
    this.sql.exec(
      `DELETE FROM draft_texts WHERE id IN (SELECT id FROM drafts WHERE ${holding} AND ${endedAt} + keep_ms <= ?)`,
      now,
    );
    const next = `SELECT min(min(${endedAt}, changed_at) + keep_ms) AS due FROM drafts WHERE id IN (SELECT id FROM draft_texts)`;
    const { due } = this.sql.exec<{ due: number | null }>(next).one();
    return due === null ? undefined : Math.max(due, now + 3_600_000);
  }
}
