import type { RequestContext, Step } from "../audit/invocation.ts";
import { linkUrl } from "../auth/credentials/links.ts";
import { Failure } from "../base/failure.ts";
import { type Effect, type Route, routeKey, type ServiceEntry } from "../catalog/format.ts";
import { covers } from "../catalog/selector.ts";
import type { Call } from "./call.ts";
import { allowsTool, grantsFor, linkScopes, rolesFor, satisfies } from "./roles.ts";

export const mayHaveEffect = ({ caller, server }: RequestContext, effect: Effect): boolean =>
  caller.scopes.includes(`mcp:${effect}`) && !(effect === "write" && server.readOnly);

/** The services of this server in which the caller may use something through generic or per-operation tools. */
export function visibleServices(context: RequestContext): ServiceEntry[] {
  const { gateway, server } = context;
  const narrowOnly = (tools?: string[]) =>
    tools?.every((name) => name in server.narrowTools || name in gateway.manifest.narrowTools);
  const services = server.services.flatMap((name) => gateway.manifest.services[name] ?? []);
  return services.filter((service) => rolesFor(context, service).some(({ tools }) => !narrowOnly(tools)));
}

/** The effects that the caller can have through the generic tool of this method. */
export function effectsOfMethod(context: RequestContext, method: string): Effect[] {
  const methods = method === "GET" ? ["GET", "HEAD"] : [method];
  const tool = `api_${method.toLowerCase()}`;
  const offers = (service: ServiceEntry, effect: Effect) =>
    Object.keys(service.kinds).some(
      (kind) => !kind.endsWith("deny") && methods.some((each) => kind.startsWith(`${each} ${effect}`)),
    ) && rolesFor(context, service).some((role) => role.effects.includes(effect) && allowsTool(role, tool));
  const services = visibleServices(context);
  return (["read", "write"] as const).filter(
    (effect) => mayHaveEffect(context, effect) && services.some((service) => offers(service, effect)),
  );
}

/** Why the caller may not make this call; nothing where they may. It is a function because listings never need the words. */
function obstacle(
  context: RequestContext,
  service: ServiceEntry,
  route: Route,
  narrowKey?: string,
): (() => string) | undefined {
  const { server, caller } = context;
  const offered = narrowKey
    ? Object.values(server.narrowTools).includes(narrowKey)
    : server.services.includes(service.name) && covers(server, service.name, route);
  if (!offered) return () => "this server does not offer this operation";
  if (route.writes === "deny") return () => "the gateway's configuration denies this write";
  if (route.effect === "write" && server.readOnly) return () => "this server is read-only";
  if (!mayHaveEffect(context, route.effect))
    return () => `this connection lacks the scope mcp:${route.effect}. Connect again and grant it`;
  if (grantsFor(context, service, route, narrowKey).length === 0)
    return () => "none of your roles allows this operation. Ask the gateway's owner for one that does";
  const needed = () => route.scopes?.map((scopes) => scopes.join(" and ")).join(", or ");
  if (!satisfies(caller.apiScopes, route)) return () => `this token lacks the API scope ${needed()}`;
  if (satisfies(linkScopes(caller, service), route)) return undefined;
  return () =>
    `the linked account was not granted ${needed()}. Link it again at ${linkUrl(context.gateway, caller, service.credential ?? "")} and grant that`;
}

/** For listings, search and suggestions. A call is checked again by `authorize`. */
export const mayCall = (context: RequestContext, service: ServiceEntry, route: Route, narrowKey?: string): boolean =>
  obstacle(context, service, route, narrowKey) === undefined;

/** Names the operation in the call's record, and refuses it unless the caller may use it. */
export function authorize(
  step: Step,
  { service, route, request }: Pick<Call, "service" | "route"> & { request: Pick<Call["request"], "narrow"> },
): void {
  Object.assign(step.record, { service: service.name, operation: routeKey(route), operationId: route.id });
  const reason = obstacle(step, service, route, request.narrow?.key);
  if (reason) throw new Failure("forbidden", `Nothing was sent: ${reason()}.`);
}
