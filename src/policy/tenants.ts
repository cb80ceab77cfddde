import type { RequestContext } from "../audit/invocation.ts";
import { textOf } from "../base/json.ts";
import type { Tenancy } from "../config/tenants.ts";
import type { Call, Tenant } from "./call.ts";
import { occurrences } from "./occurrences.ts";

/** Stands in a path for the tenant's id until the tenant is known. No real id is written like it. */
export const TENANT_PLACEHOLDER = "~tenant~";

export interface NamedTenant {
  place: string;
  id: unknown;
}

export const findTenant = (tenants: Tenant[], id: unknown): Tenant | undefined =>
  tenants.find((each) => String(each.id) === textOf(id));

export const tenantText = ({ id, label }: Tenant): string => (label ? `${id} (${label})` : String(id));

/** The tenant settings that apply to this call, unless its operation is exempt from them. */
export function tenancyOfCall({ gateway }: RequestContext, { service, settings }: Call): Tenancy | undefined {
  return service.tenancy && settings.tenantIn !== false ? gateway.manifest.config.tenants[service.tenancy] : undefined;
}

/** Some APIs read both `company_id` and `companyId` as the one field. */
const spellingsOf = (place: string) => [
  ...new Set([place, place.replaceAll("_", ""), place.replace(/(?<=[a-z])(?=[A-Z])/g, "_")]),
];

const placesBySettings = new WeakMap<Call["settings"], { place: string; spelling: string }[]>();

/** Each place where an operation's request can name a tenant, in each spelling. */
function tenantPlaces(tenancy: Tenancy, settings: Call["settings"]) {
  const known = placesBySettings.get(settings);
  if (known) return known;
  const places = [
    ...tenancy.in,
    ...(settings.tenantIn || []),
    ...(tenancy.header ? [`headers.${tenancy.header}`] : []),
  ].flatMap((place) => spellingsOf(place).map((spelling) => ({ place, spelling })));
  placesBySettings.set(settings, places);
  return places;
}

/** Every tenant id in the request, with its place. Undeclared places count, because a free-form object admits them. */
export function namedTenants(tenancy: Tenancy, { input, settings, request }: Call): NamedTenant[] {
  const named: NamedTenant[] = [];
  for (const { place, spelling } of tenantPlaces(tenancy, settings))
    for (const id of occurrences(input, spelling)) named.push({ place, id });
  if (request.tenant !== undefined) named.push({ place: "tenant", id: request.tenant });
  return named.filter(({ id }) => id !== TENANT_PLACEHOLDER);
}

/** Describes the first id in the request that is not this tenant's. */
export function tenantViolation(named: NamedTenant[], tenant: Tenant): string | undefined {
  const other = named.find(({ id }) => textOf(id) !== String(tenant.id));
  return (
    other && `${other.place} names ${textOf(other.id).slice(0, 100)}, and this connection is on ${tenantText(tenant)}`
  );
}
