import type { Step } from "../../audit/invocation.ts";
import { Failure } from "../../base/failure.ts";
import { textOf } from "../../base/json.ts";
import { toolName } from "../../catalog/format.ts";
import type { Tenancy } from "../../config/tenants.ts";
import type { Call, Tenant } from "../../policy/call.ts";
import type { NamedTenant } from "../../policy/tenants.ts";
import { findTenant, namedTenants, tenancyOfCall, tenantText, tenantViolation } from "../../policy/tenants.ts";
import { refuseUnguarded } from "./checked.ts";
import { placeTenant } from "./fill.ts";
import type { Freshness } from "./membership.ts";
import { loadTenantAccess, type TenantAccess } from "./membership.ts";

const MAX_LISTED = 10;

function noCurrentTenant({ server }: Step, { tools, list }: Tenancy, { tenants }: TenantAccess): Failure {
  if (tenants.length === 0) {
    const source =
      list.length > 0
        ? "The upstream lists none for your account"
        : "Sign in with an account that has one, or use a token made with --tenant";
    return new Failure("tenant_mismatch", `Nothing was sent: you belong to no tenant. ${source}.`);
  }
  const some = tenants.slice(0, MAX_LISTED).map(tenantText).join(", ");
  const more = tenants.length > MAX_LISTED ? `; ${toolName(server, tools.list)} lists all ${tenants.length}` : "";
  return new Failure(
    "tenant_mismatch",
    `Nothing was sent: no tenant is current. Choose one with ${toolName(server, tools.set)}: ${some}${more}.`,
  );
}

function tenantNotNamed({ operation, request }: Call, { tools }: Tenancy, current: string): Failure {
  const [own = "tenant"] = operation.takesTenant ? [] : (operation.tenantPlaces ?? []);
  const place = request.narrow ? `\`${tools.argument}\` or \`tenant\`, whichever this tool has` : own;
  const message = `Nothing was sent: you can reach several tenants, so a write must name its own in ${place}. The current one is ${current}.`;
  return new Failure("tenant_mismatch", message, { issues: [{ path: own, code: "required" }] });
}

/** Refuses a request that names another tenant before its id is filled in, and so before validation can hide that. */
function refuseOthers(named: NamedTenant[], tenant: Tenant, advice = ""): void {
  const violation = tenantViolation(named, tenant);
  if (violation) throw new Failure("tenant_mismatch", `Nothing was sent: ${violation}.${advice}`);
}

/** Binds a call to the connection's current tenant. */
export async function bindCurrentTenant(step: Step, call: Call): Promise<Call> {
  const tenancy = tenancyOfCall(step, call);
  if (!tenancy) return call;
  const name = call.service.tenancy ?? "";
  const named = namedTenants(tenancy, call);
  const writes = call.route.effect === "write";
  // The cached tenant may predate a switch, so use it only where no switch could change the result.
  const known = writes ? undefined : await loadTenantAccess(step, name, "recent");
  const agrees =
    known?.current &&
    (known.tenants.length === 1 || named.length > 0) &&
    named.every(({ id }) => textOf(id) === String(known.current?.id));
  const access = known && agrees ? known : await loadTenantAccess(step, name, "stored");
  if (!access.current) throw noCurrentTenant(step, tenancy, access);
  const several = access.tenants.length > 1;
  refuseOthers(
    named,
    access.current,
    several ? ` If the user means to work there, switch with ${toolName(step.server, tenancy.tools.set)}.` : "",
  );
  if (writes && several && named.length === 0) throw tenantNotNamed(call, tenancy, tenantText(access.current));
  return refuseUnguarded(step, placeTenant(call, access.current));
}

/** A tenant that is named for one call, such as a draft's own. */
export interface NamedTenantChoice {
  id: string | number;
  /** How recent the list of the caller's tenants must be. By default the upstream is asked again. */
  freshness?: Freshness;
}

/** Binds a call to the named tenant, whichever is current, if the caller still belongs to it. */
export async function bindNamedTenant(
  step: Step,
  call: Call,
  { id, freshness = "upstream" }: NamedTenantChoice,
): Promise<Call> {
  const tenancy = tenancyOfCall(step, call);
  const access = tenancy && (await loadTenantAccess(step, call.service.tenancy ?? "", freshness, String(id)));
  const tenant = access && findTenant(access.tenants, id);
  if (!tenancy || !tenant)
    throw new Failure("tenant_mismatch", `Nothing was sent: this connection can no longer reach the tenant ${id}.`);
  refuseOthers(namedTenants(tenancy, call), tenant);
  return refuseUnguarded(step, placeTenant(call, tenant));
}
