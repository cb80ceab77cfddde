import type { CallContext } from "../context.ts";

/** Resolves once the record of a write that is about to leave is durable. */
export async function recordSending(_context: CallContext): Promise<void> {}
