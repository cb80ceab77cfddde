import { isRecord } from "../../base/json.ts";
import { valueAt } from "../../base/paths.ts";
import { escapeAll } from "../../catalog/parameter-styles.ts";
import { keysOfPlace, schemaOfPlace } from "../../catalog/places.ts";
import { typesOf } from "../../catalog/schema-view.ts";
import type { Call, Tenant } from "../../policy/call.ts";
import { TENANT_PLACEHOLDER } from "../../policy/tenants.ts";
import { withPlace } from "../request/from-values.ts";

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
    const empty = given === undefined || given === TENANT_PLACEHOLDER || (Array.isArray(given) && given.length === 0);
    return empty ? withPlace(filled, place, tenant.id) : filled;
  }, call.input);
  const inPath = input.path !== call.input.path;
  return {
    ...call,
    input,
    tenant,
    path: inPath ? call.path.replaceAll(TENANT_PLACEHOLDER, escapeAll(String(tenant.id))) : call.path,
  };
}
