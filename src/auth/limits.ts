import { sha256, utf8 } from "../base/bytes.ts";
import { directory } from "../state/env.ts";
import type { Gateway } from "../state/gateway.ts";

const WINDOW_MS = { registrationsPerHour: 3_600_000, signInsPerMinute: 60_000, adminKeyFailuresPerHour: 3_600_000 };

/** The client's IPv4 address, or its IPv6 /64 prefix, because one subscriber can use any address in that range. */
function networkOf(request: Request): string {
  const address = request.headers.get("cf-connecting-ip") ?? "";
  if (!address.includes(":")) return address;
  const [head = [], tail = []] = address.split("::").map((half) => half.split(":"));
  const omittedGroups = Array(Math.max(0, 8 - head.length - tail.length)).fill("0");
  return [...head, ...omittedGroups, ...tail].slice(0, 4).join(":");
}

/** Counts an attempt from the client's address. Past the limit, returns the seconds that the client must wait. */
export async function throttled(
  gateway: Gateway,
  request: Request,
  limit: keyof typeof WINDOW_MS,
  countAttempt = true,
): Promise<number | undefined> {
  const key = `${limit} ${(await sha256(networkOf(request))).slice(0, 16)}`;
  return directory(gateway.env).throttle.attempt(
    key,
    gateway.manifest.config.limits[limit],
    WINDOW_MS[limit],
    countAttempt,
  );
}

/** Whether `key` is the admin key. After too many wrong keys even the right one is refused, so guessing reveals nothing. */
export async function checkAdminKey(
  gateway: Gateway,
  request: Request,
  key: string,
): Promise<boolean | { retryAfter: number }> {
  const [given, expected] = await Promise.all([sha256(key.trim()), sha256(gateway.env.MONBAN_ADMIN_KEY.trim())]);
  const isCorrect = crypto.subtle.timingSafeEqual(utf8(given), utf8(expected));
  const retryAfter = await throttled(gateway, request, "adminKeyFailuresPerHour", !isCorrect);
  return retryAfter ? { retryAfter } : isCorrect;
}
