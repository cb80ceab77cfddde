// Passes a script's calls through the gate. Unlike a tool, a script chooses a tenant for each call, and its blank
// values are refused rather than left out.
import type { Step } from "../audit/invocation.ts";
import { Failure, type Issue } from "../base/failure.ts";
import { isRecord, own } from "../base/json.ts";
import { authorizeOperation } from "../call/gate.ts";
import { chooseService, resolve } from "../call/request/resolve.ts";
import type { NamedTenantChoice } from "../call/tenant/bind.ts";
import { loadTenantAccess } from "../call/tenant/membership.ts";
import type { ServiceEntry } from "../catalog/format.ts";
import { admitRequest } from "../gateway/execute.ts";
import type { AdmittedCall, Call, Tenant } from "../policy/call.ts";
import { operationAction, requireAllowed } from "../policy/decide.ts";
import { visibleServices } from "../policy/listing.ts";
import { savedScriptActions, savedScriptServices } from "../policy/scripts.ts";
import { findTenant, namedTenants, tenancyOfCall, tenantViolation } from "../policy/tenants.ts";
import type { ApiCall, Script, ScriptContext } from "./task.ts";

const NAME_A_TENANT = "Pass the option `tenant`, with an id from `await api.tenants()`.";

const mismatch = (problem: string) => new Failure("tenant_mismatch", `Nothing was sent: ${problem}`);

/**
 * Finds the tenant among the caller's. It uses this isolate's cached list, and asks the upstream only if that lacks it.
 */
async function reachableTenant(step: Step, tenancy: string, id: Tenant["id"]): Promise<Tenant> {
  for (const freshness of ["recent", "upstream"] as const) {
    const tenant = findTenant((await loadTenantAccess(step, tenancy, freshness, String(id))).tenants, id);
    if (tenant) return tenant;
  }
  throw mismatch(`this connection cannot reach the tenant ${String(id).slice(0, 100)}. ${NAME_A_TENANT}`);
}

async function chooseTenant(
  step: Step,
  call: Call,
  option: string | undefined,
  { currentTenants }: ScriptContext,
): Promise<NamedTenantChoice | undefined> {
  const tenancy = tenancyOfCall(step, call);
  if (!tenancy && option === undefined) return undefined;
  if (!tenancy) throw mismatch("this operation belongs to no tenant. Leave out the option `tenant`.");

  const name = call.service.tenancy ?? "";
  const { tenants } = await loadTenantAccess(step, name, "recent", option);
  const id = option ?? own(currentTenants, name) ?? (tenants.length === 1 ? tenants[0]?.id : undefined);
  if (id === undefined) throw mismatch(`no tenant was current when the script began. ${NAME_A_TENANT}`);
  const tenant = await reachableTenant(step, name, id);

  const named = namedTenants(tenancy, call);
  const violation = tenantViolation(named, tenant);
  if (violation) throw mismatch(`${violation}. The option \`tenant\` chooses another tenant for one call.`);
  // Another conversation may have switched the tenant just before the script began.
  if (call.route.effect === "write" && option === undefined && named.length === 0 && tenants.length > 1)
    throw mismatch(`you can reach several tenants, so a write must name its own. ${NAME_A_TENANT}`);
  return { id: tenant.id, freshness: "recent" };
}

/** The places where `given` has null or "" and `admitted` has something else, or nothing. */
function lostBlanks(given: unknown, admitted: unknown, path: string): Issue[] {
  if (given === null || given === "")
    return admitted === given ? [] : [{ path, code: "type", expected: "a value, or no key at all", got: given }];
  if (Array.isArray(given) && Array.isArray(admitted))
    return given.flatMap((item, index) => lostBlanks(item, admitted[index], `${path}[${index}]`));
  if (!isRecord(given) || !isRecord(admitted)) return [];
  return Object.entries(given).flatMap(([key, item]) => lostBlanks(item, own(admitted, key), `${path}.${key}`));
}

/** Even an exact request loses a blank that its schema admits and the wire cannot carry, such as null in a URL. */
function refuseLostBlanks(body: unknown, { request, input }: AdmittedCall): void {
  const nullHeaders = Object.entries(request.headers ?? {}).filter(([, value]) => value === null);
  const issues = [
    ...lostBlanks(request.query, input.query, "query"),
    ...lostBlanks(Object.fromEntries(nullHeaders), {}, "headers"),
    ...lostBlanks(body, input.body, "body"),
  ].slice(0, 30);
  if (issues.length === 0) return;
  const places = issues.map(({ path }) => path).join(", ");
  const message = `Nothing was sent: ${places} cannot be null or "". Give a value, or leave the key out.`;
  throw new Failure("schema_validation", message, { issues });
}

/** The services that a script may use, or the one of this name. Throws unless the caller may use them. */
export function scriptServices(step: Step, { narrow }: Pick<Script, "narrow">, name?: string): ServiceEntry[] {
  if (!narrow) {
    const services = name === undefined ? visibleServices(step) : [chooseService(step, name)];
    for (const service of services) requireAllowed(step, { service });
    return services;
  }
  for (const action of savedScriptActions(step, narrow.key)) requireAllowed(step, action);
  const { manifest } = step.gateway;
  const declared = savedScriptServices(manifest, manifest.savedScripts[narrow.key]);
  const services = declared.filter((service) => name === undefined || service.name === name);
  if (services.length > 0) return services;
  throw new Failure("forbidden", "The saved script does not declare this service. Tell the gateway's owner.");
}

export async function admitScriptCall(
  step: Step,
  { request: given, tenant }: ApiCall,
  script: ScriptContext,
): Promise<AdmittedCall> {
  // The gate leaves out a tool's blank arguments. In a script a blank usually means a missing value, so it is refused.
  const request = { ...given, service: given.service ?? script.service, narrow: script.narrow, exact: true };
  // The choice of tenant depends on the operation, and must say nothing of one that the caller may not use.
  const resolved = await resolve(step, request);
  authorizeOperation(step, operationAction(resolved.service, resolved.route, script.narrow?.key));
  const call = await admitRequest(step, request, await chooseTenant(step, resolved, tenant, script));
  refuseLostBlanks(request.body, call);
  return call;
}
