import { mayHaveEffect, visibleServices } from "../../call/access/authorize.ts";
import { rolesFor } from "../../call/access/grants.ts";
import type { Session } from "../../call/context.ts";
import type { ServiceEntry } from "../../catalog/format.ts";
import { usableNarrowTools } from "./narrow.ts";

/** The services that the caller reaches on this server through any tool. */
export function usableServices(session: Session): ServiceEntry[] {
  const narrow = usableNarrowTools(session).flatMap(
    ([, { service }]) => session.gateway.manifest.services[service] ?? [],
  );
  return [...new Set([...visibleServices(session), ...narrow])];
}

/** The services that the caller may write to through generic or per-operation tools. */
export function writableServices(session: Session): ServiceEntry[] {
  if (!mayHaveEffect(session, "write")) return [];
  return visibleServices(session).filter((service) =>
    rolesFor(session, service).some(({ effects }) => effects.includes("write")),
  );
}
