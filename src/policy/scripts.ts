import type { RequestContext } from "../audit/invocation.ts";
import type { Caller } from "../auth/identity/caller.ts";
import { sha256 } from "../base/bytes.ts";
import { canonicalJson, own } from "../base/json.ts";
import { SCRIPT_TOOL, type ServiceEntry, toolName } from "../catalog/format.ts";
import type { Manifest } from "../catalog/manifest.ts";
import { operationsOf, type SavedScript } from "../catalog/saved-script.ts";
import { type Action, decide, operationAction } from "./decide.ts";
import { fieldsNamed } from "./occurrences.ts";
import { allowsTool, rolesForService } from "./roles.ts";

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

/**
 * A hash of the caller's roles and of what their server offers. What a script returns cannot be traced to single calls
 * that the decision could judge again, so it is shown later only while this is unchanged.
 */
export function rightsHash(context: RequestContext): Promise<string> {
  const { gateway, caller, server } = context;
  const { config, services } = gateway.manifest;
  const roles = caller.roles.toSorted().map((name) => ({ ...config.roles[name], members: undefined }));
  // A person can also hold a service without any role.
  const held = server.allServices.filter((name) => services[name] && rolesForService(context, services[name]).length);
  const offered = [server.name, server.services, server.tags, server.operations, server.narrowTools, server.scripts];
  return sha256(canonicalJson([caller.connectionId, roles, held, offered]));
}

/** All that a saved script declares. A caller must be allowed all of it, or the script would fail half-way. */
export function savedScriptActions({ gateway: { manifest } }: RequestContext, key: string): Action[] {
  const script = own(manifest.savedScripts, key);
  return (script ? operationsOf(script) : []).map(({ service, route }) =>
    operationAction(manifest.services[service] as ServiceEntry, route, key),
  );
}

/** The saved scripts that the caller may use, by their unprefixed names. */
export function usableSavedScripts(context: RequestContext): [string, SavedScript][] {
  const { gateway, server } = context;
  if (!gateway.env.SCRIPTS) return [];
  return Object.entries(server.narrowTools).flatMap(([name, key]) => {
    const script = own(gateway.manifest.savedScripts, key);
    const isAllowed = script && savedScriptActions(context, key).every((action) => decide(context, action).allowed);
    return isAllowed ? [[name, script]] : [];
  });
}

export const savedScriptServices = ({ services }: Manifest, script?: SavedScript): ServiceEntry[] =>
  Object.keys(script?.routes ?? {}).flatMap((name) => services[name] ?? []);

/** The inputs that some role restricts. Each request of the script carries these, and the rest could be large. */
export function restrictedInputs({ config }: Manifest, input: Record<string, unknown>): Record<string, unknown> {
  const names = Object.values(config.roles).flatMap((role) => Object.keys(role.arguments));
  const isRestricted = ([key, value]: [string, unknown]) =>
    names.some((name) => fieldsNamed({ [key]: value }, name).length > 0);
  return Object.fromEntries(Object.entries(input).filter(isRestricted));
}

/** A sentence that points to the script tool, with a space before it. It is empty for a caller who cannot use that. */
export const scriptHint = (context: RequestContext, sentence: (tool: string) => string): string =>
  mayRunScripts(context) ? ` ${sentence(toolName(context.server, SCRIPT_TOOL))}` : "";
