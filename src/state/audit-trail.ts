import type { AuditRecord } from "../base/audit-record.ts";
import { logError } from "../base/log.ts";
import { ISOLATE, noteCallsElsewhere } from "./call-rate.ts";
import { userState } from "./env.ts";
import type { Gateway } from "./gateway.ts";
import type { AuditBatch } from "./stores/audit.ts";

const BATCH_DELAY_MS = 1000;
const BATCH_SIZE = 200;

interface UnsentBatch {
  records: AuditRecord[];
  calls: number;
  since: number;
}

const unsentByUser = new Map<string, UnsentBatch>();

function append(
  { env, manifest }: Pick<Gateway, "env" | "manifest">,
  userId: string,
  batch: Omit<AuditBatch, "retentionMs">,
): Promise<number> {
  return userState(env, userId).audit.append({ ...batch, retentionMs: manifest.config.audit.retention * 1000 });
}

/** Stores a record in its user's object, and resolves once it is durable. */
export async function recordEvent(
  gateway: Pick<Gateway, "env" | "manifest">,
  record: Omit<AuditRecord, "time">,
): Promise<void> {
  await append(gateway, record.userId, { records: [{ time: new Date().toISOString(), ...record }] });
}

async function flush(gateway: Gateway, userId: string, batch: UnsentBatch): Promise<void> {
  if (unsentByUser.get(userId) !== batch) return;
  unsentByUser.delete(userId);
  const send = () =>
    append(gateway, userId, { records: batch.records, usage: { isolate: ISOLATE.id, calls: batch.calls } });
  try {
    // A deploy restarts every object, and fails the calls that were on their way.
    noteCallsElsewhere(userId, await send().catch(() => scheduler.wait(500).then(send)));
  } catch (error) {
    logError(error, { lostAuditRecords: batch.records.length, user: userId });
  }
}

/** Stores a tool call's record within a second, with the user's others; `urgent` sends them all now. */
export function recordCall(
  gateway: Gateway,
  record: AuditRecord,
  { counted, urgent }: { counted: boolean; urgent: boolean },
): void {
  const { userId } = record;
  const now = Date.now();
  const batch = unsentByUser.get(userId) ?? { records: [], calls: 0, since: now };
  unsentByUser.set(userId, batch);
  batch.records.push(record);
  if (counted) batch.calls++;
  // The timer belongs to the request that began the batch, and is lost if the runtime ends that one.
  const overdue = now - batch.since > 2 * BATCH_DELAY_MS;
  if (urgent || overdue || batch.records.length >= BATCH_SIZE) gateway.waitUntil(flush(gateway, userId, batch));
  else if (batch.records.length === 1)
    gateway.waitUntil(scheduler.wait(BATCH_DELAY_MS).then(() => flush(gateway, userId, batch)));
}
