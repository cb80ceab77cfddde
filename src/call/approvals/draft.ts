import { Failure } from "../../base/failure.ts";
import type { Call } from "../call.ts";
import type { CallContext } from "../context.ts";
import type { Result } from "../result.ts";

export async function draftWrite(_context: CallContext, _call: Call): Promise<Result> {
  throw new Failure("forbidden", "This write needs approval, and nothing was sent.");
}
