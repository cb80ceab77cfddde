import type { RequestContext } from "../../audit/invocation.ts";
import type { ServiceEntry } from "../../catalog/format.ts";
import { mayHaveEffect, visibleServices } from "../../policy/decide.ts";
import { rolesFor } from "../../policy/roles.ts";
import { usableNarrowTools } from "./narrow.ts";

/** The services that the caller reaches on this server through any tool. */
export function usableServices(context: RequestContext): ServiceEntry[] {
  const narrow = usableNarrowTools(context).flatMap(
    ([, { service }]) => context.gateway.manifest.services[service] ?? [],
  );
  return [...new Set([...visibleServices(context), ...narrow])];
}

/** The services that the caller may write to through generic or per-operation tools. */
export function writableServices(context: RequestContext): ServiceEntry[] {
  if (!mayHaveEffect(context, "write")) return [];
  return visibleServices(context).filter((service) =>
    rolesFor(context, service).some(({ effects }) => effects.includes("write")),
  );
}
