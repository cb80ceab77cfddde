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
  patienceMs: number;
  /** How long its request can last, after which a caller that vanished is taken to be done. */
  leaseMs: number;
}

/** Leave after `delayMs`, or be refused with the wait that it would have been. */
export type Turn = { delayMs: number; ticket?: string } | { retryAfterMs: number };

type Hold = { ticket?: string; since: number; until: number };

/** The queue in front of one upstream. */
export class Pacer extends Store {
  #waiting: string[] = [];
  #typicalMs = 0;

  constructor(state: DurableObjectState, env: Secrets) {
    super(state, env, "pace", MIGRATIONS);
  }

  #hold(): Hold {
    return this.storage.kv.get<Hold>("pace:hold") ?? { since: 0, until: 0 };
  }

  #last(bucket: string): { number: number; time: number } {
    const query = "SELECT number, time FROM departures WHERE bucket = ? ORDER BY number DESC LIMIT 1";
    return this.sql.exec<{ number: number; time: number }>(query, bucket).toArray()[0] ?? { number: 0, time: 0 };
  }

  #earliest({ service, rates }: PaceRequest): number {
    const times = rates.map(({ bucket, count, ms }) => {
      const last = this.#last(bucket);
      const query = "SELECT time FROM departures WHERE bucket = ? AND number = ?";
      const [oldest] = this.sql.exec<{ time: number }>(query, bucket, last.number - count + 1);
      return Math.max(last.time, oldest ? oldest.time + ms : 0);
    });
    return Math.max(Date.now(), this.storage.kv.get<number>(`pace:blocked:${service}`) ?? 0, ...times);
  }

  #book(request: PaceRequest, latest: number): Turn {
    const time = this.#earliest(request);
    const delayMs = time - Date.now();
    if (time > latest) return { retryAfterMs: delayMs };
    for (const [bucket, rates] of Map.groupBy(request.rates, (rate) => rate.bucket)) {
      const expiresAt = time + Math.max(...rates.map(({ ms }) => ms));
      this.sql.exec(
        "INSERT INTO departures VALUES (?, ?, ?, ?)",
        bucket,
        this.#last(bucket).number + 1,
        time,
        expiresAt,
      );
    }
    return { delayMs };
  }

  async #queue(request: PaceRequest, gapMs: number, latest: number): Promise<Turn> {
    const hold = this.#hold();
    const freeAt = hold.ticket
      ? Math.min(hold.until, Math.max(Date.now(), hold.since + this.#typicalMs) + gapMs)
      : hold.until;
    const expected = Math.max(freeAt, this.#earliest(request)) + this.#waiting.length * (gapMs + this.#typicalMs);
    if (expected > latest) return { retryAfterMs: expected - Date.now() };
    const ticket = crypto.randomUUID();
    this.#waiting.push(ticket);
    const isTurn = () => this.#waiting[0] === ticket && Date.now() >= this.#hold().until;
    while (!isTurn() && Date.now() < latest) await scheduler.wait(POLL_MS);
    const turn = isTurn()
      ? this.#book(request, latest)
      : { retryAfterMs: this.#waiting.length * (gapMs + this.#typicalMs) };
    this.#waiting = this.#waiting.filter((other) => other !== ticket);
    if ("retryAfterMs" in turn) return turn;
    const since = Date.now() + turn.delayMs;
    this.storage.kv.put("pace:hold", { ticket, since, until: since + request.leaseMs + gapMs });
    return { ...turn, ticket };
  }

  async enter(request: PaceRequest): Promise<Turn> {
    const latest = Date.now() + request.patienceMs;
    const turn =
      request.gapMs === undefined ? this.#book(request, latest) : await this.#queue(request, request.gapMs, latest);
    if (request.rates.length > 0) await this.sweepBy(Date.now() + 3_600_000);
    return turn;
  }

  /** The reply has ended, and the gap counts from now. */
  leave(ticket: string, gapMs: number): void {
    const hold = this.#hold();
    if (hold.ticket !== ticket) return;
    this.#typicalMs = (3 * this.#typicalMs + Math.max(0, Date.now() - hold.since)) / 4;
    this.storage.kv.put("pace:hold", { since: Date.now(), until: Date.now() + gapMs });
  }

  /** The upstream throttled one caller, so all of them wait. */
  block(service: string, ms: number): void {
    const key = `pace:blocked:${service}`;
    this.storage.kv.put(key, Math.max(Date.now() + ms, this.storage.kv.get<number>(key) ?? 0));
  }

  override sweep(now: number): number | undefined {
    return this.expire("departures", now) && now + 3_600_000;
  }
}
