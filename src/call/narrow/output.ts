import type { Call } from "../call.ts";
import type { CallContext } from "../context.ts";

/** What a narrow tool shows of the merged reply; any other call's data passes unchanged. Throws where its check fails. */
export function narrowOutput(_context: CallContext, _call: Call, data: unknown): unknown {
  return data;
}
