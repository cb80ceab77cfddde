import type { Settings } from "../../config/settings.ts";
import type { CompiledOperation } from "../compilation.ts";

// Only a label counts. A sentence that has the word may be about one field, or about another operation.
const IN_SUMMARY = /[([（【]\s*(deprecated|廃止|非推奨)|^deprecated\s*[:.-]/i;
const IN_DESCRIPTION =
  /^[([（【]?(deprecated\s*[:.)\]-]|廃止予定|非推奨)|\bthis (endpoint|operation|method|api) (is|has been) (now )?deprecated/i;

/** Marks the operations that configuration or their own text calls deprecated. Many documents do not set the flag. */
export function markDeprecated(operations: CompiledOperation[], service: Settings): void {
  for (const { route, operation } of operations) {
    const isLabelled = IN_SUMMARY.test(route.summary) || IN_DESCRIPTION.test(operation.description ?? "");
    const isDeprecated = operation.settings?.deprecated ?? service.deprecated ?? route.deprecated ?? isLabelled;
    route.deprecated = isDeprecated || undefined;
  }
}
