import { html } from "hono/html";
import { type AuditRecord, isAboutPeople } from "../../base/audit-record.ts";
import { own } from "../../base/json.ts";
import type { Activity, Entry } from "../../state/activity/types.ts";
import type { PageContext } from "../context.ts";
import { escapeUntrusted, type Html, timeElement } from "../text.ts";
import { changedSearch } from "./query.ts";
import { vocabulary } from "./vocabulary.ts";
import { words } from "./words.ts";

export const TABLE_STYLE = `
.records table { table-layout: fixed; overflow-wrap: anywhere; }
.records th:nth-child(1) { width: 11rem; } .records th:nth-child(2) { width: 16rem; } .records th:nth-child(4) { width: 10rem; }
.records small, .records code { display: block; } .records code { font-size: .8125rem; }
.records time { font-size: .875rem; } .records .badge { display: inline-block; white-space: normal; }
.records summary { color: inherit; } .records summary::marker { color: var(--soft); }
.records dl, .records ol { font-size: .8125rem; gap: 0 1rem; margin: .5rem 0; } .records ol { padding-left: 1.25rem; }
.records ol time, .records small time { font-size: inherit; }
@media (max-width: 52rem) { .records thead { display: none; } .records :is(table, tbody, tr, td) { display: block; }
  .records td { border: 0; padding: .0625rem 0; } .records tr { padding: .75rem 0; } .records tr + tr { border-top: 1px solid var(--line); }
  .records td:first-child { color: var(--soft); } .records td:last-child small { display: inline; margin-left: .5rem; } }`;

const DETAILS = [
  ...["service", "operationId", "tool", "client", "server", "subject", "purpose", "durationMs"],
  ...["approvalId", "correlationId", "toolUseId", "upstreamRequestId"],
] as (keyof AuditRecord)[];

const MINUTE_MS = 60_000;

const note = (text: unknown) => (text ? html`<small>${text}</small>` : undefined);

function eventName(c: PageContext, { event, tool }: AuditRecord): string {
  const name = own(vocabulary(c).events, event) ?? event;
  return event === "tool_call" && tool ? `${name}: ${tool}` : name;
}

function outcomeName(c: PageContext, { outcome, reason }: AuditRecord): string | undefined {
  if (reason && outcome === "forbidden") return vocabulary(c).reasons[reason];
  return outcome && (own(vocabulary(c).outcomes, outcome) ?? outcome);
}

function title(c: PageContext, { kind, facts, steps }: Entry): string {
  if (kind === "plan") return words(c).plan(steps);
  if (facts.event.startsWith("writes_")) return `${eventName(c, facts)}: ${facts.service ?? words(c).everyService}`;
  if (isAboutPeople(facts)) return `${eventName(c, facts)}: ${facts.subject}`;
  return facts.summary ?? facts.operationId ?? facts.operation ?? eventName(c, facts);
}

/** The method and path, with the values that the record has in place of their names. */
function request({ operation, pathValues }: AuditRecord): string | undefined {
  return operation?.replace(/\{([^}]+)\}/g, (placeholder, name) => own(pathValues, name) ?? placeholder);
}

function details(c: PageContext, { facts, records }: Entry): Html {
  // A call is recorded under the time at which it began, and its outcome belongs after what it did.
  const endOf = ({ time, durationMs = 0 }: AuditRecord) => Date.parse(time) + durationMs;
  const history = records
    .toSorted((a, b) => endOf(a) - endOf(b))
    .map((record) => {
      const hasOutcome = !record.event.startsWith("draft_") || record.event === "draft_committed";
      const text = [eventName(c, record), hasOutcome && outcomeName(c, record)].filter(Boolean).join(" · ");
      return html`<li>${timeElement(c, record.time)} ${escapeUntrusted(text)}</li>`;
    });
  const values = [
    ["time", records[0]?.time],
    ["outcome", facts.outcome],
    ...DETAILS.map((name) => [name, facts[name]]),
    ...Object.entries(facts.fields ?? {}),
  ].filter(([, value]) => value !== undefined);
  return html`${records.length > 1 && html`<ol>${history}</ol>`}<dl>${values.map(([name, value]) => html`<dt>${name}</dt><dd>${escapeUntrusted(String(value))}</dd>`)}</dl>`;
}

