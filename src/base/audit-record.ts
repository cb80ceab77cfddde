/**
 * One line of the audit trail. Its only values from a request or a reply are a write's `pathValues` and `recordId`,
 * and the `fields` that configuration names.
 */
export interface AuditRecord {
  time: string;
  /** Such as `tool_call`, `write_sending`, `write_finished`, `draft_approved` or `sign_in`. docs/audit.md lists them. */
  event: string;
  /** Whose trail holds the record. For a verdict on a draft, that is the draft's author. */
  userId: string;
  user: string;
  client?: string;
  server?: string;
  tenant?: string;
  tool?: string;
  service?: string;
  /** Method and path template. */
  operation?: string;
  /** The document's `operationId`. */
  operationId?: string;
  decision?: "allowed" | "refused" | "drafted";
  /** A result's outcome or error type. */
  outcome?: string;
  correlationId?: string;
  toolUseId?: string;
  approvalId?: string;
  /** The name of the person who approved, rejected or settled the draft. */
  approver?: string;
  /** The upstream's own id for the request. */
  upstreamRequestId?: string;
  /** What an event is about: a credential's name, a token's id. */
  subject?: string;
  durationMs?: number;
  fields?: Record<string, string>;
  /** Why the gateway made a `look_up`. */
  purpose?: string;
  /** The number of the step, in the plan that `approvalId` names. */
  planStep?: number;
  /** Set where the call asked for a write, whether or not that was sent. */
  effect?: "write";
  /** A write's path parameters by name, which tell which record it changes. */
  pathValues?: Record<string, string>;
  /** The id that a write's reply named. */
  recordId?: string;
  approverId?: string;
  tenantName?: string;
  /** Set where nothing in the request confined it to `tenant`, which was only the connection's current one. */
  tenantUnchecked?: true;
  /** The document's summary of the operation. */
  summary?: string;
  /** Why a write was refused, where its `outcome` would blame the caller's rights. */
  reason?: "paused";
}

/** The columns that a filter can match whole. */
export const FILTERED = [
  "event",
  "server",
  "tenant",
  "tool",
  "service",
  "decision",
  "outcome",
  "correlationId",
  "approvalId",
] as const;

/** The filters that look at more than one column. `matchesFilter` gives their meaning. */
export const SEARCHES = ["record", "operation", "tenantName", "person", "writes"] as const;

/**
 * `since` is inclusive and `until` exclusive; both are ISO times in UTC. `personIds`, joined by commas, are the ids of
 * `person`, and find the records that they left under an earlier name.
 */
export type AuditFilter = Partial<
  Record<(typeof FILTERED)[number] | (typeof SEARCHES)[number] | "personIds" | "since" | "until", string>
>;

/** Newest first. With `until`, it holds every match from that time on, and asking again with it gives the older ones. */
export interface AuditPage {
  records: AuditRecord[];
  until?: string;
  /** In a search for a record: the writes that pass the other filters and name no record, so may have changed it. */
  unidentified?: number;
}

export const newestFirst = (a: { time: string }, b: { time: string }): number =>
  a.time < b.time ? 1 : a.time > b.time ? -1 : 0;

const CALL_EVENTS = ["tool_call", "script_call", "look_up", "draft_committed", "write_finished"];
// Waiting for a person or for a commit is the gateway working as configured.
const NON_ERRORS = ["ok", "empty", "partial", "approval_required", "commit_required", "in_progress"];

export const isCall = ({ event }: AuditRecord): boolean => CALL_EVENTS.includes(event);

export const isError = (record: AuditRecord): boolean =>
  isCall(record) ? !NON_ERRORS.includes(record.outcome ?? "ok") : record.decision === "refused";

export const isAboutWrite = ({ effect, approvalId, event }: AuditRecord): boolean =>
  effect === "write" || approvalId !== undefined || event === "write_sending" || event === "draft_committed";

/** The owner's changes to people and pauses, and requests for access. */
export const isAboutPeople = ({ event }: AuditRecord): boolean => /^(person|role|access|writes)_/.test(event);

/** The ids that a record holds. A configured field counts if it is a path value, or its name ends in `id`. */
export function recordIdsOf({ pathValues = {}, recordId, fields = {} }: AuditRecord): string[] {
  const configured = Object.entries(fields).filter(([name]) => /^path\.|([._-]id|Id|ID)$/.test(name));
  return [...Object.values(pathValues), ...(recordId ? [recordId] : []), ...configured.map(([, value]) => value)];
}

/**
 * Returns a test for the writes that may have changed something and name no record. Give it every record, newest first:
 * a write counts once, by its result, or by `write_sending` where a crash or an older monban left no result.
 */
export function unidentifiedWriteTest(): (record: AuditRecord) => boolean {
  const seen = new Set<string>();
  return (record) => {
    const { event, outcome, correlationId, approvalId, planStep } = record;
    if (event !== "write_finished" && event !== "write_sending") return false;
    const key = `${approvalId ?? correlationId} ${planStep}`;
    const isFirstSeen = !seen.has(key);
    seen.add(key);
    const mayHaveChanged = event === "write_sending" || outcome === "ok" || outcome === "outcome_unknown";
    return isFirstSeen && mayHaveChanged && recordIdsOf(record).length === 0;
  };
}

const normalized = (text: string) => text.normalize("NFKC").toLowerCase();

/** Ignores case, and the difference between full-width and half-width characters. */
export const containsText = (text: string | undefined, part: string): boolean =>
  text !== undefined && normalized(text).includes(normalized(part));

export const namesRecord = (record: AuditRecord, id: string): boolean =>
  recordIdsOf(record).some((each) => normalized(each) === normalized(id));

export const namesOperation = ({ operation, operationId, summary }: AuditRecord, part: string): boolean =>
  [operation, operationId, summary].some((text) => containsText(text, part));

function namesPerson(record: AuditRecord, { person, personIds }: AuditFilter): boolean {
  const { userId, user, approverId, approver, subject } = record;
  if (personIds?.split(",").some((id) => id === userId || id === approverId)) return true;
  return [userId, user, approverId, approver, isAboutPeople(record) && subject].includes(person);
}

/** `tenantNames` gives, by id, the names that older records lack. */
export function matchesFilter(filter: AuditFilter, record: AuditRecord, tenantNames?: Map<string, string>): boolean {
  if ((filter.since && record.time < filter.since) || (filter.until && record.time >= filter.until)) return false;
  if (filter.writes && !isAboutWrite(record)) return false;
  if (filter.record && !namesRecord(record, filter.record)) return false;
  if (filter.operation && !namesOperation(record, filter.operation)) return false;
  if (filter.person && !namesPerson(record, filter)) return false;
  if (filter.tenantName && !containsText(record.tenantName ?? tenantNames?.get(record.tenant ?? ""), filter.tenantName))
    return false;
  return FILTERED.every((column) => !filter[column] || filter[column] === record[column]);
}
