import { isRecord, own } from "../base/json.ts";
import type { Settings } from "./settings.ts";

/** Merges objects key by key. Any other value in `over`, even a list, replaces the one in `under`. */
function deepMerge<T>(under: T, over: T): T {
  if (!isRecord(under) || !isRecord(over)) return over === undefined ? under : over;
  const names = new Set([...Object.keys(under), ...Object.keys(over)]);
  return Object.fromEntries([...names].map((name) => [name, deepMerge(own(under, name), own(over, name))])) as T;
}

/** Overrides `wide` with `narrow`. Outcome rules (the narrower first), `drop`, `checks` and `notes` accumulate. */
export function mergeSettings<T extends Settings>(wide: T, narrow: T): T {
  const merged = deepMerge(wide, narrow);
  if (wide.outcomes && narrow.outcomes) merged.outcomes = [...narrow.outcomes, ...wide.outcomes];
  if (wide.drop && narrow.drop) merged.drop = [...wide.drop, ...narrow.drop];
  if (wide.checks && narrow.checks) merged.checks = [...wide.checks, ...narrow.checks];
  if (wide.notes && narrow.notes) merged.notes = `${wide.notes.trim()}\n${narrow.notes}`;
  return merged;
}

/** The settings of one operation. A service's `false` also switches off what a preset set per operation. */
export function operationSettings(service: Settings, operation: Settings = {}): Settings {
  const merged = mergeSettings(service, operation);
  if (service.pace === false) merged.pace = false;
  if (service.cache === false) merged.cache = false;
  return merged;
}
