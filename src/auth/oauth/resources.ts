// Each MCP server is one OAuth resource (RFC 8707), named by its URL. Clients write that URL in several ways.
import type { ServerEntry } from "../../catalog/format.ts";
import type { Gateway } from "../../state/gateway.ts";

export const RESOURCE_METADATA_PATH = "/.well-known/oauth-protected-resource";

export const withoutFinalSlash = (url: string): string => (url.endsWith("/") ? url.slice(0, -1) : url);

export const resourceOf = ({ origin }: Gateway, { path }: ServerEntry): string => `${origin}${path}`;

/** The server that a client is offered first when it names none. */
export const defaultServer = ({ manifest: { servers } }: Gateway): ServerEntry | undefined =>
  servers.default ?? Object.values(servers)[0];

/**
 * Rewrites the `resource` parameters as the library expects them. A final slash is dropped, and so is the bare origin,
 * which names no server.
 */
export function normalizeResources({ origin }: Gateway, parameters: URLSearchParams): void {
  const resources = new Set(parameters.getAll("resource").map(withoutFinalSlash));
  parameters.delete("resource");
  for (const resource of resources)
    if (resource !== "" && resource.toLowerCase() !== origin) parameters.append("resource", resource);
}
