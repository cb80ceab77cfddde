import type { ServerEntry } from "./format.ts";

/** The name and URL under which an MCP client registers a server. */
export interface Endpoint {
  name: string;
  url: string;
}

export function endpointOf(origin: string, { name, path }: Pick<ServerEntry, "name" | "path">): Endpoint {
  return { name: name === "default" ? "monban" : name, url: `${origin}${path}` };
}

// A host name may contain characters that are special to a shell.
const shellQuote = (url: string) => (/^[\w:/.-]+$/.test(url) ? url : `'${url.replaceAll("'", "'\\''")}'`);

export const claudeCodeLine = ({ name, url }: Endpoint): string =>
  `claude mcp add --transport http ${name} ${shellQuote(url)}`;

export const codexLines = ({ name, url }: Endpoint): string =>
  `codex mcp add ${name} --url ${shellQuote(url)}\ncodex mcp login ${name}`;

export function mcpJson(endpoints: Endpoint[]): string {
  const mcpServers = Object.fromEntries(endpoints.map(({ name, url }) => [name, { type: "http", url }]));
  return JSON.stringify({ mcpServers }, null, 2);
}
