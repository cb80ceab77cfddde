import { logError } from "../../base/log.ts";
import { swapOrigin } from "../../config/origins.ts";
import { readSecret, type Secrets } from "../secrets.ts";
import { Store } from "./store.ts";

const MIGRATIONS = [
  `CREATE TABLE notices (id INTEGER PRIMARY KEY, topic TEXT NOT NULL, notice TEXT NOT NULL, due_at INTEGER,
    failures INTEGER NOT NULL DEFAULT 0, created_at INTEGER NOT NULL, expires_at INTEGER NOT NULL)`,
];

/** A message for the webhook. The webhook's address is a secret, so only its variable's name is stored. */
export interface WebhookNotice {
  text: string;
  urlVariable: string;
  origins: Record<string, string>;
}

// Notices of one topic that follow each other this closely are one burst, and only its first is posted.
const BURST_GAP_MS = 15_000;
const MAX_BURST_MS = 600_000;
const RETRY_DELAYS_MS = [5000, 25_000, 120_000, 600_000, 1_800_000];
const TIMEOUT_MS = 5000;
const MAX_POSTS_PER_ALARM = 20;

/** Messages that wait to be posted to the `notify` webhook. They outlive a crash, and a failed one is tried again. */
export class NoticeStore extends Store {
  constructor(state: DurableObjectState, env: Secrets) {
    super(state, env, "notices", MIGRATIONS);
  }

  async add(topic: string, notice: WebhookNotice): Promise<void> {
    const now = Date.now();
    const extend =
      "UPDATE notices SET expires_at = ? WHERE topic = ? AND expires_at > ? AND created_at > ? RETURNING id";
    const isInBurst = this.sql.exec(extend, now + BURST_GAP_MS, topic, now, now - MAX_BURST_MS).toArray().length > 0;
    if (isInBurst) return;
    const insert = "INSERT INTO notices (topic, notice, due_at, created_at, expires_at) VALUES (?, ?, ?, ?, ?)";
    this.sql.exec(insert, topic, JSON.stringify(notice), now, now, now + BURST_GAP_MS);
    await this.sweepBy(now);
  }

  /** Returns why it failed. The runtime's own error could quote the secret address, so that is not passed on. */
  async #post({ text, urlVariable, origins }: WebhookNotice): Promise<string | undefined> {
    const url = URL.parse(readSecret(this.env, urlVariable)?.trim() ?? "");
    if (!url) return `${urlVariable} is not set to a URL`;
    const response = await fetch(swapOrigin(origins, url), {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify({ text }),
      redirect: "manual",
      signal: AbortSignal.timeout(TIMEOUT_MS),
    }).catch(() => undefined);
    await response?.body?.cancel();
    if (!response) return "the webhook did not answer";
    return response.ok ? undefined : `the webhook answered ${response.status}`;
  }

  async postDue(): Promise<void> {
    const query = "SELECT id, notice, failures FROM notices WHERE due_at <= ? ORDER BY id LIMIT ?";
    const due = this.sql.exec<{ id: number; notice: string; failures: number }>(query, Date.now(), MAX_POSTS_PER_ALARM);
    for (const { id, notice, failures } of due.toArray()) {
      const problem = await this.#post(JSON.parse(notice));
      const delay = problem ? RETRY_DELAYS_MS[failures] : undefined;
      if (problem) logError(new Error(`A notice was not posted: ${problem}`), { willRetry: delay !== undefined });
      const dueAt = delay === undefined ? null : Date.now() + delay;
      this.sql.exec("UPDATE notices SET due_at = ?, failures = failures + 1 WHERE id = ?", dueAt, id);
    }
  }

  override nextTaskAt(): number | undefined {
    return this.sql.exec<{ due: number | null }>("SELECT min(due_at) AS due FROM notices").one().due ?? undefined;
  }

  override sweep(now: number): number | undefined {
    this.sql.exec("DELETE FROM notices WHERE due_at IS NULL AND expires_at <= ?", now);
    return (
      this.sql.exec<{ next: number | null }>("SELECT min(expires_at) AS next FROM notices").one().next ?? undefined
    );
  }
}
