import type { RequestContext } from "../audit/invocation.ts";
import type { Caller } from "../auth/identity/caller.ts";
import { SCRIPT_TOOL, toolName } from "../catalog/format.ts";
import type { Manifest } from "../catalog/manifest.ts";
import { decide } from "./decide.ts";
import { allowsTool } from "./roles.ts";

/** A `wrangler.toml` from before scripts lacks their binding, and the tool is then absent. */
export const serverHasScripts = ({ gateway, server }: RequestContext): boolean =>
  server.scripts && gateway.env.SCRIPTS !== undefined;

export function mayRunScripts(context: RequestContext): boolean {
  const { gateway, server } = context;
  const services = server.services.flatMap((name) => gateway.manifest.services[name] ?? []);
  return (
    serverHasScripts(context) && services.some((service) => decide(context, { service, tool: SCRIPT_TOOL }).allowed)
  );
}

/** The caller as a script's calls see them. A role that does not allow the tool grants nothing through it. */
export function callerInScript({ config }: Manifest, caller: Caller): Caller {
  const allowsScripts = (name: string) => config.roles[name] && allowsTool(config.roles[name], SCRIPT_TOOL);
  return { ...caller, roles: caller.roles.filter(allowsScripts) };
}

/** A sentence that points to the script tool, with a space before it. It is empty for a caller who cannot use that. */
export const scriptHint = (context: RequestContext, sentence: (tool: string) => string): string =>
  mayRunScripts(context) ? ` ${sentence(toolName(context.server, SCRIPT_TOOL))}` : "";
