import type { RequestContext } from "../audit/invocation.ts";
import { linkUrl } from "../auth/credentials/link-url.ts";
import type { Caller } from "../auth/identity/caller.ts";
import { Failure } from "../base/failure.ts";
import { own } from "../base/json.ts";
import type { Effect, Route, ServiceEntry } from "../catalog/format.ts";
import { declaresOperation } from "../catalog/saved-script.ts";
import { covers } from "../catalog/selector.ts";
import { argumentViolation } from "./arguments.ts";
import type { Call, Tenant } from "./call.ts";
import { type Check, type Purpose, SKIPPED_CHECKS } from "./purposes.ts";
import { rolesAllowing, rolesForOperation, rolesForService, satisfiesSecurity } from "./roles.ts";
import { findTenant, namedTenants, tenancyOfCall, tenantViolation } from "./tenants.ts";

/**
 * What a caller wants to do, in as much detail as is known so far. A tool list knows only an effect and a service, a
 * search knows the operation, and the gate knows every value. A check whose detail is missing passes.
 */
export interface Action {
  effect?: Effect;
  service?: ServiceEntry;
  /** The tool's name, where there is no `route` to tell it. */
  tool?: string;
  route?: Route;
  /** The narrow tool or saved script that the call comes through, by its key in the manifest. */
  narrowKey?: string;
  /** The validated call. */
  call?: Call;
  /** For something that was stored earlier: its tenant, and the tenants that the connection can use now. */
  tenant?: { id: string | number; available: Tenant[] };
  purpose?: Purpose;
}

export type Refusal = { allowed: false; check: Check; reason: string };
export type Decision = { allowed: true } | Refusal;

/** The scopes that the upstream granted to the caller's linked accounts, where it stated them for every account. */
function accountScopes({ links }: Caller, { credential }: ServiceEntry): string[] | undefined {
  const accounts = links.filter((link) => link.credential === credential);
  const allStated = accounts.length > 0 && accounts.every(({ scopes }) => scopes);
  return allStated ? accounts.flatMap(({ scopes }) => scopes ?? []) : undefined;
}

const neededScopes = ({ scopes = [] }: Route) => scopes.map((set) => set.join(" and ")).join(", or ");

/** Each check returns why it refuses, or nothing. They run in this order. */
const CHECKS: Record<Check, (context: RequestContext, action: Action) => string | undefined> = {
  server({ gateway, server, caller }, { service, route, narrowKey }) {
    if (caller.servers && !caller.servers.includes(server.name)) return "this connection is for another server";
    if (!service) return undefined;
    const script = own(gateway.manifest.savedScripts, narrowKey ?? "");
    if (script && !(route && declaresOperation(script, service.name, route)))
      return "the saved script does not declare this operation. Tell the gateway's owner";
    const isOffered = narrowKey
      ? Object.values(server.narrowTools).includes(narrowKey)
      : server.services.includes(service.name) && (!route || covers(server, service.name, route));
    return isOffered ? undefined : "this server does not offer this operation";
  },

  deniedWrite: (_, { route }) =>
    route?.writes === "deny" ? "the gateway's configuration denies this write" : undefined,

  readOnly: ({ server }, { effect }) =>
    effect === "write" && server.readOnly ? "this server is read-only" : undefined,

  scope({ caller }, { effect }) {
    if (!effect || caller.scopes.includes(effect === "read" ? "mcp:read" : "mcp:write")) return undefined;
    return `this connection lacks the scope mcp:${effect}. Ask the user to disconnect this server in their client, connect it again, and tick that permission on the consent page. An agent token must be replaced by one made with that scope`;
  },

  role(context, { service, route, effect, tool, narrowKey }) {
    if (!service) return undefined;
    const roles = route
      ? rolesForOperation(context, service, route, narrowKey)
      : rolesForService(context, service, effect, tool);
    return roles.length > 0
      ? undefined
      : "none of your roles allows this operation. Ask the gateway's owner for one that does";
  },

  tokenApiScopes({ caller }, { route }) {
    if (!route || satisfiesSecurity(caller.apiScopes, route)) return undefined;
    return `this token lacks the API scope ${neededScopes(route)}`;
  },

  accountApiScopes({ gateway, caller }, { service, route }) {
    if (!service || !route?.scopes || satisfiesSecurity(accountScopes(caller, service), route)) return undefined;
    const url = linkUrl(gateway, caller, service.credential ?? "");
    return `the linked account was not granted ${neededScopes(route)}. Link it again at ${url} and grant that`;
  },

  tenant(context, { call, tenant }) {
    if (tenant && !findTenant(tenant.available, tenant.id)) return `this connection cannot use the tenant ${tenant.id}`;
    const tenancy = call?.tenant && tenancyOfCall(context, call);
    return tenancy && call.tenant && tenantViolation(namedTenants(tenancy, call), call.tenant);
  },

  // One role must allow the whole call: two roles do not add up to a call that neither allows.
  arguments(context, { call, narrowKey }) {
    if (!call) return undefined;
    const roles = rolesForOperation(context, call.service, call.route, narrowKey);
    const violations = roles.map((role) => argumentViolation(context, role, call));
    return violations.includes(undefined) ? undefined : violations[0];
  },
};

const CHECK_ORDER = Object.keys(CHECKS) as Check[];
const ALLOWED: Decision = { allowed: true };

/** The one access decision: may this caller, on this server, do this? It is pure, and every way in asks it. */
export function decide(context: RequestContext, action: Action): Decision {
  const skipped: readonly Check[] | undefined = action.purpose && SKIPPED_CHECKS[action.purpose];
  for (const check of CHECK_ORDER) {
    const reason = skipped?.includes(check) ? undefined : CHECKS[check](context, action);
    if (reason) return { allowed: false, check, reason };
  }
  return ALLOWED;
}

export const operationAction = (service: ServiceEntry, route: Route, narrowKey?: string): Action => ({
  effect: route.effect,
  service,
  route,
  narrowKey,
});

export const callAction = (call: Call, purpose?: Purpose): Action => ({
  ...operationAction(call.service, call.route, call.request.narrow?.key),
  call,
  purpose,
});

export const refusalType = ({ check }: Refusal) => (check === "tenant" ? "tenant_mismatch" : "forbidden");

/** Throws the failure that an agent is shown, unless the action is allowed. */
export function requireAllowed(context: RequestContext, action: Action): void {
  const decision = decide(context, action);
  if (decision.allowed) return;
  const details = decision.check === "scope" ? { missingScope: `mcp:${action.effect}` } : {};
  throw new Failure(refusalType(decision), `Nothing was sent: ${decision.reason}.`, details);
}

/** Whether the decision on this operation depends on a call's values. */
export const restrictsArguments = (context: RequestContext, { service, route, narrowKey }: Action): boolean =>
  service !== undefined &&
  route !== undefined &&
  rolesForOperation(context, service, route, narrowKey).every((role) => Object.keys(role.arguments).length > 0);

/** Whether a person must approve this write before it is sent. */
export function needsApproval(context: RequestContext, call: Call): boolean {
  if (call.route.writes === "allow") return false;
  // The owner holds every role without having been given any.
  if (call.route.writes === "deny" || call.settings.approval?.by === "other" || context.caller.owner) return true;
  // The roles are judged on their own, also for a caller who could use the service without them.
  const roles = rolesAllowing(context, call.service, call.route, call.request.narrow?.key);
  return !roles.some((role) => role.writes === "allow" && !argumentViolation(context, role, call));
}
