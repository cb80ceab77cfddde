// Turns audit records into entries, so that a write is one entry from its draft to its result.
import { type AuditRecord, isAboutWrite, isCall, isError, newestFirst } from "../../base/audit-record.ts";
import { defined } from "../../base/json.ts";
import { type DraftSummary, MAX_SENDING_MS } from "../stores/drafts/types.ts";
import type { Entry, RecordedVerdict, WriteState } from "./types.ts";

const VERDICTS: Record<string, RecordedVerdict["kind"]> = {
  draft_approved: "approved",
  draft_rejected: "rejected",
  draft_settled: "settled",
};

/** The outcomes of the states that no failed call explains, so that the outcome filter finds them. */
const OUTCOMES: Partial<Record<WriteState, string>> = {
  sent: "ok",
  waiting: "approval_required",
  rejected: "approval_rejected",
  cancelled: "approval_rejected",
  expired: "approval_expired",
  outcome_unknown: "outcome_unknown",
};

/** The same for all the records of one write: its draft, its step of a plan, or else the call that sent it. */
export function writeKey({ approvalId, planStep, correlationId, event }: AuditRecord): string | undefined {
  if (approvalId) return `${approvalId} ${planStep ?? ""}`;
  return event === "tool_call" || event.startsWith("write_") ? correlationId : undefined;
}

/** Separates the records of writes, by `writeKey`, from all others. */
export function groupWrites(records: AuditRecord[]): { writes: Map<string, AuditRecord[]>; others: AuditRecord[] } {
  const keys = new Set(records.filter(isAboutWrite).map(writeKey));
  const writes = new Map<string, AuditRecord[]>();
  const others: AuditRecord[] = [];
  for (const record of records) {
    const key = writeKey(record);
    if (key === undefined || !keys.has(key)) others.push(record);
    else if (writes.has(key)) writes.get(key)?.push(record);
    else writes.set(key, [record]);
  }
  return { writes, others };
}

export function singleEntry(record: AuditRecord): Entry {
  const kind = isCall(record) ? "call" : "event";
  return { kind, time: record.time, facts: record, records: [record], isError: isError(record), verdicts: [] };
}

/** The state of a write whose draft is not stored, or that never had one. */
function stateFromRecords(records: AuditRecord[]): WriteState {
  const last = (...events: string[]) => records.findLast(({ event }) => events.includes(event));
  const sending = last("write_sending");
  if (!sending) {
    if (last("draft_rejected")) return "rejected";
    return records.some(({ approvalId }) => approvalId) ? "drafted" : "refused";
  }
  // Format 1 stored no `write_finished`, so there the call that sent the write tells its result.
  const ofSending = records.filter((record) => isCall(record) && record.correlationId === sending.correlationId);
  const ended = last("draft_settled", "write_finished");
  const outcome = (ended && ended.time >= sending.time ? ended : ofSending.at(-1))?.outcome;
  if (outcome === undefined)
    return Date.now() - Date.parse(sending.time) < MAX_SENDING_MS ? "sending" : "outcome_unknown";
  if (["ok", "empty", "partial", "sent"].includes(outcome)) return "sent";
  return outcome === "outcome_unknown" ? outcome : "failed";
}

function verdictsOf(records: AuditRecord[], draft: DraftSummary | undefined): RecordedVerdict[] {
  const verdicts = new Map<RecordedVerdict["kind"], RecordedVerdict>();
  for (const { event, approver: name, approverId: userId } of records) {
    // The approval of a plan is not among its steps' records, but a write's own record names its approver too.
    const kind = event === "write_sending" ? "approved" : VERDICTS[event];
    if (kind && name) verdicts.set(kind, { kind, name, userId });
  }
  if (draft?.decision) {
    const kind = draft.state === "rejected" ? "rejected" : "approved";
    verdicts.set(kind, { kind, name: draft.decision.name, userId: draft.decision.userId });
  }
  return [...verdicts.values()];
}

function factsOf(records: AuditRecord[], draft: DraftSummary | undefined): AuditRecord {
  const stored = draft && { summary: draft.summary || undefined, tenantUnchecked: draft.isTenantUnchecked };
  const tenant = draft?.tenant && { tenant: String(draft.tenant.id), tenantName: draft.tenant.label };
  // What was sent comes last, because an earlier record may hold a stand-in where this has the real value.
  const sent = records.filter(({ event }) => event.startsWith("write_"));
  return Object.assign({}, ...[stored, tenant, ...records, ...sent].map((each) => each && defined(each)));
}

/**
 * The entry for one write or plan. Its state comes from its draft where that is still stored, because expiring and
 * being cancelled leave no record. Undefined where the period holds only repeats of a commit.
 */
export function writeEntry(
  unordered: AuditRecord[],
  draft: DraftSummary | undefined,
  period: { since: string; until: string; includeRepeats: boolean },
): Entry | undefined {
  const records = unordered.toSorted((a, b) => newestFirst(b, a));
  const state = draft?.state ?? stateFromRecords(records);
  const lastCall = records.findLast(isCall);
  const failure = state !== "sent" && lastCall && isError(lastCall) ? lastCall : undefined;

  const inPeriod = records.filter(({ time }) => time >= period.since && time < period.until);
  const latest =
    inPeriod.findLast((record) => !isCall(record) || (state !== "sent" && isError(record))) ??
    inPeriod.findLast(({ event, approvalId }) => period.includeRepeats || !approvalId || event === "write_finished");
  if (!latest) return undefined;

  const isPlan = draft ? draft.plan !== undefined : records.some(({ event }) => event === "plan_created");
  const hasFailed = state === "failed" || state === "conflict" || state === "outcome_unknown";
  const sending = records.findLast(({ event }) => event === "write_sending");
  const timed = records.findLast(
    ({ durationMs, correlationId }) => durationMs !== undefined && correlationId === (sending ?? latest).correlationId,
  );
  const outcome = OUTCOMES[state] ?? failure?.outcome;
  return {
    kind: isPlan ? "plan" : "write",
    time: latest.time,
    facts: { ...factsOf(records, draft), outcome, durationMs: timed?.durationMs },
    records,
    // A plan's failed steps are entries of their own, and are not counted twice.
    isError: hasFailed ? !isPlan : failure !== undefined,
    state,
    sentAt: sending?.time,
    verdicts: verdictsOf(records, draft),
    hasPage: draft !== undefined,
    steps: draft?.plan?.steps,
    sentSteps: draft?.stepCounts?.sent,
  };
}
