import type { RequestContext } from "../audit/invocation.ts";
import { isPerUser } from "../auth/credentials/kinds.ts";
import type { Caller } from "../auth/identity/caller.ts";
import type { Route, ServiceEntry } from "../catalog/format.ts";
import type { Manifest } from "../catalog/manifest.ts";
import { covers, matchesGlob } from "../catalog/selector.ts";
import type { Role } from "../config/access.ts";

const ALL_OF_IT: Role = { members: [], services: [], effects: ["read", "write"], arguments: {} };

const namedServices = new WeakMap<Manifest, Set<string>>();

const listsTool = ({ tools }: Role, name: string) => tools?.some((glob) => matchesGlob(glob, name)) ?? false;

function servicesThatRolesName(manifest: Manifest): Set<string> {
  const known = namedServices.get(manifest);
  if (known) return known;
  const roles = Object.values(manifest.config.roles);
  const viaTools = Object.entries(manifest.narrowTools).filter(([key]) => roles.some((role) => listsTool(role, key)));
  const names = new Set([...roles.flatMap(({ services }) => services), ...viaTools.map(([, { service }]) => service)]);
  namedServices.set(manifest, names);
  return names;
}

function hasAllOf({ gateway: { manifest }, caller }: RequestContext, service: ServiceEntry): boolean {
  if (caller.everyService) return true;
  const ownAccount = isPerUser(manifest.config.credentials[service.credential ?? ""]);
  return ownAccount && caller.sponsorId === undefined && !servicesThatRolesName(manifest).has(service.name);
}

const rolesOf = ({ gateway, caller }: RequestContext) =>
  caller.roles.flatMap((name) => gateway.manifest.config.roles[name] ?? []);

export const satisfies = (granted: string[] | undefined, { scopes }: Route): boolean =>
  !granted || !scopes || scopes.some((needed) => needed.every((scope) => granted.includes(scope)));

/** What the upstream granted to the caller's links, where it said so for all of them. */
export function linkScopes({ links }: Caller, { credential }: ServiceEntry): string[] | undefined {
  const own = links.filter((link) => link.credential === credential);
  return own.length > 0 && own.every(({ scopes }) => scopes) ? own.flatMap(({ scopes }) => scopes ?? []) : undefined;
}

/** The roles that name this service, for deciding which tools to list without loading its operations. */
export function rolesFor(context: RequestContext, service: ServiceEntry): Role[] {
  return hasAllOf(context, service)
    ? [ALL_OF_IT]
    : rolesOf(context).filter(({ services }) => services.includes(service.name));
}

export const allowsTool = (role: Role, name: string): boolean => !role.tools || listsTool(role, name);

/** The caller's roles that allow this operation through the narrow tool of this key, or else through the server's own. */
export function grantsFor(context: RequestContext, service: ServiceEntry, route: Route, narrowKey?: string): Role[] {
  if (hasAllOf(context, service)) return [ALL_OF_IT];
  const { server } = context;
  const own =
    server.tools === "operations" ? (route.tool ?? "") : `api_${route.method.toLowerCase().replace("head", "get")}`;
  const names = narrowKey
    ? [narrowKey, ...Object.keys(server.narrowTools).filter((name) => server.narrowTools[name] === narrowKey)]
    : [own];
  return rolesOf(context).filter((role) => {
    const byName = narrowKey !== undefined && names.some((name) => listsTool(role, name));
    const byOperation =
      role.services.includes(service.name) &&
      covers(role, service.name, route) &&
      names.some((name) => allowsTool(role, name));
    return (byName || byOperation) && role.effects.includes(route.effect) && satisfies(role.scopes, route);
  });
}
