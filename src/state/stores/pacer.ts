import type { Secrets } from "../secrets.ts";
import { Store } from "./store.ts";

const MIGRATIONS = [
  `CREATE TABLE departures (bucket TEXT NOT NULL, number INTEGER NOT NULL, time INTEGER NOT NULL,
    expires_at INTEGER NOT NULL, PRIMARY KEY (bucket, number)) WITHOUT ROWID`,
];

const POLL_MS = 25;

export interface PaceRequest {
  service: string;
  rates: { bucket: string; count: number; ms: number }[];
  gapMs?: number;
  /** How long the caller can wait. */
  maxWaitMs: number;
  /** How long its request can last. After that, its slot is freed even if the caller never released it. */
  leaseMs: number;
}

/** Permission to send after `delayMs`, or a refusal that says how long the wait would have been. */
export type Turn = { delayMs: number; ticket?: string } | { retryAfterMs: number };

/**
 * The one slot of an upstream that takes a request at a time. It is taken until `until`: by the request that has
 * `ticket`, or else by the gap after a request. `typicalMs` is a moving average of how long requests last.
 */
type Slot = { ticket?: string; since: number; until: number; typicalMs?: number };

/** The queue in front of one upstream. */
export class Pacer extends Store {
  /** The tickets of the callers who wait for the slot. Their calls keep this object in memory. */
  #waiting: string[] = [];

  constructor(state: DurableObjectState, env: Secrets) {
    super(state, env, "pace", MIGRATIONS);
  }

  #slot(): Slot & { typicalMs: number } {
    return { since: 0, until: 0, typicalMs: 0, ...this.storage.kv.get<Slot>("pace:hold") };
  }

  #lastRequest(bucket: string): { number: number; time: number } {
    const query = "SELECT number, time FROM departures WHERE bucket = ? ORDER BY number DESC LIMIT 1";
    return this.sql.exec<{ number: number; time: number }>(query, bucket).toArray()[0] ?? { number: 0, time: 0 };
  }

  #earliestSendTime({ service, rates }: PaceRequest): number {
    const times = rates.map(({ bucket, count, ms }) => {
      const last = this.#lastRequest(bucket);
      const query = "SELECT time FROM departures WHERE bucket = ? AND number = ?";
      const [oldest] = this.sql.exec<{ time: number }>(query, bucket, last.number - count + 1);
      return Math.max(last.time, oldest ? oldest.time + ms : 0);
    });
    return Math.max(Date.now(), this.storage.kv.get<number>(`pace:blocked:${service}`) ?? 0, ...times);
  }

  #reserveSendTime(request: PaceRequest, deadline: number): Turn {
    const time = this.#earliestSendTime(request);
    const delayMs = time - Date.now();
    if (time > deadline) return { retryAfterMs: delayMs };
    for (const [bucket, rates] of Map.groupBy(request.rates, (rate) => rate.bucket)) {
      const expiresAt = time + Math.max(...rates.map(({ ms }) => ms));
      this.sql.exec(
        "INSERT INTO departures VALUES (?, ?, ?, ?)",
        bucket,
        this.#lastRequest(bucket).number + 1,
        time,
        expiresAt,
      );
    }
    return { delayMs };
  }

  async #waitForSlot(request: PaceRequest, gapMs: number, deadline: number): Promise<Turn> {
    const slot = this.#slot();
    const { typicalMs } = slot;
    const freeAt = slot.ticket
      ? Math.min(slot.until, Math.max(Date.now(), slot.since + typicalMs) + gapMs)
      : slot.until;
    const expected = Math.max(freeAt, this.#earliestSendTime(request)) + this.#waiting.length * (gapMs + typicalMs);
    if (expected > deadline) return { retryAfterMs: expected - Date.now() };
    const ticket = crypto.randomUUID();
    this.#waiting.push(ticket);
    const isTurn = () => this.#waiting[0] === ticket && Date.now() >= this.#slot().until;
    while (!isTurn() && Date.now() < deadline) await scheduler.wait(POLL_MS);
    const turn = isTurn()
      ? this.#reserveSendTime(request, deadline)
      : { retryAfterMs: this.#waiting.length * (gapMs + typicalMs) };
    this.#waiting = this.#waiting.filter((other) => other !== ticket);
    if ("retryAfterMs" in turn) return turn;
    const since = Date.now() + turn.delayMs;
    this.storage.kv.put("pace:hold", {
      ticket,
      since,
      until: since + request.leaseMs + gapMs,
      typicalMs: this.#slot().typicalMs,
    });
    return { ...turn, ticket };
  }

  async enter(request: PaceRequest): Promise<Turn> {
    const deadline = Date.now() + request.maxWaitMs;
    const turn =
      request.gapMs === undefined
        ? this.#reserveSendTime(request, deadline)
        : await this.#waitForSlot(request, request.gapMs, deadline);
    if (request.rates.length > 0) await this.sweepBy(Date.now() + 3_600_000);
    return turn;
  }

  /** Frees the slot once a reply has ended. The gap before the next request counts from now. */
  leave(ticket: string, gapMs: number): void {
    const slot = this.#slot();
    if (slot.ticket !== ticket) return;
    const typicalMs = (3 * slot.typicalMs + Math.max(0, Date.now() - slot.since)) / 4;
    this.storage.kv.put("pace:hold", { since: Date.now(), until: Date.now() + gapMs, typicalMs });
  }

  /** Makes every caller of a service wait, after the upstream has throttled one of them. */
  block(service: string, ms: number): void {
    const key = `pace:blocked:${service}`;
    this.storage.kv.put(key, Math.max(Date.now() + ms, this.storage.kv.get<number>(key) ?? 0));
  }

  override sweep(now: number): number | undefined {
    return this.expire("departures", now) && now + 3_600_000;
  }
}
