import type { RequestContext } from "../../audit/invocation.ts";
import { scriptHint } from "../../policy/scripts.ts";

/** Points to the script tool. It is empty for a caller who cannot use that tool. */
export const selectAdvice = (context: RequestContext): string =>
  scriptHint(context, (tool) => `For joins and other work beyond \`select\`, write JavaScript for \`${tool}\`.`).trim();
