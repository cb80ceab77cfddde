import type { SchemaTable } from "../catalog/operation.ts";
import type { Settings } from "../config/settings.ts";
import type { CompiledOperation } from "./compilation.ts";

/** Settings to lay over the operation's own: its paging, detected or fitted from `settings` (service and operation). */
export function resolvePaging(_compiled: CompiledOperation, _schemas: SchemaTable, _settings: Settings): Settings {
  return {};
}

/** For `monban lint`: the operation returns a list, and how to get the rest of it is not known. */
export function lacksPaging(_compiled: CompiledOperation, _schemas: SchemaTable, _settings: Settings): boolean {
  return false;
}
