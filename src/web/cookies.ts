import { deleteCookie, getCookie, setCookie } from "hono/cookie";
import { seal, unseal } from "../state/sealing.ts";
import type { PageContext } from "./context.ts";

/** Not every browser keeps a `Secure` cookie from localhost, and all of them share cookies between its ports. */
function cookieFor(c: PageContext, name: string) {
  const { protocol, port } = new URL(c.env.gateway.origin);
  const secure = protocol === "https:";
  const options = { path: "/", httpOnly: true, sameSite: "Lax", secure } as const;
  return { key: secure ? `__Host-monban-${name}` : `monban-${port}-${name}`, options };
}

export const readCookie = (c: PageContext, name: string): string | undefined => getCookie(c, cookieFor(c, name).key);

export function writeCookie(c: PageContext, name: string, value: string, seconds?: number): void {
  const { key, options } = cookieFor(c, name);
  setCookie(c, key, value, { ...options, maxAge: seconds && Math.min(Math.ceil(seconds), 400 * 86_400) });
}

export function clearCookie(c: PageContext, name: string): void {
  const { key, options } = cookieFor(c, name);
  deleteCookie(c, key, options);
}

/** Returns the cookie's length. */
export async function writeSealed(c: PageContext, name: string, value: object, seconds: number): Promise<number> {
  const sealed = await seal(c.env.gateway.env, `cookie ${name}`, JSON.stringify([Date.now() + seconds * 1000, value]));
  writeCookie(c, name, sealed, seconds);
  return sealed.length;
}

export async function readSealed<T>(c: PageContext, name: string): Promise<T | undefined> {
  const text = await unseal(c.env.gateway.env, `cookie ${name}`, readCookie(c, name) ?? "");
  const [expiresAt, value] = text === undefined ? [0] : (JSON.parse(text) as [number, T]);
  return Date.now() < expiresAt ? value : undefined;
}
