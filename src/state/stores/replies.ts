import type { Secrets } from "../secrets.ts";
import { Store } from "./store.ts";

const MIGRATIONS = [
  `CREATE TABLE replies (key TEXT NOT NULL, number INTEGER NOT NULL, service TEXT NOT NULL, head TEXT NOT NULL,
    bytes BLOB NOT NULL, expires_at INTEGER NOT NULL, PRIMARY KEY (key, number))`,
];

const CHUNK_BYTES = 1_500_000;
const MAX_BYTES = 50_000_000;

export interface StoredReply {
  head: string;
  bytes: Uint8Array;
}

type Chunk = { head: string; bytes: ArrayBuffer };

async function joined(chunks: Chunk[]): Promise<StoredReply> {
  return { head: chunks[0]?.head ?? "", bytes: await new Blob(chunks.map(({ bytes }) => bytes)).bytes() };
}

interface Fetching {
  ticket: string;
  service: string;
  until: number;
  done: PromiseWithResolvers<void>;
}

/** One user's response cache. It also lets identical reads share one request: the first fetches and the rest wait. */
export class ReplyStore extends Store {
  readonly #fetching = new Map<string, Fetching>();

  constructor(state: DurableObjectState, env: Secrets) {
    super(state, env, "replies", MIGRATIONS);
  }

  /** The reply, or a ticket to fetch it with. A ticket is handed back through `settle`, with or without a reply. */
  async claim(service: string, key: string, deadline: number): Promise<StoredReply | { ticket: string }> {
    const other = this.#fetching.get(key);
    const patience = other ? Math.min(other.until, deadline) - Date.now() : 0;
    if (other && patience > 0) await this.#waitFor(other, patience);
    const chunks = this.#chunksOf(key);
    if (chunks.length > 0) return joined(chunks);
    const ticket = crypto.randomUUID();
    this.#fetching.get(key)?.done.resolve();
    this.#fetching.set(key, { ticket, service, until: deadline, done: Promise.withResolvers() });
    return { ticket };
  }

  async #waitFor({ done }: Fetching, patienceMs: number): Promise<void> {
    const timer = setTimeout(done.resolve, patienceMs);
    await done.promise;
    clearTimeout(timer);
  }

  async settle(key: string, ticket: string, reply?: StoredReply & { expiresAt: number }): Promise<void> {
    const fetching = this.#fetching.get(key);
    // Without its ticket, a write came between: the reply may show the data from before.
    if (fetching?.ticket !== ticket) return;
    this.#fetching.delete(key);
    if (reply) this.#store(fetching.service, key, reply);
    fetching.done.resolve();
    if (reply) await this.sweepBy(reply.expiresAt + 3_600_000);
  }

  /** Stores small replies that need no ticket, such as the pieces of a cut reply. */
  async putAll(service: string, replies: (StoredReply & { key: string })[], expiresAt: number): Promise<void> {
    for (const { key, ...reply } of replies) this.#store(service, key, { ...reply, expiresAt });
    await this.sweepBy(expiresAt + 3_600_000);
  }

  async get(key: string): Promise<StoredReply | undefined> {
    const chunks = this.#chunksOf(key);
    return chunks.length > 0 ? joined(chunks) : undefined;
  }

  #chunksOf(key: string): Chunk[] {
    const query = "SELECT head, bytes FROM replies WHERE key = ? AND expires_at > ? ORDER BY number";
    return this.sql.exec<Chunk>(query, key, Date.now()).toArray();
  }

  #store(service: string, key: string, { head, bytes, expiresAt }: StoredReply & { expiresAt: number }): void {
    this.sql.exec("DELETE FROM replies WHERE key = ?", key);
    if (this.sql.databaseSize > MAX_BYTES) {
      const { size } = this.sql.exec<{ size: number }>("SELECT total(length(bytes)) AS size FROM replies").one();
      if (size > MAX_BYTES) this.sql.exec("DELETE FROM replies");
    }
    for (let number = 0; number === 0 || number * CHUNK_BYTES < bytes.length; number++) {
      const chunk = bytes.slice(number * CHUNK_BYTES, (number + 1) * CHUNK_BYTES);
      this.sql.exec("INSERT INTO replies VALUES (?, ?, ?, ?, ?, ?)", key, number, service, head, chunk, expiresAt);
    }
  }

  drop(service: string): void {
    this.sql.exec("DELETE FROM replies WHERE service = ?", service);
    for (const [key, fetching] of this.#fetching) {
      if (fetching.service !== service) continue;
      this.#fetching.delete(key);
      fetching.done.resolve();
    }
  }

  override sweep(now: number): number | undefined {
    const next = this.expire("replies", now);
    return next && next + 3_600_000;
  }
}
