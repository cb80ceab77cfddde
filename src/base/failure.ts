export const FAILURE_TYPES = [
  "unknown_operation",
  "schema_validation",
  "forbidden",
  "tenant_mismatch",
  "approval_required",
  "commit_required",
  "approval_rejected",
  "approval_expired",
  "conflict",
  "in_progress",
  "auth_required",
  "upstream_auth",
  "upstream_rejected",
  "rate_limited",
  "upstream_failure",
  "outcome_unknown",
  "script_error",
  "too_large",
  "not_configured",
  "internal",
] as const;

export type FailureType = (typeof FAILURE_TYPES)[number];

export interface Issue {
  /** Where the value stands in the tool's arguments, as in `body.details[0].amount`. */
  path: string;
  code: string;
  expected?: unknown;
  got?: unknown;
  /** The nearest declared name or allowed value. */
  nearest?: string;
}

export interface FailureDetails {
  retryable?: boolean;
  issues?: Issue[];
  status?: number;
  /** Seconds. */
  retryAfter?: number;
  requestId?: string;
  /** The upstream's own words, apart from `message` so that a narrow tool can withhold them. */
  upstream?: unknown;
  advice?: string;
  suggestions?: string[];
  /** The scope that the connection would need for this call. */
  missingScope?: string;
  approval?: { id: string; url?: string; expiresAt: string; steps?: number };
  /** A page that a person must open; clients that declare URL elicitation are sent there. */
  url?: string;
  /** The line of a script where it went wrong. */
  line?: number;
  warnings?: string[];
  /** What a script printed. It stands beside `error` in the result. */
  logs?: string[];
  /** What the call has to show in spite of the error. It stands beside `error` in the result. */
  data?: unknown;
}

/** An error that an agent may read. Anything else that is thrown reaches it only as `internal`. */
export class Failure extends Error {
  readonly type: FailureType;
  readonly details: FailureDetails;

  constructor(type: FailureType, message: string, details: FailureDetails = {}) {
    super(message);
    this.type = type;
    this.details = details;
  }
}
