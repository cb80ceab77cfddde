import type { Env } from "../state/env.ts";

/** Encrypts and authenticates text under `MONBAN_SECRET`, URL-safe. It opens only for the same `purpose`. */
export async function seal(_env: Env, _purpose: string, _text: string): Promise<string> {
  throw new Error("Sealing is not available.");
}

/** Undefined for anything that `seal` did not make for this purpose. */
export async function unseal(_env: Env, _purpose: string, _sealed: string): Promise<string | undefined> {
  return undefined;
}
