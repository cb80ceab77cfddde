import { Failure } from "../../base/failure.ts";
import type { Route, ServiceEntry } from "../../catalog/format.ts";
import type { Call } from "../call.ts";
import type { Session } from "../context.ts";

/** The services of this server in which the caller may use something through generic or per-operation tools. */
export function visibleServices({ gateway, server }: Session): ServiceEntry[] {
  return server.services.flatMap((name) => gateway.manifest.services[name] ?? []);
}

/** For listings, search and suggestions. A call is checked again by `authorize`. */
export function mayCall({ caller }: Session, _service: ServiceEntry, route: Route): boolean {
  return route.writes !== "deny" && caller.scopes.includes(route.effect === "read" ? "mcp:read" : "mcp:write");
}

export function authorize(session: Session, call: Call): void {
  if (!mayCall(session, call.service, call.route)) throw new Failure("forbidden", "This token may not make this call.");
}

/** Restrictions on values, checked once they are validated. */
export function authorizeArguments(_session: Session, _call: Call): void {}

/** Whether roles let the caller use the tool of this unprefixed name. */
export function mayUseTool(_session: Session, _name: string): boolean {
  return true;
}
