import type { Step } from "../audit/invocation.ts";
import { Failure } from "../base/failure.ts";
import { type Route, routeByKey, routeKey, type ServiceEntry } from "../catalog/format.ts";
import { declaresOperation } from "../catalog/saved-script.ts";
import type { Call, CallRequest, Tenant } from "../policy/call.ts";
import { type Action, type Decision, decide, operationAction, restrictsArguments } from "../policy/decide.ts";
import { resolveIn } from "./request/resolve.ts";
import { validate } from "./request/validate.ts";
import { placeTenant } from "./tenant/fill.ts";
import { loadTenantAccess } from "./tenant/membership.ts";

/** A write that the same identity made earlier, perhaps through a connection with wider rights. */
export interface StoredWrite {
  connectionId: string;
  service: string;
  /** Method and path template. */
  operation: string;
  tenant?: Tenant;
  /** The request, unless it is no longer kept. */
  loadRequest(): Promise<CallRequest | undefined> | CallRequest | undefined;
}

const NOT_OFFERED: Decision = { allowed: false, check: "server", reason: "this server does not offer this operation" };
const VALUES_UNKNOWN: Decision = {
  allowed: false,
  check: "arguments",
  reason: "your role restricts this operation's values, and this write's values cannot be checked",
};

/** The stored request as the gate would see it, or nothing where it is no longer valid. */
async function rebuildCall(step: Step, service: ServiceEntry, request: CallRequest, tenant?: Tenant) {
  try {
    const resolved = await resolveIn(step, service, request);
    return validate(step, tenant ? placeTenant(resolved, tenant) : resolved) satisfies Call;
  } catch (error) {
    if (error instanceof Failure) return undefined;
    throw error;
  }
}

function narrowKeysFor({ gateway, server }: Step, service: ServiceEntry, route: Route): string[] {
  return Object.values(server.narrowTools).filter((key) => {
    const script = gateway.manifest.savedScripts[key];
    if (script) return declaresOperation(script, service.name, route);
    const tool = gateway.manifest.narrowTools[key];
    return tool?.service === service.name && routeKey(tool.route) === routeKey(route);
  });
}

async function decideOperation(step: Step, stored: StoredWrite, service: ServiceEntry, route: Route) {
  const through = (narrowKey?: string): Action => ({
    ...operationAction(service, route, narrowKey),
    purpose: "history",
  });
  const allowsAnyValues = (action: Action) => decide(step, action).allowed && !restrictsArguments(step, action);
  // A caller who may make any call of this operation needs no look at the request, which saves loading it.
  if (allowsAnyValues(through())) return decide(step, through());

  const request = await stored.loadRequest();
  const narrowKey = request
    ? request.narrow?.key
    : narrowKeysFor(step, service, route).find((key) => allowsAnyValues(through(key)));
  const action = through(narrowKey);
  const decision = decide(step, action);
  if (!decision.allowed || !restrictsArguments(step, action)) return decision;
  const call = request && !request.merge && (await rebuildCall(step, service, request, stored.tenant));
  if (call) return decide(step, { ...action, call });
  // The connection that made the write passed this check with its values at that time.
  return stored.connectionId === step.caller.connectionId ? decision : VALUES_UNKNOWN;
}

/** Whether this connection may see a stored write, its result or its file: only if it could make that write itself. */
export async function decideStoredWrite(step: Step, stored: StoredWrite): Promise<Decision> {
  const { catalog, manifest } = step.gateway;
  const service = manifest.services[stored.service];
  const route = service && routeByKey(await catalog.table(service), stored.operation);
  if (!service || !route) return NOT_OFFERED;
  const decision = await decideOperation(step, stored, service, route);
  if (!decision.allowed || !stored.tenant || !service.tenancy) return decision;
  try {
    const { tenants } = await loadTenantAccess(step, service.tenancy, "recent");
    return decide(step, { tenant: { id: stored.tenant.id, available: tenants } });
  } catch (error) {
    // An outage upstream must not hide from a connection what became of its own write.
    if (error instanceof Failure && stored.connectionId === step.caller.connectionId) return decision;
    throw error;
  }
}
