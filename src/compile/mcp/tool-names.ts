import type { Compilation } from "../compilation.ts";
import { FIXED_TOOLS, fittedName, maxToolNameLength } from "../tool-names.ts";

type Stage = Omit<Compilation, "servers">;

/** The names of the tools that stand beside this service's on some server, other than its own. */
function namesBeside({ config, services }: Stage, service: string): Set<string | undefined> {
  const offers = (server: { services?: string[] }, name: string) => server.services?.includes(name) ?? true;
  const servers = Object.values(config.servers).filter((each) => each.tools === "operations" && offers(each, service));
  const neighbours = Object.entries(services).filter(
    ([name]) => name !== service && servers.some((server) => offers(server, name)),
  );
  return new Set([
    ...FIXED_TOOLS,
    ...Object.keys(config.narrowTools),
    ...Object.keys(config.savedScripts),
    ...Object.values(config.tenants).flatMap(({ tools }) => [tools.list, tools.current, tools.set]),
    ...neighbours.flatMap(([, { operations }]) => operations.map(({ route }) => route.tool)),
  ]);
}

/** Puts its service in front of each MCP tool whose name clashes. Where two clash, both get it, so neither passes for the other. */
export function prefixClashingTools(stage: Stage): void {
  const clashes = Object.entries(stage.services).map(([name, service]) => {
    const candidates = service.operations.filter(
      ({ route, operation }) => operation.mcp && route.tool && !operation.name,
    );
    const taken = candidates.length > 0 ? namesBeside(stage, name) : new Set();
    return { name, service, clashing: candidates.filter(({ route }) => taken.has(route.tool)) };
  });
  for (const { name, service, clashing } of clashes.filter(({ clashing }) => clashing.length > 0)) {
    for (const { route } of clashing)
      route.tool = fittedName(`${name}_${route.tool}`, route, maxToolNameLength(stage.config, name) ?? 0);
    service.entry.table = stage.store(service.table);
  }
}
