import { createHash } from "node:crypto";
import { type Route, routeKey } from "../catalog/format.ts";
import { fillPath } from "../catalog/match.ts";
import type { Config } from "../config/schema.ts";
import type { CompiledOperation } from "./compilation.ts";
import type { Curation } from "./curate.ts";

// One client drops a tool whose name reaches 60 characters with the server's.
const MAX_NAME_LENGTH = 48;

export const FIXED_TOOLS = [
  ...["search", "describe", "api_list_paths", "api_get", "api_post", "api_put", "api_patch", "api_delete"],
  ...["commit", "drafts", "upload_link", "current_user", "auth_status", "authenticate", "clear_auth", "server_info"],
];

const snakeCase = (text: string) =>
  text
    .replace(/([a-z\d])([A-Z])|([A-Z])([A-Z][a-z])/g, "$1$3_$2$4")
    .toLowerCase()
    .replace(/[^a-z\d]+/g, "_")
    .replace(/^_|_$/g, "");

/** Appends a hash of the operation's method and path, so that the name does not depend on other operations. */
function withHashSuffix(name: string, route: Route, length: number): string {
  const hash = createHash("sha256").update(routeKey(route)).digest("hex").slice(0, 6);
  return `${name.slice(0, length - hash.length - 1).replace(/_$/, "")}_${hash}`;
}

function wantedName(route: Route, length: number): string {
  const source = /[a-z]/i.test(route.id ?? "")
    ? (route.id ?? "")
    : `${route.method} ${fillPath(route.path, (name) => `by_${name}`)}`;
  const name = snakeCase(source);
  const lossy = /[^ -~]/.test(source) || name.length > length || FIXED_TOOLS.includes(name);
  return lossy ? withHashSuffix(name, route, length) : name;
}

/** An MCP tool's own name, changed only where clients would refuse it. */
export function fittedName(given: string, route: Route, length: number): string {
  const name = /[a-z\d]/i.test(given) ? given.replace(/[^\w-]/g, "_") : "tool";
  return /[^ -~]/.test(given) || name.length > length ? withHashSuffix(name, route, length) : name;
}

/** The room that the servers' prefixes leave for a name. Undefined where no server has a tool for each operation. */
export function maxToolNameLength(config: Config, service: string): number | undefined {
  const servers = Object.values(config.servers).filter(
    (each) => each.tools === "operations" && (each.services?.includes(service) ?? true),
  );
  if (servers.length === 0) return undefined;
  return MAX_NAME_LENGTH - Math.max(...servers.map(({ prefix }) => (prefix ? prefix.length + 1 : 0)));
}

/** Sets `route.tool`, where a server offers this service as one tool for each operation. */
export function nameTools(
  { config, warn, mistake }: Curation["loaded"],
  service: string,
  operations: CompiledOperation[],
): void {
  const length = maxToolNameLength(config, service);
  if (length === undefined) return;
  // In a clash, only a configured name stays as it is. Otherwise a new operation could take over an old name.
  for (const [wanted, clashing] of Map.groupBy(
    operations,
    ({ route, operation }) =>
      operation.name ?? (operation.mcp ? fittedName(operation.mcp.name, route, length) : wantedName(route, length)),
  )) {
    for (const { route, operation } of clashing)
      route.tool = clashing.length === 1 || operation.name ? wanted : withHashSuffix(wanted, route, length);
    if (clashing.length === 1) continue;
    const all = `${clashing.map(({ route }) => routeKey(route)).join(" and ")} want the same tool name, ${wanted}`;
    if (clashing.filter(({ operation }) => operation.name).length > 1)
      throw mistake(["services", service, "operations"], `${all}. Give each its own.`);
    warn(`${service}: ${all}, and are ${clashing.map(({ route }) => route.tool).join(" and ")}. Set \`name\` on each.`);
  }
}
