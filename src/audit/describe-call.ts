// What a step's audit record says of its call.
import { isRecord, mapValues, own, textOf } from "../base/json.ts";
import type { Target } from "../catalog/catalog.ts";
import type { Tenant } from "../state/stores/tenants.ts";
import type { Step } from "./invocation.ts";

/** The parts of a call that its record can name. */
type Call = Target & { input: { path: Record<string, unknown> }; tenant?: Tenant };

const MAX_VALUE_LENGTH = 200;

const shortText = (value: unknown) => textOf(value).slice(0, MAX_VALUE_LENGTH);
const summaryOf = ({ summary }: Call["route"]) => (summary ? shortText(summary) : undefined);

/** The argument values that configuration names for the audit record. */
export function auditedFields({ settings, input }: Call): Record<string, string> | undefined {
  const fields = (settings.audit ?? []).flatMap((name) => {
    const value = name
      .split(".")
      .reduce<unknown>((parent, key) => (isRecord(parent) ? own(parent, key) : undefined), input);
    return value === undefined ? [] : [[name, shortText(value)]];
  });
  return fields.length > 0 ? Object.fromEntries(fields) : undefined;
}

/** Names the call's tenant and says what its operation does. `isConfined` tells whether the tenant was checked. */
export function describeCall({ record }: Step, { tenant, route }: Call, isConfined: boolean): void {
  record.tenant = tenant?.id.toString();
  record.tenantName = tenant?.label && shortText(tenant.label);
  record.tenantUnchecked = tenant && !isConfined ? true : undefined;
  record.summary = summaryOf(route);
}

/** Marks the record as a write's, and names the record that the write changes. A read's path values are not kept. */
export function describeWrite({ record }: Step, { route, input }: Pick<Call, "route" | "input">): void {
  if (route.effect !== "write") return;
  record.effect = "write";
  record.summary = summaryOf(route);
  record.pathValues = Object.keys(input.path).length > 0 ? mapValues(input.path, shortText) : undefined;
}
