import type { Secrets } from "../secrets.ts";
import { Store } from "./store.ts";

const MIGRATIONS = [
  `CREATE TABLE replies (key TEXT NOT NULL, number INTEGER NOT NULL, service TEXT NOT NULL, head TEXT NOT NULL,
    bytes BLOB NOT NULL, expires_at INTEGER NOT NULL, PRIMARY KEY (key, number))`,
  `CREATE TABLE reply_tickets (key TEXT PRIMARY KEY, ticket TEXT NOT NULL, service TEXT NOT NULL,
    expires_at INTEGER NOT NULL) WITHOUT ROWID`,
];

const CHUNK_BYTES = 1_500_000;
const MAX_BYTES = 50_000_000;
// Expired replies are never returned, so sweeping them once an hour is enough.
const SWEEP_DELAY_MS = 3_600_000;

export interface CachedReply {
  head: string;
  bytes: Uint8Array;
}

export type ExpiringReply = CachedReply & { expiresAt: number };

type Chunk = { head: string; bytes: ArrayBuffer };

async function joinChunks(chunks: Chunk[]): Promise<CachedReply> {
  return { head: chunks[0]?.head ?? "", bytes: await new Blob(chunks.map(({ bytes }) => bytes)).bytes() };
}

interface RunningFetch {
  deadline: number;
  done: PromiseWithResolvers<void>;
}

/**
 * One user's response cache. A reader who misses gets a ticket, and may store a reply only while that ticket is valid.
 * A write voids the tickets of its service, because a reply that is on its way may show the data from before the write.
 * Tickets are stored, since an idle object loses its memory sooner than a slow upstream answers.
 */
export class ReplyStore extends Store {
  /** Lets identical reads wait for the first one's reply. If this is lost, the next reader sends its own request. */
  readonly #running = new Map<string, RunningFetch>();

  constructor(state: DurableObjectState, env: Secrets) {
    super(state, env, "replies", MIGRATIONS);
  }

  /** The cached reply, or a ticket to fetch it with. A ticket must be handed back through `finishFetch`. */
  async claim(service: string, key: string, deadline: number): Promise<CachedReply | { ticket: string }> {
    await this.#waitForRunningFetch(key, deadline);
    const chunks = this.#chunksOf(key);
    if (chunks.length > 0) return joinChunks(chunks);
    const ticket = crypto.randomUUID();
    this.sql.exec("INSERT OR REPLACE INTO reply_tickets VALUES (?, ?, ?, ?)", key, ticket, service, deadline);
    this.#wakeWaiters(key);
    this.#running.set(key, { deadline, done: Promise.withResolvers() });
    await this.sweepBy(deadline + SWEEP_DELAY_MS);
    return { ticket };
  }

  async #waitForRunningFetch(key: string, deadline: number): Promise<void> {
    const running = this.#running.get(key);
    const timeoutMs = running ? Math.min(running.deadline, deadline) - Date.now() : 0;
    if (!running || timeoutMs <= 0) return;
    const timer = setTimeout(running.done.resolve, timeoutMs);
    await running.done.promise;
    clearTimeout(timer);
  }

  #wakeWaiters(key: string): void {
    this.#running.get(key)?.done.resolve();
    this.#running.delete(key);
  }

  /** Hands a ticket back, with the reply if there is one to cache. */
  async finishFetch(key: string, ticket: string, reply?: ExpiringReply): Promise<void> {
    const redeem = "DELETE FROM reply_tickets WHERE key = ? AND ticket = ? RETURNING service";
    const [valid] = this.sql.exec<{ service: string }>(redeem, key, ticket).toArray();
    if (!valid) return;
    this.#wakeWaiters(key);
    if (!reply) return;
    this.#emptyIfFull();
    this.#store(valid.service, key, reply);
    await this.sweepBy(reply.expiresAt + SWEEP_DELAY_MS);
  }

  /** Stores small replies that need no ticket, such as the pieces of a cut reply. */
  async putAll(service: string, replies: (CachedReply & { key: string })[], expiresAt: number): Promise<void> {
    this.#emptyIfFull();
    for (const { key, ...reply } of replies) this.#store(service, key, { ...reply, expiresAt });
    await this.sweepBy(expiresAt + SWEEP_DELAY_MS);
  }

  async get(key: string): Promise<CachedReply | undefined> {
    const chunks = this.#chunksOf(key);
    return chunks.length > 0 ? joinChunks(chunks) : undefined;
  }

  #chunksOf(key: string): Chunk[] {
    const query = "SELECT head, bytes FROM replies WHERE key = ? AND expires_at > ? ORDER BY number";
    return this.sql.exec<Chunk>(query, key, Date.now()).toArray();
  }

  #emptyIfFull(): void {
    if (this.sql.databaseSize <= MAX_BYTES) return;
    const { size } = this.sql.exec<{ size: number }>("SELECT total(length(bytes)) AS size FROM replies").one();
    if (size > MAX_BYTES) this.sql.exec("DELETE FROM replies");
  }

  #store(service: string, key: string, { head, bytes, expiresAt }: ExpiringReply): void {
    this.sql.exec("DELETE FROM replies WHERE key = ?", key);
    for (let number = 0; number === 0 || number * CHUNK_BYTES < bytes.length; number++) {
      const chunk = bytes.slice(number * CHUNK_BYTES, (number + 1) * CHUNK_BYTES);
      this.sql.exec("INSERT INTO replies VALUES (?, ?, ?, ?, ?, ?)", key, number, service, head, chunk, expiresAt);
    }
  }

  /** Deletes a service's replies, and voids its tickets. */
  drop(service: string): void {
    this.sql.exec("DELETE FROM replies WHERE service = ?", service);
    const voided = this.sql.exec<{ key: string }>("DELETE FROM reply_tickets WHERE service = ? RETURNING key", service);
    for (const { key } of voided.toArray()) this.#wakeWaiters(key);
  }

  override sweep(now: number): number | undefined {
    const next = Math.min(...["replies", "reply_tickets"].map((table) => this.expire(table, now) ?? Infinity));
    return Number.isFinite(next) ? next + SWEEP_DELAY_MS : undefined;
  }
}
