import { FAILURE_TYPES, type FailureDetails, type FailureType } from "../../src/base/failure.ts";
import { code, page, table } from "./markdown.ts";

// The types make the compiler refuse an error type or a field that has no entry here.
const ERRORS: Record<FailureType, [meaning: string, sent: string, nextStep: string]> = {
  unknown_operation: [
    "The server has no such tool, operation, recipe or draft, or the caller may not see it.",
    "No.",
    "Use one of `suggestions`, or call `search`.",
  ],
  schema_validation: [
    "An argument does not fit the document or one of your rules.",
    "No.",
    "Correct each entry of `issues`. If the document is wrong, [relax the check](../validation.md#when-the-document-is-wrong).",
  ],
  forbidden: [
    "A scope, a role, the server or a pause does not allow the call.",
    "No, unless the message says that a read's reply was withheld.",
    "Ask the owner for a [role](../access.md). With `missingScope`, connect again with that scope.",
  ],
  tenant_mismatch: [
    "The call names a tenant other than the current one, or no tenant is current.",
    "No, unless the message says that a read's reply was withheld.",
    "Choose the [tenant](../tenants.md) with `set_current_tenant`.",
  ],
  approval_required: [
    "The write is stored as a draft or a plan, and waits for a person.",
    "Not yet.",
    "Give the person `approval.url`, and then call `commit` with `approval.id`.",
  ],
  commit_required: [
    "A script made a [plan](../plans.md) in which no step needs approval.",
    "Not yet.",
    "Call `commit` with `approval.id`.",
  ],
  approval_rejected: [
    "A person rejected the draft, or the connection that made it was revoked.",
    "No.",
    "Read the reason. Make the write again only if it is still wanted.",
  ],
  approval_expired: ["The draft was not approved and sent in time.", "No.", "Make the write again for a new draft."],
  conflict: [
    "The data changed since the draft or the cursor was made, or a script or a file is gone.",
    "No write took effect.",
    "Read the data again, and start over.",
  ],
  in_progress: [
    "Another `commit` is sending the draft.",
    "It is being sent.",
    "Call `commit` again for the result. Do not make the write again.",
  ],
  auth_required: [
    "The person must link an account, or sign in again.",
    "Nothing that the upstream accepted.",
    "Give the person `url`, and call again afterwards.",
  ],
  upstream_auth: [
    "The upstream or its provider refused the credential.",
    "Nothing that the upstream accepted.",
    "The owner checks the credential's secret and rights.",
  ],
  upstream_rejected: [
    "The upstream refused this request.",
    "Yes, and it was refused.",
    "Read `upstream` and `advice`, and correct the request.",
  ],
  rate_limited: [
    "The gateway or the upstream asks for a wait.",
    "Nothing that the upstream accepted.",
    "Wait `retryAfter` seconds, and call again.",
  ],
  upstream_failure: [
    "The upstream timed out, failed, or gave a reply that cannot be used.",
    "A read may have been. A write in doubt is `outcome_unknown`, unless your own `outcomes` rule says otherwise.",
    "Try again if `retryable` is true.",
  ],
  outcome_unknown: [
    "A write was sent, and the answer was a 5xx or an HTML page, or never came.",
    "Yes, and it may have taken effect.",
    "Do not repeat it before you have [checked upstream](../approvals.md#lost-answers).",
  ],
  script_error: [
    "A [script](../scripts.md) has a mistake.",
    "Its reads may have been. A script sends no write.",
    "Correct the script at `line`.",
  ],
  too_large: [
    "A request, a reply or a script passed a [limit](../limits.md).",
    "A read may have been, but no write.",
    "Ask for less, or split the work.",
  ],
  not_configured: [
    "A secret, a binding or a provider's setting is missing or wrong.",
    "No.",
    "The owner sets what the message names, and runs `npx --no monban doctor`.",
  ],
  internal: [
    "monban itself failed.",
    "A read may have been. A failure after a write has left is `outcome_unknown`.",
    "Give the owner the correlation id, which finds the call in the log.",
  ],
};

const FIELDS: Record<Exclude<keyof FailureDetails, "warnings" | "logs" | "data">, string> = {
  retryable: "Whether the same call may succeed later.",
  issues: "Each wrong argument, with its `path`, a `code`, and where known `expected`, `got` and the `nearest` name.",
  status: "The upstream's HTTP status.",
  retryAfter: "How many seconds to wait.",
  requestId: "The upstream's id for the request.",
  upstream: "The upstream's own words. A narrow tool leaves them out.",
  advice: "What to do next, for example from an `outcomes` rule.",
  suggestions: "Names that are like the one that was not found.",
  missingScope: "The scope that the connection would need.",
  approval: "The `id`, `url` and `expiresAt` of a draft or a plan, and a plan's number of `steps`.",
  url: "A page that a person must open.",
  line: "The line of the script where the error arose.",
};

export const errorsPage = (): string =>
  page(
    "Error reference",
    "A failed call has the [outcome](../results.md) `error`, and its `error.type` is one of those below. To look up a message, see [Troubleshooting](../troubleshooting.md).",
    "The third column is about one request. A `commit` of a plan or of several drafts can fail after it has sent some of them. Those stay sent, and [the result says which](../plans.md#what-commit-answers).",
    "## Types",
    table(
      ["Type", "Meaning", "Was anything sent?", "What to do"],
      FAILURE_TYPES.map((type) => [code(type), ...ERRORS[type]]),
    ),
    "## Fields",
    "Every error has `type`, `message` and `retryable`. The other fields appear where they apply.",
    table(
      ["Field", "Meaning"],
      Object.entries(FIELDS).map(([field, meaning]) => [code(field), meaning]),
    ),
  );
