import type { Call } from "../call.ts";

/** A request as it will stand on the wire, but for its credential. */
export interface Outgoing {
  method: string;
  url: string;
  /** Lower-case names. */
  headers: Record<string, string>;
  body?: string | Blob;
}

/** Pure. A file field of `input.body` holds a `File` by now. */
export function buildRequest({ service, route, operation, input }: Call): Outgoing {
  const path = route.path.replace(/\{([^}]+)\}/g, (_, name) => encodeURIComponent(String(input.path[name])));
  const query = String(new URLSearchParams(input.query as Record<string, string>));
  const url = `${operation.baseUrl ?? service.baseUrl}${path}${query && `?${query}`}`;
  const headers = input.headers as Record<string, string>;
  if (input.body === undefined) return { method: route.method, url, headers };
  return {
    method: route.method,
    url,
    headers: { ...headers, "content-type": "application/json" },
    body: JSON.stringify(input.body),
  };
}
