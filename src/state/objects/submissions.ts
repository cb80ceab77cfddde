import { RpcTarget } from "cloudflare:workers";

const KEEP_MS = 30_000;
const MAX_ENTRIES = 2000;

/** The redirect that answered a form. */
export interface FormRedirect {
  location: string;
  cookies: string[];
}

/**
 * The forms that were posted in the last half minute, so that a double click acts once. They are kept in memory
 * only, because an answer can hold a new token.
 */
export class Submissions extends RpcTarget {
  readonly #entries = new Map<string, PromiseWithResolvers<FormRedirect | "unknown" | undefined>>();

  /** "first" for a new submission, which must then be finished. A repeat waits for the first one's answer. */
  async begin(key: string): Promise<"first" | "unknown" | FormRedirect> {
    const earlier = this.#entries.get(key);
    if (earlier) return (await earlier.promise) ?? this.begin(key);
    if (this.#entries.size >= MAX_ENTRIES) return "first";
    const entry = Promise.withResolvers<FormRedirect | "unknown" | undefined>();
    this.#entries.set(key, entry);
    // The timer also keeps the object in memory.
    setTimeout(() => {
      entry.resolve("unknown");
      if (this.#entries.get(key) === entry) this.#entries.delete(key);
    }, KEEP_MS);
    return "first";
  }

  /** Records a submission's answer. Pass none for a form that was refused, so that a repeat is handled as new. */
  finish(key: string, answer?: FormRedirect): void {
    this.#entries.get(key)?.resolve(answer);
    if (!answer) this.#entries.delete(key);
  }
}
