import type { RequestContext } from "../../audit/invocation.ts";
import { TooCostlyError } from "../../base/expression/errors.ts";
import { evaluate } from "../../base/expression.ts";
import { isRecord, mapValues, textOf } from "../../base/json.ts";
import type { Call } from "../../policy/call.ts";
import { tenancyOfCall } from "../../policy/tenants.ts";
import { namesUsedAsLists } from "./xml.ts";

const isLoneRow = (key: string, value: unknown, names: string[]) =>
  names.includes(key) && !Array.isArray(value) && value !== "" && value !== null;

/** Whether a value under one of `names` stands alone where a list is expected. */
function hasLoneRow(value: unknown, names: string[]): boolean {
  if (Array.isArray(value)) return value.some((item) => hasLoneRow(item, names));
  if (!isRecord(value)) return false;
  return Object.keys(value).some((key) => isLoneRow(key, value[key], names) || hasLoneRow(value[key], names));
}

/** A copy in which each lone object under one of `names` is a list of one, as it would be if it had a sibling. */
function withLists(value: unknown, names: string[]): unknown {
  if (Array.isArray(value)) return value.map((item) => withLists(item, names));
  if (!isRecord(value)) return value;
  return mapValues(value, (item, key) => withLists(isLoneRow(key, item, names) ? [item] : item, names));
}

function objectsIn(value: unknown): unknown[] {
  return isRecord(value) || Array.isArray(value) ? [value, ...Object.values(value).flatMap(objectsIn)] : [];
}

const UNCHECKED_ID = "(the reply is too large to check)";

/** A reply of another shape names no tenant. One that is too large to check counts as another tenant's. */
function tenantIds(expression: string, data: unknown): unknown[] {
  try {
    return [evaluate(expression, data)].flat(4).filter((id) => id !== null);
  } catch (error) {
    return error instanceof TooCostlyError || error instanceof RangeError ? [UNCHECKED_ID] : [];
  }
}

function guardOf(context: RequestContext, call: Call) {
  const expression = call.tenant && tenancyOfCall(context, call)?.reply;
  if (!expression) return undefined;
  const idsIn = (data: unknown) => tenantIds(expression, data);
  const isOther = (id: unknown) => id !== call.tenant?.id && textOf(id) !== String(call.tenant?.id);
  const listNames = namesUsedAsLists(expression);
  const asLists = (data: unknown) =>
    listNames.length > 0 && hasLoneRow(data, listNames) ? withLists(data, listNames) : data;
  return { idsIn, isOther, asLists };
}

/** Whether `tenants.*.reply` finds another tenant's id in a successful reply. */
export function holdsOtherTenant(context: RequestContext, call: Call, data: unknown): boolean {
  const guard = guardOf(context, call);
  if (!guard) return false;
  if (guard.idsIn(data).some(guard.isOther)) return true;
  // XML, and JSON that was made from it, writes a list of one row as that row.
  const listed = guard.asLists(data);
  return listed !== data && guard.idsIn(listed).some(guard.isOther);
}

/** Whether an error's body holds another tenant's id. An error may quote a record at any depth. */
export function quotesOtherTenant(context: RequestContext, call: Call, data: unknown): boolean {
  const guard = guardOf(context, call);
  if (!guard) return false;
  return [...objectsIn(data), ...objectsIn(guard.asLists(data))].some((each) => guard.idsIn(each).some(guard.isOther));
}
