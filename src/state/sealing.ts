import { LRUCache } from "lru-cache";
import { sha256, utf8 } from "../base/bytes.ts";
import { readSecret, type Secrets } from "./secrets.ts";

const FORMAT = "1.";
const NONCE_BYTES = 12;
const BASE64URL = { alphabet: "base64url", omitPadding: true } as const;

const keys = new LRUCache<string, CryptoKey>({ max: 4 });

async function keyFrom(secret: string): Promise<CryptoKey> {
  const cached = keys.get(secret);
  if (cached) return cached;
  const material = await crypto.subtle.importKey("raw", utf8(secret), "HKDF", false, ["deriveKey"]);
  const derivation = { name: "HKDF", hash: "SHA-256", salt: utf8("monban"), info: utf8("sealing") };
  const cipher = { name: "AES-GCM", length: 256 };
  const key = await crypto.subtle.deriveKey(derivation, material, cipher, false, ["encrypt", "decrypt"]);
  keys.set(secret, key);
  return key;
}

/**
 * Encrypts and authenticates text under `MONBAN_SECRET`. The result is URL-safe, and opens only for the same `purpose`.
 * A sealed value that is stored needs a step in web/admin/rotation.ts, or changing the secret would lose it.
 */
export async function seal(env: Secrets, purpose: string, text: string): Promise<string> {
  const iv = crypto.getRandomValues(new Uint8Array(NONCE_BYTES));
  const cipher = { name: "AES-GCM", iv, additionalData: utf8(purpose) };
  const encrypted = await crypto.subtle.encrypt(cipher, await keyFrom(env.MONBAN_SECRET), utf8(text));
  return `${FORMAT}${iv.toBase64(BASE64URL)}${new Uint8Array(encrypted).toBase64(BASE64URL)}`;
}

/** Tells one `MONBAN_SECRET` from another without revealing it. */
export async function secretId(env: Secrets): Promise<string> {
  return (await sha256(`monban secret id\n${env.MONBAN_SECRET}`)).slice(0, 16);
}

async function decrypt(secret: string | undefined, purpose: string, sealed: string): Promise<string | undefined> {
  if (!secret || !sealed.startsWith(FORMAT)) return undefined;
  const key = await keyFrom(secret);
  try {
    const bytes = Uint8Array.fromBase64(sealed.slice(FORMAT.length), BASE64URL);
    const cipher = { name: "AES-GCM", iv: bytes.subarray(0, NONCE_BYTES), additionalData: utf8(purpose) };
    const plain = await crypto.subtle.decrypt(cipher, key, bytes.subarray(NONCE_BYTES));
    return new TextDecoder("utf-8", { fatal: false, ignoreBOM: true }).decode(plain);
  } catch {
    return undefined;
  }
}

/** Undefined for anything that `seal` did not make for this purpose, under this secret or the one before it. */
export async function unseal(env: Secrets, purpose: string, sealed: string): Promise<string | undefined> {
  return (
    (await decrypt(env.MONBAN_SECRET, purpose, sealed)) ??
    decrypt(readSecret(env, "MONBAN_SECRET_PREVIOUS"), purpose, sealed)
  );
}
