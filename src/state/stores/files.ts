import { toHex } from "../../base/bytes.ts";
import type { Secrets } from "../secrets.ts";
import { Store } from "./store.ts";

const MIGRATIONS = [
  `CREATE TABLE files (handle TEXT PRIMARY KEY, info TEXT, expires_at INTEGER NOT NULL) WITHOUT ROWID;
  CREATE TABLE file_chunks (handle TEXT NOT NULL, number INTEGER NOT NULL, bytes BLOB NOT NULL, PRIMARY KEY (handle, number));
  CREATE TABLE file_pins (draft TEXT NOT NULL, handle TEXT NOT NULL, expires_at INTEGER NOT NULL, PRIMARY KEY (draft, handle)) WITHOUT ROWID;
  CREATE TABLE file_links (hash TEXT PRIMARY KEY, target TEXT NOT NULL, expires_at INTEGER NOT NULL) WITHOUT ROWID`,
];

const CHUNK_BYTES = 1_000_000;
const FILE_LIFETIME_MS = 86_400_000;
const MAX_STORED_BYTES = 500_000_000;

export interface FileInfo {
  name: string;
  mediaType: string;
  size: number;
  sha256: string;
}

export type Receipt = FileInfo | "taken" | "too_large" | "full" | "cut_short";

export class FileStore extends Store {
  /** The handles whose uploads are under way. Those calls keep this object in memory. */
  readonly #receiving = new Set<string>();

  constructor(state: DurableObjectState, env: Secrets) {
    super(state, env, "files", MIGRATIONS);
  }

  /** Stores an upload or download link by the hash of its key. `target` says what the link is for. */
  async addLink(hash: string, target: string, expiresAt: number): Promise<void> {
    this.sql.exec("INSERT INTO file_links VALUES (?, ?, ?)", hash, target, expiresAt);
    await this.sweepBy(expiresAt);
  }

  link(hash: string): string | undefined {
    const query = "SELECT target FROM file_links WHERE hash = ? AND expires_at > ?";
    return this.sql.exec<{ target: string }>(query, hash, Date.now()).toArray()[0]?.target;
  }

  info(handle: string): FileInfo | undefined {
    const pinned = "handle IN (SELECT handle FROM file_pins WHERE expires_at > ?2)";
    const query = `SELECT info FROM files WHERE handle = ?1 AND info IS NOT NULL AND (expires_at > ?2 OR ${pinned})`;
    const [row] = this.sql.exec<{ info: string }>(query, handle, Date.now());
    return row && JSON.parse(row.info);
  }

  async #write(
    handle: string,
    content: ReadableStream<Uint8Array>,
    maxBytes: number,
  ): Promise<{ size: number; sha256: string } | "too_large"> {
    const digest = new crypto.DigestStream("SHA-256");
    const hashing = digest.getWriter();
    let [size, number, buffered] = [0, 0, [] as Uint8Array[]];
    const flush = async () => {
      const bytes = await new Blob(buffered).bytes();
      buffered = [];
      for (let at = 0; at < bytes.length; at += CHUNK_BYTES)
        this.sql.exec("INSERT INTO file_chunks VALUES (?, ?, ?)", handle, number++, bytes.slice(at, at + CHUNK_BYTES));
    };
    for await (const piece of content) {
      size += piece.length;
      if (size > maxBytes) return "too_large";
      await hashing.write(piece);
      buffered.push(piece);
      if (size >= (number + 1) * CHUNK_BYTES) await flush();
    }
    await flush();
    await hashing.close();
    return { size, sha256: toHex(new Uint8Array(await digest.digest)) };
  }

  /** Stores a file under an unused handle. It exists only once all of it has arrived, so a failed upload can be retried. */
  async receive(
    handle: string,
    content: ReadableStream<Uint8Array>,
    label: Pick<FileInfo, "name" | "mediaType">,
    limit: { maxBytes: number; exact?: number },
  ): Promise<Receipt> {
    if (this.#receiving.has(handle) || this.info(handle)) return "taken";
    const { stored } = this.sql.exec<{ stored: number }>("SELECT total(info ->> 'size') AS stored FROM files").one();
    if (stored + (limit.exact ?? limit.maxBytes) > MAX_STORED_BYTES) return "full";
    const deleteChunks = () => this.sql.exec("DELETE FROM file_chunks WHERE handle = ?", handle);
    this.#receiving.add(handle);
    try {
      deleteChunks();
      this.sql.exec("INSERT OR REPLACE INTO files VALUES (?, NULL, ?)", handle, Date.now() + FILE_LIFETIME_MS);
      await this.sweepBy(Date.now() + FILE_LIFETIME_MS);
      const written = await this.#write(handle, content, limit.maxBytes).catch(() => "cut_short" as const);
      if (typeof written === "string" || written.size !== (limit.exact ?? written.size)) {
        deleteChunks();
        return typeof written === "string" ? written : "cut_short";
      }
      this.sql.exec("UPDATE files SET info = ? WHERE handle = ?", JSON.stringify({ ...label, ...written }), handle);
      return { ...label, ...written };
    } finally {
      this.#receiving.delete(handle);
    }
  }

  chunk(handle: string, number: number): ArrayBuffer | undefined {
    const query = "SELECT bytes FROM file_chunks WHERE handle = ? AND number = ?";
    return this.sql.exec<{ bytes: ArrayBuffer }>(query, handle, number).toArray()[0]?.bytes;
  }

  /** Keeps files past their own lifetime, for a draft that will send them. */
  pin(draft: string, handles: string[], until: number): void {
    for (const handle of handles)
      this.sql.exec("INSERT OR REPLACE INTO file_pins VALUES (?, ?, ?)", draft, handle, until);
  }

  release(draft: string): void {
    this.sql.exec("DELETE FROM file_pins WHERE draft = ?", draft);
  }

  override sweep(now: number): number | undefined {
    const due = [this.expire("file_links", now), this.expire("file_pins", now)];
    this.sql.exec("DELETE FROM files WHERE expires_at <= ? AND handle NOT IN (SELECT handle FROM file_pins)", now);
    this.sql.exec("DELETE FROM file_chunks WHERE handle NOT IN (SELECT handle FROM files)");
    const { next } = this.sql.exec<{ next: number | null }>("SELECT min(expires_at) AS next FROM files").one();
    const times = [...due, next === null ? undefined : Math.max(next, now + 3_600_000)].filter(
      (time) => time !== undefined,
    );
    return times.length > 0 ? Math.min(...times) : undefined;
  }
}
