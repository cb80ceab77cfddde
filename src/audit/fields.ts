import { isRecord, own } from "../base/json.ts";
import type { Target } from "../catalog/catalog.ts";

const MAX_VALUE_LENGTH = 200;

/** The argument values that configuration names for the audit record. */
export function auditedFields({ settings, input }: Target & { input: object }): Record<string, string> | undefined {
  if (!settings.audit) return undefined;
  const fields = settings.audit.flatMap((name) => {
    const value = name
      .split(".")
      .reduce<unknown>((parent, key) => (isRecord(parent) ? own(parent, key) : undefined), input);
    if (value === undefined) return [];
    return [[name, (typeof value === "string" ? value : JSON.stringify(value)).slice(0, MAX_VALUE_LENGTH)]];
  });
  return fields.length > 0 ? Object.fromEntries(fields) : undefined;
}
