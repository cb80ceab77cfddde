import { type ReplyHeaders, withoutRepeats } from "../decode/reply-headers.ts";

const EPOCH_SECONDS = 1e9;
const EPOCH_MS = 1e12;

/** A number of seconds, a Unix time in seconds or milliseconds, or a date. */
function secondsUntil(header: string): number {
  const text = withoutRepeats(header);
  const number = /^\d+(\.\d+)?$/.test(text.trim()) ? Number(text) : undefined;
  if (number !== undefined && number < EPOCH_SECONDS) return number;
  const time = number === undefined ? Date.parse(text) : number < EPOCH_MS ? number * 1000 : number;
  return (time - Date.now()) / 1000;
}

function resets(headers: ReplyHeaders): number[] {
  const named = [...headers].flatMap(([name, value]) => {
    if (!/^(x-)?rate-?limit-reset/.test(name)) return [];
    // Of several windows, only one that is used up says how long to wait.
    return Number(headers.get(name.replace("reset", "remaining")) ?? 0) > 0 ? [] : [secondsUntil(value)];
  });
  const policies = (headers.get("ratelimit") ?? "").split(",").filter((item) => /\br=0\b/.test(item));
  return [...named, ...policies.map((item) => Number(/\bt=(\d+)/.exec(item)?.[1]))];
}

/** The whole seconds that the upstream asks us to wait. Reset headers count only on a reply that throttles. */
export function retryAfterOf(headers: ReplyHeaders, throttled: boolean): number | undefined {
  const stated = headers.get("retry-after");
  const waits = (stated ? [secondsUntil(stated)] : throttled ? resets(headers) : []).filter(Number.isFinite);
  return waits.length > 0 ? Math.max(0, Math.ceil(Math.max(...waits))) : undefined;
}
