import type { Parameter, SchemaTable } from "../../catalog/operation.ts";
import { view } from "../../catalog/schema-view.ts";

/** `{+path}` from RFC 6570, `{proxy+}` from AWS and `{name=shelves/*}` from Google. */
const MULTI_SEGMENT_NAME = /^[+*]|[+*]$|=.*\//;
const CHARACTER_CLASS = /\[(?:\\.|[^\]\\])*\]/g;

/**
 * Sets `allowReserved` on the path parameters whose slashes go out unescaped. A document shows that by the name in the
 * template, or by a pattern with a literal slash, such as grpc-gateway's `shelves/[^/]+`.
 */
export function markMultiSegmentValues(parameters: Parameter[], schemas: SchemaTable): void {
  for (const parameter of parameters.filter((each) => each.in === "path")) {
    const { pattern = "" } = view(parameter.schema, schemas);
    // Some documents wrap a pattern in slashes, as JavaScript does.
    const literals = pattern.replace(/^\/(.*)\/[a-z]*$/, "$1").replace(CHARACTER_CLASS, "");
    if (MULTI_SEGMENT_NAME.test(parameter.name) || literals.includes("/")) parameter.allowReserved = true;
  }
}
