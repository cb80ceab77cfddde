// What a person can use at all, for the pages and messages that explain it. Each question goes to the one decision.
import type { RequestContext } from "../audit/invocation.ts";
import type { Caller } from "../auth/identity/caller.ts";
import type { Effect, ServerEntry } from "../catalog/format.ts";
import { operationsOf } from "../catalog/saved-script.ts";
import type { Gateway } from "../state/gateway.ts";
import { mayCall, visibleServices } from "./listing.ts";
import { usableSavedScripts } from "./scripts.ts";

function usableOnServer(context: RequestContext): { service: string; effect: Effect }[] {
  const { narrowTools, services } = context.gateway.manifest;
  const general = (["read", "write"] as const).flatMap((effect) =>
    visibleServices(context, effect)
      .filter(({ kinds }) => Object.keys(kinds).some((kind) => kind.includes(` ${effect}`) && !kind.endsWith("deny")))
      .map(({ name }) => ({ service: name, effect })),
  );
  const narrow = Object.values(context.server.narrowTools).flatMap((key) => {
    const tool = narrowTools[key];
    const service = tool && services[tool.service];
    const allowed = tool && service && mayCall(context, service, tool.route, key);
    return allowed ? [{ service: service.name, effect: tool.route.effect }] : [];
  });
  const saved = usableSavedScripts(context)
    .flatMap(([, script]) => operationsOf(script))
    .map(({ service, route }) => ({ service, effect: route.effect }));
  return [...general, ...narrow, ...saved];
}

/** By service, the effects that these callers can have through any of these servers. */
export function usableEffects(
  gateway: Gateway,
  callers: Caller[],
  servers: ServerEntry[] = Object.values(gateway.manifest.servers),
): Map<string, Set<Effect>> {
  const effects = new Map<string, Set<Effect>>();
  for (const caller of callers)
    for (const { service, effect } of servers.flatMap((server) => usableOnServer({ gateway, caller, server })))
      effects.set(service, (effects.get(service) ?? new Set<Effect>()).add(effect));
  return effects;
}

/** The roles that would each give this caller something to use; undefined where they can use something already. */
export function rolesToAskFor(gateway: Gateway, caller: Caller, servers?: ServerEntry[]): string[] | undefined {
  const canUseSomething = (roles: string[]) => usableEffects(gateway, [{ ...caller, roles }], servers).size > 0;
  if (canUseSomething(caller.roles)) return undefined;
  return Object.keys(gateway.manifest.config.roles).filter((role) => canUseSomething([role]));
}

/** What to tell a person's agent where a role is all that they lack to use this server. */
export function missingRoleAdvice({ gateway, caller, server }: RequestContext): string | undefined {
  const roles = caller.sponsorId ? undefined : rolesToAskFor(gateway, caller, [server]);
  if (!roles?.length) return undefined;
  return `The user has no role that allows anything on this server. Tell them to ask the gateway's owner for one of these roles: ${roles.join(", ")}. They can ask at ${gateway.origin}/account.`;
}
