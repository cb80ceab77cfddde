import { sha256, utf8 } from "../base/bytes.ts";
import { directory } from "../state/env.ts";
import type { Gateway } from "../state/gateway.ts";

const WINDOWS = { registrationsPerHour: 3_600_000, signInsPerMinute: 60_000, adminKeyFailuresPerHour: 3_600_000 };

/** One subscriber has a whole IPv6 /64. */
function networkOf(request: Request): string {
  const address = request.headers.get("cf-connecting-ip") ?? "";
  if (!address.includes(":")) return address;
  const [head = [], tail = []] = address.split("::").map((half) => half.split(":"));
  return [...head, ...Array(Math.max(0, 8 - head.length - tail.length)).fill("0"), ...tail].slice(0, 4).join(":");
}

/** The seconds that this network address must wait, if it is past the limit. */
export async function throttled(
  gateway: Gateway,
  request: Request,
  limit: keyof typeof WINDOWS,
  counts = true,
): Promise<number | undefined> {
  const key = `${limit} ${(await sha256(networkOf(request))).slice(0, 16)}`;
  return directory(gateway.env).throttle.attempt(key, gateway.manifest.config.limits[limit], WINDOWS[limit], counts);
}

/** Past the limit even the right key is refused, so that guessing learns nothing. */
export async function checkAdminKey(
  gateway: Gateway,
  request: Request,
  key: string,
): Promise<boolean | { retryAfter: number }> {
  const [given, wanted] = await Promise.all([sha256(key.trim()), sha256(gateway.env.MONBAN_ADMIN_KEY.trim())]);
  const right = crypto.subtle.timingSafeEqual(utf8(given), utf8(wanted));
  const retryAfter = await throttled(gateway, request, "adminKeyFailuresPerHour", !right);
  return retryAfter ? { retryAfter } : right;
}
