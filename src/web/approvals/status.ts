// How far a draft or a plan has come, in a person's words.
import { html } from "hono/html";
import { parseResult } from "../../approvals/stored-result.ts";
import { Failure } from "../../base/failure.ts";
import { type Draft, type DraftState, type DraftSummary, shownTenant } from "../../state/stores/drafts/types.ts";
import type { BackgroundStatus } from "../../state/stores/outbox.ts";
import type { PageContext } from "../context.ts";
import { escapeUntrusted, type Html } from "../text.ts";
import { words } from "./words.ts";

/** A stored state, or one that sums up a plan's steps or the sending in the background. */
export type Status = DraftState | "stopped" | "partly_sent" | "left_out" | "expired_unsent";

export const TONES: Partial<Record<Status, "good" | "warn" | "bad">> = {
  waiting: "warn",
  sent: "good",
  partly_sent: "warn",
  skipped: "warn",
  stopped: "bad",
  failed: "bad",
  conflict: "bad",
  cancelled: "bad",
  expired_unsent: "bad",
  outcome_unknown: "bad",
};

export const hasFailedSteps = ({ stepCounts = {} }: DraftSummary): boolean =>
  Boolean(stepCounts.failed || stepCounts.conflict || stepCounts.outcome_unknown);

/** A person approved it, and may believe that all of it was sent. */
export const expiredAfterApproval = ({ state, decision }: DraftSummary): boolean =>
  state === "expired" && decision !== undefined;

export function statusOf(draft: DraftSummary, background?: BackgroundStatus): Status {
  const { state, stepCounts = {} } = draft;
  if (draft.step && state === "rejected") return "left_out";
  if (stepCounts.sending || (state === "approved" && background?.sending)) return "sending";
  if (state === "approved" && (background || hasFailedSteps(draft))) return "stopped";
  if (stepCounts.outcome_unknown) return "outcome_unknown";
  // A plan that failed, expired or was rejected halfway has still changed something.
  if (state !== "sent" && stepCounts.sent) return "partly_sent";
  return !draft.step && expiredAfterApproval(draft) ? "expired_unsent" : state;
}

const badge = (c: PageContext, status: Status, count?: number) =>
  html`<span class="badge ${TONES[status] ?? ""}">${words(c).states[status]}${count !== undefined && html` <b>${count}</b>`}</span>`;

export const stateBadge = (c: PageContext, draft: DraftSummary, background?: BackgroundStatus): Html =>
  badge(c, statusOf(draft, background));

/** How many of a plan's steps are in each state. */
export function stepCounts(c: PageContext, { stepCounts: counts = {} }: DraftSummary): Html {
  const entries = Object.entries(counts) as [DraftState, number][];
  return html`${entries.map(([state, count]) => html`${badge(c, state === "rejected" ? "left_out" : state, count)} `)}`;
}

export function tenantName(draft: DraftSummary): Html | undefined {
  const tenant = shownTenant(draft);
  return (
    tenant &&
    html`${escapeUntrusted(tenant.label ?? "")} <small class="id">ID ${escapeUntrusted(String(tenant.id))}</small>`
  );
}

/** The record that a sent write made or changed, with a link to the upstream's own page where there is one. */
export function recordOf(c: PageContext, { state, recordId, result }: Draft): Html | false {
  const reply = state === "sent" && result !== undefined ? parseResult(result) : undefined;
  if (!reply || reply instanceof Failure) return false;
  const link = reply.source?.link;
  const text = recordId === undefined ? undefined : html`ID ${escapeUntrusted(recordId)}`;
  if (link && /^https?:\/\//.test(link))
    return html`<a class="whole" href="${link}" rel="noreferrer">${text ?? words(c).open}</a>`;
  return text !== undefined && html`<span class="whole">${text}</span>`;
}
