export function isLoopback(url: URL): boolean {
  return /^(localhost|127(\.\d{1,3}){3}|\[::1\])$/.test(url.hostname);
}

export function isSecure(url: URL): boolean {
  return url.protocol === "https:" || (url.protocol === "http:" && isLoopback(url));
}

/** The address to contact for `url`, after the configuration's `origins`. */
export function swapOrigin(origins: Readonly<Record<string, string>>, url: string | URL): URL {
  const original = new URL(url);
  const swapped = origins[original.origin];
  return swapped ? new URL(`${swapped}${original.pathname}${original.search}`) : original;
}
