// What tool lists, search and suggestions show. Each question here is put to the one access decision.
import type { RequestContext } from "../audit/invocation.ts";
import type { Effect, Route, ServiceEntry } from "../catalog/format.ts";
import { decide, operationAction } from "./decide.ts";
import { genericToolFor } from "./roles.ts";

export const mayCall = (context: RequestContext, service: ServiceEntry, route: Route, narrowKey?: string): boolean =>
  decide(context, operationAction(service, route, narrowKey)).allowed;

export const mayHaveEffect = (context: RequestContext, effect: Effect): boolean => decide(context, { effect }).allowed;

/** The services in which the caller may use something, of this effect if given, by generic or per-operation tools. */
export function visibleServices(context: RequestContext, effect?: Effect): ServiceEntry[] {
  const services = context.server.services.flatMap((name) => context.gateway.manifest.services[name] ?? []);
  return services.filter((service) => decide(context, { service, effect }).allowed);
}

/** Whether the service has an operation of this method and effect that is not denied. */
function hasOperation({ kinds }: ServiceEntry, method: string, effect: Effect): boolean {
  const methods = method === "GET" ? ["GET", "HEAD"] : [method];
  return Object.keys(kinds).some(
    (kind) => !kind.endsWith("deny") && methods.some((each) => kind.startsWith(`${each} ${effect}`)),
  );
}

/** The effects that the caller can have through the generic tool of this method. */
export function effectsOfMethod(context: RequestContext, method: string): Effect[] {
  const tool = genericToolFor(method);
  const services = visibleServices(context);
  return (["read", "write"] as const).filter((effect) =>
    services.some(
      (service) => hasOperation(service, method, effect) && decide(context, { service, effect, tool }).allowed,
    ),
  );
}
