import type { Secrets } from "../secrets.ts";
import { Store } from "./store.ts";

const MIGRATIONS = [
  `CREATE TABLE outbox (id TEXT PRIMARY KEY, job TEXT NOT NULL, due_at INTEGER, failures INTEGER NOT NULL DEFAULT 0,
    stopped_by TEXT, expires_at INTEGER NOT NULL)`,
];

/** An approved draft or plan to send, and the connection to send it under. */
export interface SendJob {
  id: string;
  userId: string;
  connectionId: string;
  server: string;
  /** The gateway's public origin, for the links in messages. */
  origin: string;
  skipFailed?: boolean;
  /** The tool call that asked for it, for the audit trail. */
  tool?: string;
  toolUseId?: string;
}

/** How far one batch got with a job. With neither `more` nor `stop`, the stored draft tells the rest. */
export interface SendReport {
  id: string;
  /** Steps are left that the batch had no room for. */
  more?: true;
  /** A failure that left the draft as it was, as JSON text, and the wait after which another try may pass. */
  stop?: { failure: string; retryInMs?: number };
}

/** Sends jobs in order within one invocation's budget, starts no write after `until`, and reports on those it tried. */
export type BatchSender = (
  state: DurableObjectState,
  env: unknown,
  jobs: SendJob[],
  until: number,
) => Promise<SendReport[]>;

/** Whether a draft is being sent in the background, or the failure that stopped that. */
export type BackgroundStatus = { sending: true } | { sending: false; stoppedBy: string };

let sendBatch: BatchSender | undefined;

/**
 * Sets the function that sends a batch. The stores may not import the pipeline, so the Worker passes it in when it
 * starts.
 */
export function setBatchSender(sender: BatchSender): void {
  sendBatch = sender;
}

const BATCH_MS = 20_000;
const MAX_JOBS_PER_BATCH = 50;
const MAX_FAILURES = 5;
const KEEP_MS = 7 * 86_400_000;

/**
 * Sends one user's approved drafts and plans. Each call and each alarm is a fresh invocation with its own allowance of
 * requests, so a plan of any length fits the free plan. It is not in the user's own object, which would then have to
 * call itself.
 */
export class Outbox extends Store {
  readonly #state: DurableObjectState;
  #running: Promise<unknown> | undefined;

  constructor(state: DurableObjectState, env: Secrets) {
    super(state, env, "outbox", MIGRATIONS);
    this.#state = state;
  }

  /**
   * Sends one batch now. While another batch runs, this waits for it and reports nothing: the caller must call again,
   * because batches that queued here could be counted as one invocation.
   */
  async send(jobs: SendJob[], until: number): Promise<SendReport[]> {
    if (this.#running) {
      await this.#running;
      return [];
    }
    if (!sendBatch) throw new Error("The Worker has set no sender for the outbox");
    const batch = sendBatch(this.#state, this.env, jobs, Math.min(until, Date.now() + BATCH_MS));
    this.#running = batch.catch(() => {});
    try {
      return await batch;
    } finally {
      this.#running = undefined;
    }
  }

  /** Has these sent in the background, in this order. */
  async enqueue(jobs: SendJob[]): Promise<void> {
    const now = Date.now();
    for (const job of jobs) {
      const insert = "INSERT OR REPLACE INTO outbox (id, job, due_at, expires_at) VALUES (?, ?, ?, ?)";
      this.sql.exec(insert, job.id, JSON.stringify(job), now, now + KEEP_MS);
    }
    await this.sweepBy(now);
  }

  /** For "Delete my data". */
  clear(): void {
    this.sql.exec("DELETE FROM outbox");
  }

  statuses(ids: string[]): Record<string, BackgroundStatus> {
    const query = "SELECT id, stopped_by FROM outbox WHERE id IN (SELECT value FROM json_each(?))";
    const rows = this.sql.exec<{ id: string; stopped_by: string | null }>(query, JSON.stringify(ids)).toArray();
    return Object.fromEntries(
      rows.map(({ id, stopped_by }) => [
        id,
        stopped_by ? { sending: false, stoppedBy: stopped_by } : { sending: true },
      ]),
    );
  }

  #note({ id, more, stop }: SendReport): void {
    if (more) {
      this.sql.exec("UPDATE outbox SET failures = 0 WHERE id = ?", id);
    } else if (stop) {
      const retry = "UPDATE outbox SET due_at = ?, failures = failures + 1 WHERE id = ? AND failures < ? RETURNING id";
      const willRetry =
        stop.retryInMs !== undefined &&
        this.sql.exec(retry, Date.now() + stop.retryInMs, id, MAX_FAILURES).toArray().length > 0;
      if (!willRetry) this.sql.exec("UPDATE outbox SET due_at = NULL, stopped_by = ? WHERE id = ?", stop.failure, id);
    } else {
      this.sql.exec("DELETE FROM outbox WHERE id = ?", id);
    }
  }

  /** Sends one batch of what is due. */
  async sendDue(): Promise<void> {
    const query = "SELECT job FROM outbox WHERE due_at <= ? ORDER BY rowid LIMIT ?";
    const due = this.sql.exec<{ job: string }>(query, Date.now(), MAX_JOBS_PER_BATCH).toArray();
    if (due.length === 0) return;
    const jobs = due.map(({ job }) => JSON.parse(job) as SendJob);
    for (const report of await this.send(jobs, Number.POSITIVE_INFINITY)) this.#note(report);
  }

  override nextTaskAt(): number | undefined {
    return this.sql.exec<{ due: number | null }>("SELECT min(due_at) AS due FROM outbox").one().due ?? undefined;
  }

  override sweep(now: number): number | undefined {
    return this.expire("outbox", now);
  }
}