function tenantNote(c: PageContext, { tenant, tenantName, tenantUnchecked }: AuditRecord): Html | undefined {
  if (!tenant) return undefined;
  const t = words(c);
  const name = escapeUntrusted(tenantName && tenantName !== tenant ? `${tenantName} (${tenant})` : tenant);
  return note(tenantUnchecked ? t.uncheckedTenant(name) : t.inTenant(name));
}

function whatCell(c: PageContext, entry: Entry): Html {
  const t = words(c);
  const { facts, kind, hasPage } = entry;
  const { recordId, pathValues = {}, planStep, userId, approvalId = "" } = facts;
  const isNewId = recordId !== undefined && !Object.values(pathValues).includes(recordId);
  const path = kind === "plan" ? undefined : request(facts);
  const label = planStep ? t.openStep(planStep) : kind === "plan" ? t.openPlan : t.openDraft;
  const link = html`<a href="/approvals/${userId}/${encodeURIComponent(approvalId)}${planStep ? `#row-${planStep}` : ""}">${label}</a>`;
  return html`<details><summary>${escapeUntrusted(title(c, entry))}</summary>${details(c, entry)}</details>
${path && html`<code class="soft">${escapeUntrusted(path)}</code>`}
${isNewId && note(t.replyId(escapeUntrusted(recordId)))}
${kind === "event" && facts.fields?.roles && note(t.roles(escapeUntrusted(facts.fields.roles)))}
${facts.event === "look_up" && note(eventName(c, facts))}
${tenantNote(c, facts)}
${note(hasPage ? link : planStep && t.step(planStep))}`;
}

function whoCell(c: PageContext, { facts, verdicts, kind, sentAt }: Entry): Html {
  const t = words(c);
  const decided = verdicts.map((verdict) => note(t.verdicts[verdict.kind](escapeUntrusted(verdict.name))));
  const neededNone = kind === "write" && sentAt && verdicts.length === 0;
  return html`${escapeUntrusted(facts.user)}${decided}${neededNone && note(t.noApproval)}`;
}

function resultCell(c: PageContext, entry: Entry): Html | undefined {
  const t = words(c);
  const { kind, facts, state, isError, sentAt, time, steps = 0, sentSteps = 0 } = entry;
  const badge = (tone: string, text: string | undefined) => html`<span class="badge ${tone}">${text}</span>`;
  if (kind === "event") return isError ? badge("bad", vocabulary(c).states.refused) : undefined;
  if (!state) return badge(isError ? "bad" : facts.outcome === "partial" ? "warn" : "", outcomeName(c, facts));
  const tone = isError || state === "failed" ? "bad" : state === "sent" ? "good" : "warn";
  const hasCause = isError && ["refused", "failed", "approved", "drafted"].includes(state);
  const isPartlySent = sentSteps > 0 && sentSteps < steps;
  // These states say that nothing was sent, which is false of a plan that reached them halfway.
  const endedHalfway = isPartlySent && ["approved", "rejected", "expired", "cancelled"].includes(state);
  const stateName = kind === "plan" && state === "failed" ? t.planFailed : vocabulary(c).states[state];
  const name = endedHalfway ? t.partlyDone : stateName;
  return html`${badge(tone, name)}${isPartlySent && note(t.sentSteps(sentSteps, steps))}${hasCause && note(outcomeName(c, facts))}${sentAt && Math.abs(Date.parse(sentAt) - Date.parse(time)) > MINUTE_MS && note(t.sentAt(timeElement(c, sentAt)))}`;
}

export function entryTable(c: PageContext, { entries, next }: Activity): Html {
  const t = words(c);
  const address = c.req.query();
  if (entries.length === 0) {
    const wider = changedSearch(address, { period: "year", day: "", until: "" });
    const canWiden = address.day || address.period !== "year";
    return html`<div class="card"><p>${t.none} ${canWiden && html`<a href="${wider}">${t.widen}</a>`}</p></div>`;
  }
  const headings = [t.time, t.who, t.what, t.result].map((heading) => html`<th scope="col">${heading}</th>`);
  const rows = entries.map(
    (entry) =>
      html`<tr><td>${timeElement(c, entry.time)}</td><td>${whoCell(c, entry)}</td><td>${whatCell(c, entry)}</td><td>${resultCell(c, entry)}</td></tr>`,
  );
  return html`<div class="card records">
<table><thead><tr>${headings}</tr></thead><tbody>${rows}</tbody></table>
${next && html`<p><a href="${changedSearch(address, { before: next })}">${t.older}</a></p>`}
</div>`;
}
