/** One line of the audit trail. It holds no argument or body value, except the `fields` that configuration names. */
export interface AuditRecord {
  time: string;
  /** `tool_call`, `look_up`, `write_sending`, or an event such as `sign_in`, `link_created`, `token_revoked`, `draft_approved`. */
  event: string;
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

/** `since` is inclusive and `until` exclusive; both are ISO times in UTC. */
export type AuditFilter = Partial<Record<(typeof FILTERED)[number] | "since" | "until", string>>;

/** Newest first. With `until`, it holds every match from that time on, and asking again with it gives the older ones. */
export interface AuditPage {
  records: AuditRecord[];
  until?: string;
}

export const newestFirst = (a: AuditRecord, b: AuditRecord): number => Date.parse(b.time) - Date.parse(a.time);

// A draft is the gateway working as configured, so it is no error here.
const UNTROUBLED = ["ok", "empty", "partial", "approval_required", "commit_required"];

export const isFailedCall = ({ event, outcome = "ok" }: AuditRecord): boolean =>
  event === "tool_call" && !UNTROUBLED.includes(outcome);

export function matchesFilter(filter: AuditFilter, record: AuditRecord): boolean {
  if ((filter.since && record.time < filter.since) || (filter.until && record.time >= filter.until)) return false;
  return FILTERED.every((column) => !filter[column] || filter[column] === record[column]);
}
