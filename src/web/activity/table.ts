import { html } from "hono/html";
import { type AuditPage, type AuditRecord, isFailedCall } from "../../base/audit-record.ts";
import type { PageContext } from "../context.ts";
import { escapeUntrusted, type Html, moment } from "../text.ts";
import { words } from "./words.ts";

export const TABLE_STYLE = `
.records dl { font-size: .8125rem; gap: 0 1rem; margin-top: .5rem; }
@media (max-width: 36rem) { .records thead { display: none; } .records td { display: block; border: 0; padding: 0; }
  .records tr { display: block; padding: .75rem 0; border-bottom: 1px solid var(--line); } }`;

function badge(record: AuditRecord): Html | undefined {
  if (!record.outcome) return undefined;
  const tone = isFailedCall(record) ? "bad" : record.outcome === "ok" ? "good" : "warn";
  return html`<span class="badge ${tone}">${record.outcome}</span>`;
}

function row(c: PageContext, record: AuditRecord): Html {
  const { time, user, tenant, outcome: _, fields, ...rest } = record;
  const known = Object.entries({ time, ...rest, ...fields }).filter(([, value]) => value !== undefined);
  const details = known.map(([name, value]) => html`<dt>${name}</dt><dd>${escapeUntrusted(String(value))}</dd>`);
  const what = record.event === "tool_call" ? (record.tool ?? record.event) : record.event;
  return html`<tr>
<td>${moment(c, time)}</td>
<td>${escapeUntrusted(user)}</td>
<td><details><summary>${escapeUntrusted(what)}</summary><dl>${details}</dl></details>${record.operation && html`<code class="soft">${escapeUntrusted(record.operation)}</code>`}</td>
<td>${tenant && escapeUntrusted(tenant)}</td>
<td>${badge(record)}</td>
</tr>`;
}

export function recordTable(c: PageContext, { records, until }: AuditPage): Html {
  const t = words(c);
  const older =
    until && html`<p><a href="?${String(new URLSearchParams({ ...c.req.query(), until }))}">${t.older}</a></p>`;
  if (records.length === 0) return html`<div class="card"><p>${until ? t.noneYet : t.none}</p>${older}</div>`;
  const headings = [t.time, t.user, t.what, t.tenant, t.outcome].map(
    (heading) => html`<th scope="col">${heading}</th>`,
  );
  return html`<div class="card records scroll">
<table><thead><tr>${headings}</tr></thead><tbody>${records.map((record) => row(c, record))}</tbody></table>${older}
</div>`;
}
