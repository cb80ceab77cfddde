import { LRUCache } from "lru-cache";

const WINDOW_SECONDS = 60;

interface Usage {
  /** Calls that this isolate admitted, by the second, oldest first. */
  seconds: { second: number; calls: number }[];
  /** The sum of the calls in `seconds`. */
  total: number;
  /** The calls that other isolates admitted, as the user's object last reported them. */
  elsewhere: { calls: number; second: number };
}

const usageByUser = new LRUCache<string, Usage>({ max: 10_000 });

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
  const usage = usageByUser.get(userId);
  if (usage) usage.elsewhere = { calls, second: thisSecond() };
}

/** Counts a call against a sliding minute. Past the limit it counts nothing, and returns the seconds to wait. */
export function takeCall(userId: string, limit: number): number | undefined {
  const second = thisSecond();
  const usage = usageByUser.get(userId) ?? { seconds: [], total: 0, elsewhere: { calls: 0, second } };
  usageByUser.set(userId, usage);
  const { seconds, elsewhere } = usage;
  while (seconds[0] && seconds[0].second <= second - WINDOW_SECONDS) usage.total -= seconds.shift()?.calls ?? 0;
  const others = elsewhere.second > second - WINDOW_SECONDS ? elsewhere.calls : 0;
  if (usage.total + others >= limit) return (seconds[0]?.second ?? elsewhere.second) + WINDOW_SECONDS - second;
  const latest = seconds.at(-1);
  if (latest?.second === second) latest.calls++;
  else seconds.push({ second, calls: 1 });
  usage.total++;
  return undefined;
}
