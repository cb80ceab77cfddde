export function isLoopback(url: URL): boolean {
  return /^(localhost|127(\.\d{1,3}){3}|\[::1\])$/.test(url.hostname);
}

export function isSecure(url: URL): boolean {
  return url.protocol === "https:" || (url.protocol === "http:" && isLoopback(url));
}

/**
 * Whether monban may send a request to `url`, an address that `swapOrigin` returned. Plain http is allowed only on
 * loopback and for the origins in `allowHttp`, which `withHttpOrigins` has added to `origins`.
 */
export function mayContact(origins: Readonly<Record<string, string>>, url: URL): boolean {
  return isSecure(url) || Object.values(origins).includes(url.origin);
}

/** Adds each origin of `allowHttp` as a swap for itself, so that code which has `origins` needs no second setting. */
export function withHttpOrigins(origins: Record<string, string>, allowHttp: string[]): Record<string, string> {
  return { ...Object.fromEntries(allowHttp.map((origin) => [origin, origin])), ...origins };
}

/** The address to contact for `url`, after the configuration's `origins`. */
export function swapOrigin(origins: Readonly<Record<string, string>>, url: string | URL): URL {
  const original = new URL(url);
  const swapped = origins[original.origin];
  return swapped ? new URL(`${swapped}${original.pathname}${original.search}`) : original;
}
