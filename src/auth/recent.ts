import { LRUCache } from "lru-cache";

/** How long an isolate trusts what it read of a user, and so how long a revocation can take to apply there. */
const TRUST_MS = 30_000;

// When this isolate last changed a user. What it read before then is stale, even if the read ended later.
const changes = new LRUCache<string, number>({ max: 10_000 });
let clock = 0;

export function forgetUser(userId: string): void {
  changes.set(userId, ++clock);
}

/** Taken before a read, and given to `Recent.set` with its result. */
export const beforeReading = (): number => clock;

/** What this isolate has lately read from users' objects. A repeated request then needs no call to them. */
export class Recent<T> {
  readonly #entries = new LRUCache<string, { value: T; userId: string; until: number; readAt: number }>({ max: 5000 });

  get(key: string): T | undefined {
    const entry = this.#entries.get(key);
    return entry && Date.now() < entry.until && (changes.get(entry.userId) ?? 0) <= entry.readAt
      ? entry.value
      : undefined;
  }

  set(key: string, userId: string, value: T, readAt: number, expiresAt = Number.POSITIVE_INFINITY): void {
    this.#entries.set(key, { value, userId, readAt, until: Math.min(expiresAt, Date.now() + TRUST_MS) });
  }
}
