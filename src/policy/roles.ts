import type { RequestContext } from "../audit/invocation.ts";
import { isPerUser } from "../auth/credentials/kinds.ts";
import type { Effect, Route, ServiceEntry } from "../catalog/format.ts";
import type { Manifest } from "../catalog/manifest.ts";
import { covers, matchesGlob } from "../catalog/selector.ts";
import type { Role } from "../config/access.ts";

/** Stands for the rights of a caller who needs no role to use a service. */
const UNRESTRICTED: Role = { members: [], services: [], effects: ["read", "write"], arguments: {} };

const servicesWithRoles = new WeakMap<Manifest, Set<string>>();

const listsTool = ({ tools }: Role, name: string) => tools?.some((glob) => matchesGlob(glob, name)) ?? false;

export const allowsTool = (role: Role, name: string): boolean => !role.tools || listsTool(role, name);

/** The generic tool that sends requests of this method. */
export const genericToolFor = (method: string): string => `api_${method === "HEAD" ? "get" : method.toLowerCase()}`;

/** Whether these OAuth scopes satisfy the operation's `security`. Unknown scopes restrict nothing. */
export const satisfiesSecurity = (granted: string[] | undefined, { scopes }: Route): boolean =>
  !granted || !scopes || scopes.some((needed) => needed.every((scope) => granted.includes(scope)));

function servicesThatRolesName(manifest: Manifest): Set<string> {
  const known = servicesWithRoles.get(manifest);
  if (known) return known;
  const roles = Object.values(manifest.config.roles);
  const isListed = ([key]: [string, unknown]) => roles.some((role) => listsTool(role, key));
  const names = new Set([
    ...roles.flatMap(({ services }) => services),
    ...Object.entries(manifest.narrowTools)
      .filter(isListed)
      .map(([, { service }]) => service),
    ...Object.entries(manifest.savedScripts)
      .filter(isListed)
      .flatMap(([, { routes }]) => Object.keys(routes)),
  ]);
  servicesWithRoles.set(manifest, names);
  return names;
}

/** Signing in gives a person the services that use their own upstream account, unless some role names the service. */
function needsNoRole({ gateway: { manifest }, caller }: RequestContext, service: ServiceEntry): boolean {
  if (caller.everyService) return true;
  const usesOwnAccount = isPerUser(manifest.config.credentials[service.credential ?? ""]);
  return usesOwnAccount && caller.sponsorId === undefined && !servicesThatRolesName(manifest).has(service.name);
}

const callerRoles = ({ gateway, caller }: RequestContext) =>
  caller.roles.flatMap((name) => gateway.manifest.config.roles[name] ?? []);

/**
 * The caller's roles that allow something in this service through the server's generic or per-operation tools. It
 * loads no operation, so a tool list can afford it.
 */
export function rolesForService(
  context: RequestContext,
  service: ServiceEntry,
  effect?: Effect,
  tool?: string,
): Role[] {
  if (needsNoRole(context, service)) return [UNRESTRICTED];
  const isNarrowTool = (name: string) =>
    name in context.server.narrowTools ||
    name in context.gateway.manifest.narrowTools ||
    name in context.gateway.manifest.savedScripts;
  return callerRoles(context).filter(
    (role) =>
      role.services.includes(service.name) &&
      !role.tools?.every(isNarrowTool) &&
      (effect === undefined || role.effects.includes(effect)) &&
      (tool === undefined || allowsTool(role, tool)),
  );
}

/** The names under which a role can list the tool that a call comes through. */
function toolNames({ server }: RequestContext, route: Route, narrowKey?: string): string[] {
  if (narrowKey)
    return [narrowKey, ...Object.keys(server.narrowTools).filter((name) => server.narrowTools[name] === narrowKey)];
  return [server.tools === "operations" ? (route.tool ?? "") : genericToolFor(route.method)];
}

/** The caller's roles that allow this operation: through the narrow tool of this key, or else the server's own tool. */
export function rolesForOperation(
  context: RequestContext,
  service: ServiceEntry,
  route: Route,
  narrowKey?: string,
): Role[] {
  return needsNoRole(context, service) ? [UNRESTRICTED] : rolesAllowing(context, service, route, narrowKey);
}

/** Like `rolesForOperation`, but only the roles of the configuration: it never returns `UNRESTRICTED`. */
export function rolesAllowing(
  context: RequestContext,
  service: ServiceEntry,
  route: Route,
  narrowKey?: string,
): Role[] {
  const names = toolNames(context, route, narrowKey);
  return callerRoles(context).filter((role) => {
    const grantsNarrowTool = narrowKey !== undefined && names.some((name) => listsTool(role, name));
    const grantsOperation =
      role.services.includes(service.name) &&
      covers(role, service.name, route) &&
      names.some((name) => allowsTool(role, name));
    return (
      (grantsNarrowTool || grantsOperation) &&
      role.effects.includes(route.effect) &&
      satisfiesSecurity(role.scopes, route)
    );
  });
}
