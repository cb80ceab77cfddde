import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { UserError } from "../../base/user-error.ts";
import { VERSION } from "../../base/version.ts";
import { mayContact, swapOrigin } from "../../config/origins.ts";

export const MAX_DOCUMENT_BYTES = 64_000_000;
const TIMEOUT_MS = 60_000;
const MAX_REDIRECTS = 5;

const hashOf = (bytes: Uint8Array) => createHash("sha256").update(bytes).digest("hex");

/** Thrown when a download differs from its pin. It fails even an optional service, so that someone reviews the change. */
export class DocumentChanged extends UserError {}

async function readCapped(response: Response, url: string): Promise<Uint8Array> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of response.body ?? []) {
    size += chunk.length;
    if (size > MAX_DOCUMENT_BYTES) throw new UserError(`${url} is over 64 MB. Save a smaller part of it as a file.`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

export async function download(url: string, origins: Record<string, string>, secretHeaders: Record<string, string>) {
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  let at = new URL(url);
  try {
    for (let hop = 0; hop <= MAX_REDIRECTS; hop++) {
      const target = swapOrigin(origins, at);
      if (!mayContact(origins, target))
        throw new UserError(`${at} is not https. Use an https URL, or save the document as a file.`);
      const headers = { "user-agent": `monban/${VERSION}`, ...(at.origin === new URL(url).origin && secretHeaders) };
      const response = await fetch(target, { headers, signal, redirect: "manual" });
      if (response.ok) return await readCapped(response, url);
      await response.body?.cancel();
      const location = response.headers.get("location");
      const advice = [401, 403].includes(response.status) ? "A private document needs `specHeaders`" : "Check the URL";
      if (!location) throw new UserError(`${url} answered HTTP ${response.status}. ${advice}.`);
      at = new URL(location, at);
    }
  } catch (error) {
    if (error instanceof UserError) throw error;
    // Do not pass on fetch's own message: it quotes an invalid header, which may be a secret.
    const { name, cause } = error as Error & { cause?: { code?: string } };
    throw new UserError(`${url} could not be downloaded (${cause?.code ?? name}). Check the URL and your connection.`);
  }
  throw new UserError(`${url} redirects more than ${MAX_REDIRECTS} times. Give the final URL.`);
}

/** Downloaded documents, pinned by hash in `monban.lock` and kept in `.monban/downloads`. */
export class Downloads {
  readonly #cache: string;
  readonly #origins: Record<string, string>;
  readonly #update: boolean;
  readonly #pinned: Record<string, string>;
  readonly #fetched = new Map<string, Promise<Uint8Array>>();
  readonly #used: Record<string, string> = {};

  constructor(folder: string, origins: Record<string, string>, pinned: Record<string, string>, update: boolean) {
    this.#cache = join(folder, ".monban", "downloads");
    this.#origins = origins;
    this.#update = update;
    this.#pinned = pinned;
  }

  async #load(url: string, headers: () => Record<string, string>): Promise<Uint8Array> {
    const pinned = this.#update ? undefined : this.#pinned[url];
    const cached =
      pinned && existsSync(join(this.#cache, pinned)) ? readFileSync(join(this.#cache, pinned)) : undefined;
    if (cached && hashOf(cached) === pinned) return cached;
    const bytes = await download(url, this.#origins, headers());
    if (pinned && hashOf(bytes) !== pinned)
      throw new DocumentChanged(
        `${url} has changed since monban.lock pinned it. Run "npx --no monban update" to accept that. It lists the changes only where .monban/downloads holds the pinned document.`,
      );
    return bytes;
  }

  read(url: string, headers: () => Record<string, string>): Promise<Uint8Array> {
    const loading = this.#fetched.get(url) ?? this.#load(url, headers);
    this.#fetched.set(url, loading);
    return loading;
  }

  /** Pins a download once it has proved to be a document. */
  keep(url: string, bytes: Uint8Array): void {
    const hash = hashOf(bytes);
    this.#used[url] = hash;
    mkdirSync(this.#cache, { recursive: true });
    writeFileSync(join(this.#cache, hash), bytes);
  }

  /** The hashes for the lock file. The pin of a failed download is kept, so that a later change is still noticed. */
  pins(): Record<string, string> {
    const kept = Object.entries(this.#pinned).filter(([url]) => this.#fetched.has(url));
    return { ...Object.fromEntries(kept), ...this.#used };
  }
}
