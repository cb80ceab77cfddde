import { mapValues } from "../base/json.ts";
import { type Route, routeKey, SCRIPT_TOOL, type ServerEntry, toolName } from "../catalog/format.ts";
import type { NarrowTool } from "../catalog/narrow-tool.ts";
import { operationsOf, type SavedScript } from "../catalog/saved-script.ts";
import { covers } from "../catalog/selector.ts";
import type { Server } from "../config/access.ts";
import type { Compilation } from "./compilation.ts";
import { FIXED_TOOLS } from "./tool-names.ts";

type Stage = Omit<Compilation, "servers">;

/** What each narrow tool or saved script calls, by its key. */
type OperationsByTool = Record<string, { service: string; route: Route }[]>;

const MAX_TOOLS = 80;

export function offeredBy(server: ServerEntry, { services }: Stage) {
  return server.services.flatMap((service) =>
    (services[service]?.operations ?? [])
      .filter(
        ({ route }) => covers(server, service, route) && route.writes !== "deny" && !(server.readOnly && route.writes),
      )
      .map(({ route }) => ({ service, route })),
  );
}

function offersScripts({ config, services, warn }: Stage, server: ServerEntry): boolean {
  if (!server.scripts || server.tools !== "generic" || server.services.length === 0) return false;
  const tenantTools = server.allServices.flatMap((name) => {
    const { list, current, set } = config.tenants[services[name]?.entry.tenancy ?? ""]?.tools ?? {};
    return [list, current, set];
  });
  if (![...Object.keys(server.narrowTools), ...tenantTools].includes(SCRIPT_TOOL)) return true;
  warn(
    `${server.path} has a tool of yours named ${SCRIPT_TOOL}, so it offers no scripts. Rename that tool, or set \`scripts: false\` on the server.`,
  );
  return false;
}

function entryFor(stage: Stage, name: string, server: Server, tools: OperationsByTool): ServerEntry {
  const services = (server.services ?? (server.narrowTools ? [] : Object.keys(stage.services))).filter(
    (each) => stage.services[each],
  );
  const keys = Object.keys(tools).filter((key) => {
    const isCovered = tools[key]?.every(
      ({ service, route }) => services.includes(service) && covers(server, service, route),
    );
    return server.narrowTools?.includes(key) ?? isCovered;
  });
  // A tool that is already named for this prefix does not get it twice.
  const unprefixed = (key: string) =>
    server.prefix && key.startsWith(`${server.prefix}_`) ? key.slice(server.prefix.length + 1) : key;
  const narrowTools = Object.fromEntries(keys.map((key) => [unprefixed(key), key]));
  if (Object.keys(narrowTools).length < keys.length)
    throw stage.mistake(["servers", name], "two narrow tools have one name here. Rename one.");
  const allServices = [
    ...new Set([...services, ...keys.flatMap((key) => tools[key]?.map(({ service }) => service) ?? [])]),
  ];
  const entry = {
    ...server,
    name,
    path: name === "default" ? "/mcp" : `/mcp/${name}`,
    services,
    narrowTools,
    allServices,
  };
  return { ...entry, scripts: offersScripts(stage, entry) };
}

function checkToolNames(stage: Stage, server: ServerEntry): void {
  const tenancies = new Set(server.allServices.flatMap((name) => stage.services[name]?.entry.tenancy ?? []));
  const perOperation = server.tools === "operations" ? offeredBy(server, stage) : [];
  const named = [
    ...FIXED_TOOLS.map((tool) => [tool, "a tool of monban's own"]),
    ...[...tenancies].flatMap((name) => {
      const { list, current, set } = stage.config.tenants[name]?.tools ?? {};
      return [list, current, set].map((tool) => [tool, `tenants.${name}`]);
    }),
    ...Object.entries(server.narrowTools).map(([tool, key]) => [
      tool,
      `${key in stage.config.savedScripts ? "savedScripts" : "narrowTools"}.${key}`,
    ]),
    ...perOperation.map(({ service, route }) => [route.tool, `${routeKey(route)} of ${service}`]),
  ];
  const owners = new Map<string, string>();
  for (const [tool = "", owner = ""] of named) {
    const path = ["servers", server.name];
    if (owners.has(tool))
      throw stage.mistake(path, `the tool name ${tool} belongs to both ${owners.get(tool)} and ${owner}. Rename one.`);
    if (toolName(server, tool).length > 64)
      throw stage.mistake(path, `${toolName(server, tool)} is over 64 characters. Shorten it or the prefix.`);
    owners.set(tool, owner);
  }
  if (perOperation.length > MAX_TOOLS)
    stage.warn(
      `${server.path} has ${perOperation.length} tools, and some clients accept only ${MAX_TOOLS}. Narrow it, or use tools: generic.`,
    );
}

function warnOfWiderServers(stage: Stage, servers: ServerEntry[]): void {
  const isNarrow = (server: ServerEntry, service: string) =>
    server.readOnly ||
    server.tags !== undefined ||
    server.operations !== undefined ||
    !server.services.includes(service);
  const guarded = (service: string) =>
    Object.values(stage.config.roles).some(({ services }) => services.includes(service));
  for (const narrow of servers)
    for (const service of narrow.allServices.filter((each) => isNarrow(narrow, each))) {
      const wide = servers.find((other) => other.allServices.includes(service) && !isNarrow(other, service));
      if (!wide) continue;
      const advice = guarded(service)
        ? "Only roles keep its users out"
        : `Drop it with servers: { ${wide.name}: false }`;
      stage.warn(`${wide.path} offers all of ${service}, so it reaches around the narrower ${narrow.path}. ${advice}.`);
    }
}

export function compileServers(
  stage: Stage,
  narrowTools: Record<string, NarrowTool>,
  savedScripts: Record<string, SavedScript>,
): Record<string, ServerEntry> {
  const tools = { ...mapValues(narrowTools, (tool) => [tool]), ...mapValues(savedScripts, operationsOf) };
  const servers = mapValues(stage.config.servers, (server, name) => entryFor(stage, name, server, tools));
  if (Object.keys(servers).length === 0)
    throw stage.mistake(["servers"], "no server is left. Declare one, such as default: {}.");
  for (const server of Object.values(servers)) checkToolNames(stage, server);
  warnOfWiderServers(stage, Object.values(servers));
  return servers;
}
