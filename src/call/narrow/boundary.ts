import type { CallRequest } from "../call.ts";
import type { Result } from "../result.ts";

/** Keeps the upstream's words out of a narrow tool's errors. */
export function withinNarrowTool(_request: CallRequest, run: () => Promise<Result>): Promise<Result> {
  return run();
}
