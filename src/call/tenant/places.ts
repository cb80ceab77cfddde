import type { RequestContext } from "../../audit/invocation.ts";
import { Failure } from "../../base/failure.ts";
import { isRecord, textOf } from "../../base/json.ts";
import { valueAt } from "../../base/paths.ts";
import { escapeAll } from "../../catalog/parameter-styles.ts";
import { keysOfPlace, schemaOfPlace } from "../../catalog/places.ts";
import { typesOf } from "../../catalog/schema-view.ts";
import type { Tenancy } from "../../config/tenants.ts";
import type { Call, Tenant } from "../../policy/call.ts";
import { occurrences } from "../../policy/occurrences.ts";
import { TENANT_TO_COME, withPlace } from "../request/from-values.ts";

export function tenancyOfCall({ gateway }: RequestContext, { service, settings }: Call): Tenancy | undefined {
  return service.tenancy && settings.tenantIn !== false ? gateway.manifest.config.tenants[service.tenancy] : undefined;
}

/** Every tenant id that the request gives, with where it stands. Undeclared places count: a free-form object admits them. */
export function namedTenants(tenancy: Tenancy, { input, settings, request }: Call): { place: string; id: unknown }[] {
  const places = [
    ...tenancy.in,
    ...(settings.tenantIn || []),
    ...(tenancy.header ? [`headers.${tenancy.header}`] : []),
  ];
  const named = places.flatMap((place) => occurrences(input, place).map((id) => ({ place, id })));
  return [...named, ...(request.tenant === undefined ? [] : [{ place: "tenant", id: request.tenant }])].filter(
    ({ id }) => id !== TENANT_TO_COME,
  );
}

export function refuseOthers(named: { place: string; id: unknown }[], tenant: Tenant, advice = ""): void {
  const other = named.find(({ id }) => textOf(id) !== String(tenant.id));
  if (!other) return;
  const current = tenant.label ? `${tenant.id} (${tenant.label})` : tenant.id;
  throw new Failure(
    "tenant_mismatch",
    `Nothing was sent: ${other.place} names ${textOf(other.id).slice(0, 100)}, and this connection is on ${current}.${advice}`,
  );
}

export function checkTenant(context: RequestContext, call: Call): void {
  const tenancy = tenancyOfCall(context, call);
  if (tenancy && call.tenant) refuseOthers(namedTenants(tenancy, call), call.tenant);
}

/** `body` with `id` at `keys` in every object that lacks it. An optional object that was left out stays out. */
function filledBody(body: unknown, [key = "", ...rest]: string[], id: unknown): unknown {
  if (Array.isArray(body)) return body.map((item) => filledBody(item, [key, ...rest], id));
  if (!isRecord(body)) return body;
  const present = valueAt(body, [key]);
  if (rest.length === 0) return present === undefined ? { ...body, [key]: id } : body;
  return present === undefined ? body : { ...body, [key]: filledBody(present, rest, id) };
}

/** Puts the tenant's id wherever the operation has an empty place for it. */
export function placeTenant(call: Call, tenant: Tenant): Call {
  const input = (call.operation.tenantPlaces ?? []).reduce((filled, place) => {
    const [part, ...keys] = keysOfPlace(place);
    const isList = () => typesOf(schemaOfPlace(call.operation, call.schemas, place) ?? {}).includes("array");
    if (part === "body") {
      const body = filled.body ?? (keys.length === 1 ? {} : undefined);
      return withPlace(filled, "body", filledBody(body, keys, isList() ? [tenant.id] : tenant.id));
    }
    const given = valueAt(filled, [part, ...keys]);
    const empty = given === undefined || given === TENANT_TO_COME || (Array.isArray(given) && given.length === 0);
    return empty ? withPlace(filled, place, tenant.id) : filled;
  }, call.input);
  const inPath = input.path !== call.input.path;
  return {
    ...call,
    input,
    tenant,
    path: inPath ? call.path.replaceAll(TENANT_TO_COME, escapeAll(String(tenant.id))) : call.path,
  };
}
