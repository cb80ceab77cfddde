import { html } from "hono/html";
import type { Change, DraftContent, ShownValue } from "../../approvals/content.ts";
import { contentOf } from "../../approvals/content.ts";
import { textOf } from "../../base/json.ts";
import { decodeEscapes } from "../../catalog/match.ts";
import type { Draft, DraftSummary } from "../../state/stores/drafts/types.ts";
import { isOpen } from "../../state/stores/drafts/types.ts";
import type { FileInfo } from "../../state/stores/files.ts";
import type { PageContext } from "../context.ts";
import { escapeUntrusted, type Html, moment, table } from "../text.ts";
import { words } from "./words.ts";

export const DRAFT_STYLE = `
.tenant { font-size: 1.125rem; font-weight: 700; }
.draft td:first-child { width: 40%; } .draft td small { display: block; font-family: ui-monospace, monospace; }
.draft h2 { display: flex; flex-wrap: wrap; gap: .25rem .75rem; align-items: center; } .draft h2 label { margin: 0; }
.draft .badge { font-weight: 500; } .draft table { overflow-wrap: anywhere; }
del { background: var(--bad-bg); color: var(--bad); } ins { background: var(--good-bg); color: var(--good); text-decoration: none; }`;

const TONES: Record<string, string> = {
  sent: "good",
  approved: "good",
  waiting: "warn",
  outcome_unknown: "bad",
  sending: "warn",
};

export const stateBadge = (c: PageContext, { state }: DraftSummary): Html =>
  html`<span class="badge ${TONES[state] ?? ""}">${words(c).states[state]}</span>`;

export const tenantName = ({ tenant, isTenantUnchecked }: DraftSummary): Html | undefined =>
  tenant === undefined || isTenantUnchecked
    ? undefined
    : html`${escapeUntrusted(tenant.label ?? "")} <span class="soft">(ID ${escapeUntrusted(String(tenant.id))})</span>`;

/** Text is quoted where it could pass for a truth value, a list or nothing, since the upstream will tell them apart. */
function shownValue(c: PageContext, value: unknown): Html {
  if (value === "") return html`<span class="soft">${words(c).empty}</span>`;
  const ambiguous = typeof value === "string" && /^(null|true|false|[[{].*|\s.*|.*\s)$/s.test(value);
  return escapeUntrusted(ambiguous ? `"${value}"` : textOf(value));
}

const fieldName = ({ label, place }: Pick<ShownValue, "label" | "place">) =>
  label
    ? html`${escapeUntrusted(label)}<small>${escapeUntrusted(place)}</small>`
    : html`<code>${escapeUntrusted(place)}</code>`;

function valueRow(c: PageContext, shown: ShownValue): Html[] {
  if (!shown.file) return [fieldName(shown), shownValue(c, shown.value)];
  const { name, mediaType, size, sha256 } = shown.value as FileInfo;
  return [
    fieldName(shown),
    html`${words(c).file}: ${escapeUntrusted(name)}<small>${escapeUntrusted(mediaType)}, ${size} ${words(c).bytes}, SHA-256 ${sha256}</small>`,
  ];
}

function changeRow(c: PageContext, change: Change): unknown[] {
  const t = words(c);
  const { kind, before, after } = change;
  const lost =
    kind === "removed"
      ? html`<span class="badge bad">${t.removed}</span>`
      : html`<span class="notice-text warn">${t.unsent}</span>`;
  return [
    fieldName(change),
    kind !== "added" && (kind === "unsent" ? shownValue(c, before) : html`<del>${shownValue(c, before)}</del>`),
    kind === "removed" || kind === "unsent" ? lost : html`<ins>${shownValue(c, after)}</ins>`,
  ];
}

function changesSection(c: PageContext, { changes, recordHash }: DraftContent): Html | false {
  const t = words(c);
  if (!changes) return recordHash !== undefined && html`<p class="notice warn">${t.unreadable}</p>`;
  const rowsOf = (wanted: Change["kind"]) =>
    changes.filter(({ kind }) => kind === wanted).map((change) => [fieldName(change), shownValue(c, change.before)]);
  const [same, present] = [rowsOf("same"), rowsOf("present")];
  if (present.length > 0) return html`<h3>${t.present}</h3>${table([t.field, t.value], present, "")}`;
  const differing = changes.filter(({ kind }) => kind !== "same").map((change) => changeRow(c, change));
  return html`<h3>${t.changes}</h3>${table([t.field, t.before, t.after], differing, t.noChanges)}
${same.length > 0 && html`<details><summary>${t.unchanged(same.length)}</summary>${table([t.field, t.value], same, "")}</details>`}`;
}

function contentSections(c: PageContext, { duplicate, state }: Draft, content: DraftContent): Html {
  const t = words(c);
  const { irreversible, precondition, values } = content;
  const open = state === "waiting" || state === "approved";
  return html`${open && irreversible && html`<p class="notice bad"><strong>${t.irreversible}</strong></p>`}
${open && duplicate && !isOpen(duplicate) && html`<p class="notice warn">${duplicate.state === "sent" ? t.duplicateSent : t.duplicateUnknown} ${moment(c, duplicate.changedAt)}</p>`}
${changesSection(c, content)}
<h3>${t.values}</h3>${table(
    [t.field, t.value],
    values.map((shown) => valueRow(c, shown)),
    t.noValues,
  )}
${precondition && !precondition.hidden && html`<p class="notice">${t.precondition} ${escapeUntrusted(precondition.label)} = <strong>${shownValue(c, precondition.value)}</strong></p>`}`;
}

/** All of one draft. `heading` wraps its summary, as the inbox does with a tick box. */
export function draftCard(c: PageContext, draft: Draft, heading = (summary: Html) => summary): Html {
  const t = words(c);
  const content = draft.plan ? undefined : contentOf(draft);
  const { decision, service } = draft;
  const tenant = tenantName(draft);
  const request = content ? `${content.method} ${decodeEscapes(content.path)}` : draft.operation;
  return html`<section class="card draft"><h2>${heading(escapeUntrusted(draft.summary))} ${stateBadge(c, draft)}</h2>
<dl>${tenant && html`<dt>${t.tenant}</dt><dd class="tenant">${tenant}</dd>`}
<dt>${t.author}</dt><dd>${escapeUntrusted(draft.author)}, ${moment(c, draft.createdAt)}</dd>
<dt>${t.client}</dt><dd>${escapeUntrusted(draft.client)}</dd>
<dt>${t.request}</dt><dd>${escapeUntrusted(c.env.gateway.manifest.services[service]?.title ?? service)}: <code>${escapeUntrusted(request)}</code></dd>
<dt>${t.expires}</dt><dd>${moment(c, draft.expiresAt)}</dd>
${decision && html`<dt>${t.decidedBy}</dt><dd>${escapeUntrusted(decision.name)}, ${moment(c, decision.time)}</dd>`}
${decision?.reason && html`<dt>${t.reasonGiven}</dt><dd>${escapeUntrusted(decision.reason)}</dd>`}</dl>
${content ? contentSections(c, draft, content) : html`<p class="soft">${t.gone}</p>`}
<p><small>${t.draft} ${draft.id}</small></p></section>`;
}
