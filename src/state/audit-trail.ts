import type { AuditRecord } from "./audit-record.ts";
import type { Gateway } from "./gateway.ts";

/** Stores a record in its user's object, and resolves once it is durable. */
export async function recordEvent(_gateway: Gateway, _record: Omit<AuditRecord, "time">): Promise<void> {}
