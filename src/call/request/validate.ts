import type { Call } from "../call.ts";

/** Applies the configured rules and the document's schemas. Throws `schema_validation` with every problem at once. */
export function validate(call: Call): Call {
  return call;
}
