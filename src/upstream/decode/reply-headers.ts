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

/** The value of a header that holds one. Where both a proxy and the API set it, it arrives as `50, 50`. */
export function withoutRepeats(value: string): string {
  const half = value.slice(0, (value.length - 2) / 2);
  return value === `${half}, ${half}` ? half : value;
}

export const mediaTypeOf = (headers: Pick<Headers, "get">): string =>
  (headers.get("content-type") ?? "").split(";", 1)[0]?.trim().toLowerCase() ?? "";
