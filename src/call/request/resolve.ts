import { Failure } from "../../base/failure.ts";
import type { ServiceEntry } from "../../catalog/format.ts";
import { matchRoute } from "../../catalog/match.ts";
import type { Call, CallRequest, Input } from "../call.ts";
import type { Session } from "../context.ts";

/** The service that a tool's `service` argument means on this server. */
export function chooseService({ gateway, server }: Session, name: string | undefined): ServiceEntry {
  const chosen = name ?? (server.services.length === 1 ? server.services[0] : undefined);
  const service = chosen && server.services.includes(chosen) ? gateway.manifest.services[chosen] : undefined;
  if (!service) throw new Failure("unknown_operation", "Name a service of this server.");
  return service;
}

export async function resolveIn(session: Session, service: ServiceEntry, request: CallRequest): Promise<Call> {
  const { catalog } = session.gateway;
  const match = matchRoute(await catalog.table(service), request.method, request.path);
  if (!match) throw new Failure("unknown_operation", "There is no such operation.");
  const path = Object.fromEntries(
    Object.entries(match.values).map(([name, value]) => [name, decodeURIComponent(value)]),
  );
  const input = {
    path,
    query: request.query ?? {},
    headers: request.headers ?? {},
    cookies: {},
    body: request.body,
  } as Input;
  return { ...(await catalog.target(service, match.route)), request, input, warnings: [] };
}

/** Matches the operation and unwraps JSON text, so that later steps see every value where it stands. */
export function resolve(session: Session, request: CallRequest): Promise<Call> {
  return resolveIn(session, chooseService(session, request.service), request);
}
