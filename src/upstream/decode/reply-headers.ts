/** A reply's headers. A call reads them a dozen times, and each read of the runtime's own `Headers` leaves JavaScript. */
export class ReplyHeaders {
  readonly #values = new Map<string, string>();

  constructor(headers: Iterable<[name: string, value: string]>) {
    for (const [name, value] of headers) this.#values.set(name.toLowerCase(), value);
  }

  get(name: string): string | null {
    return this.#values.get(name.toLowerCase()) ?? null;
  }

  has(name: string): boolean {
    return this.get(name) !== null;
  }

  /** Gives each name in lower case. */
  [Symbol.iterator](): Iterator<[name: string, value: string]> {
    return this.#values.entries();
  }
}

export const mediaTypeOf = (headers: Pick<Headers, "get">): string =>
  (headers.get("content-type") ?? "").split(";", 1)[0]?.trim().toLowerCase() ?? "";
