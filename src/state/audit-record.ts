/** One line of the audit trail. It holds no argument or body value, except the `fields` that configuration names. */
export interface AuditRecord {
  time: string;
  /** `tool_call`, `write_sending`, or an event such as `sign_in`, `link_created`, `token_revoked`, `draft_approved`. */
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
}
