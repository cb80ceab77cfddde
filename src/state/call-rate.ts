import { LRUCache } from "lru-cache";

const WINDOW_SECONDS = 60;

interface Usage {
  /** Calls that this isolate admitted, by the second, oldest first. */
  seconds: { second: number; calls: number }[];
  here: number;
  /** What the user's object last said of other isolates. */
  elsewhere: { calls: number; second: number };
}

const usage = new LRUCache<string, Usage>({ max: 10_000 });

let isolateId: string | undefined;
export const ISOLATE = {
  // Workers allow no random value while a module starts.
  get id(): string {
    isolateId ??= crypto.randomUUID();
    return isolateId;
  },
};

const thisSecond = () => Math.floor(Date.now() / 1000);

export function noteCallsElsewhere(userId: string, calls: number): void {
  const known = usage.get(userId);
  if (known) known.elsewhere = { calls, second: thisSecond() };
}

/** Counts a call against a sliding minute. Past the limit it counts nothing, and returns the seconds to wait. */
export function takeCall(userId: string, limit: number): number | undefined {
  const second = thisSecond();
  const known = usage.get(userId) ?? { seconds: [], here: 0, elsewhere: { calls: 0, second } };
  usage.set(userId, known);
  const { seconds, elsewhere } = known;
  while (seconds[0] && seconds[0].second <= second - WINDOW_SECONDS) known.here -= seconds.shift()?.calls ?? 0;
  const others = elsewhere.second > second - WINDOW_SECONDS ? elsewhere.calls : 0;
  if (known.here + others >= limit) return (seconds[0]?.second ?? elsewhere.second) + WINDOW_SECONDS - second;
  const latest = seconds.at(-1);
  if (latest?.second === second) latest.calls++;
  else seconds.push({ second, calls: 1 });
  known.here++;
  return undefined;
}
