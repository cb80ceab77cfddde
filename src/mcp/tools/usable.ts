import type { RequestContext } from "../../audit/invocation.ts";
import type { ServiceEntry } from "../../catalog/format.ts";
import type { NarrowTool } from "../../catalog/narrow-tool.ts";
import { mayCall, visibleServices } from "../../policy/listing.ts";
import { savedScriptServices, usableSavedScripts } from "../../policy/scripts.ts";

/** The narrow tools that the caller may use, by their unprefixed names. */
export function usableNarrowTools(context: RequestContext): [string, NarrowTool][] {
  const { narrowTools, services } = context.gateway.manifest;
  return Object.entries(context.server.narrowTools).flatMap(([name, key]) => {
    const tool = narrowTools[key];
    const service = tool && services[tool.service];
    return tool && service && mayCall(context, service, tool.route, key) ? [[name, tool]] : [];
  });
}

/** The services that the caller can use on this server, through any tool. */
export function usableServices(context: RequestContext): ServiceEntry[] {
  const throughNarrowTools = usableNarrowTools(context).flatMap(
    ([, { service }]) => context.gateway.manifest.services[service] ?? [],
  );
  const throughScripts = usableSavedScripts(context).flatMap(([, script]) =>
    savedScriptServices(context.gateway.manifest, script),
  );
  return [...new Set([...visibleServices(context), ...throughNarrowTools, ...throughScripts])];
}
