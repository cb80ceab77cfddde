// The caller of a saved script may have no right to what the script reads, so they get only its return value. Logs, and
// the text of most errors and warnings, can quote a reply: a path with an id in it, a field's name, a refused value.
import { Failure, type FailureType } from "../base/failure.ts";
import type { Findings } from "./findings.ts";

const TELL_THE_OWNER = "The details are withheld. If the inputs are right, tell the gateway's owner.";

/** The messages of these types speak only of the caller's own rights and drafts, or of the gateway. */
const SHOWN_TYPES: FailureType[] = [
  "forbidden",
  "auth_required",
  "rate_limited",
  "conflict",
  "in_progress",
  "outcome_unknown",
  "approval_rejected",
  "approval_expired",
  "not_configured",
  "internal",
];

const PROBLEMS: Partial<Record<FailureType, string>> = {
  tenant_mismatch: "No tenant is current, or the script named one that this connection cannot reach.",
  schema_validation: "The script made a request that is not valid.",
  unknown_operation: "The script called an operation that does not exist.",
  upstream_auth: "The upstream refused the credential for one of the script's requests.",
  upstream_rejected: "The upstream refused one of the script's requests.",
  upstream_failure: "One of the script's requests got no whole answer from the upstream.",
  too_large: "The script, or a reply to it, passed a limit.",
};

export function withheldFailure({ type, message, details }: Failure): Failure {
  const { retryable, retryAfter, status, advice, missingScope, approval, url, line } = details;
  const text = SHOWN_TYPES.includes(type) ? message : `${PROBLEMS[type] ?? "The script failed."} ${TELL_THE_OWNER}`;
  return new Failure(type, text, { retryable, retryAfter, status, advice, missingScope, approval, url, line });
}

/** Says that there is a reason to doubt the result, without quoting it. */
export function withheldWarnings(findings: Findings): string[] {
  const types = [...new Set(findings.failedCalls.values().map(({ failure }) => failure.type))];
  return [
    findings.unfinished.size > 0 && "The script did not read all of its data, so the result may lack rows.",
    types.length > 0 &&
      `Some calls failed (${types.join(", ")}), and the script went on. The result may lack their data.`,
    findings.fields.hints().length > 0 &&
      "The script read a field that the replies do not have, so the result may be wrong. Tell the gateway's owner.",
    findings.hasDoubts && "The script shows signs of a mistake, so the result may be wrong. Tell the gateway's owner.",
    findings.hasNotices && "The script's calls gave warnings, which are withheld. The gateway's owner can see them.",
  ].filter((warning) => warning !== false);
}
