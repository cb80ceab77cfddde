import { UserError } from "../../base/user-error.ts";
import { VERSION } from "../../base/version.ts";
import { mayContact, swapOrigin } from "../../config/origins.ts";

const TIMEOUT_MS = 30_000;

/** A `fetch` that applies `origins`, refuses plain http, and follows no redirect, as the gateway will not either. */
export function guardedFetch(origins: Record<string, string>) {
  return async (url: string | URL, init: RequestInit = {}): Promise<Response> => {
    const target = swapOrigin(origins, url);
    if (!mayContact(origins, target)) throw new UserError(`${url} is not https. Use an https URL.`);
    const signal = AbortSignal.any([AbortSignal.timeout(TIMEOUT_MS), ...(init.signal ? [init.signal] : [])]);
    try {
      const headers = new Headers(init.headers);
      headers.set("user-agent", `monban/${VERSION}`);
      return await fetch(target, { ...init, headers, signal, redirect: "manual" });
    } catch (error) {
      // Do not pass on fetch's own message: it quotes an invalid header, which may be a secret.
      const { name, cause } = error as Error & { cause?: { code?: string } };
      throw new UserError(`${url} could not be reached (${cause?.code ?? name}). Check the URL and your connection.`);
    }
  };
}

/** An error's message, which may quote a server, as one short line for the terminal. */
export const printableMessage = (message: string): string => message.replace(/[\p{C}\s]+/gu, " ").slice(0, 200);
