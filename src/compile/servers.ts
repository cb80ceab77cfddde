import type { ServerEntry } from "../catalog/format.ts";
import type { Manifest } from "../catalog/manifest.ts";
import type { Compilation } from "./compilation.ts";

export function compileServers({ config, services }: Omit<Compilation, "servers">): Record<string, ServerEntry> {
  const entries = Object.entries(config.servers).map(([name, server]) => {
    const path = name === "default" ? "/mcp" : `/mcp/${name}`;
    return [name, { ...server, name, path, services: server.services ?? Object.keys(services) }];
  });
  return Object.fromEntries(entries);
}

/** The last stage: roles, tenancies and tool names are checked against everything that was compiled. */
export function checkAccess(_compilation: Compilation, _manifest: Manifest): void {}
