import { html } from "hono/html";
import { addTotals, noTotals } from "../../state/activity/merge.ts";
import type { Activity, ActivityQuery } from "../../state/activity/types.ts";
import type { PageContext } from "../context.ts";
import { type Html, timeElement } from "../text.ts";
import { words } from "./words.ts";

const HEIGHT = 100;
const BAR_WIDTH = 10;

export const CHART_STYLE = `
.totals { display: flex; flex-wrap: wrap; gap: .5rem 2rem; margin-bottom: .5rem; }
.totals b { display: block; font-size: 1.375rem; line-height: 1.3; font-variant-numeric: tabular-nums; }
.totals :is(.entries, .errors) small::before { content: ""; display: inline-block; width: .625rem; height: .625rem; margin-right: .375rem; border-radius: .125rem; background: var(--mark); }
.entries { --mark: var(--accent); } .errors { --mark: var(--bad); }
.chart svg { display: block; width: 100%; height: 4rem; border-bottom: 1px solid var(--line); }
.chart rect { fill: var(--mark); }
.axis { display: flex; flex-wrap: wrap; justify-content: space-between; margin-top: .25rem; }
@media (max-width: 36rem) { .totals { column-gap: 1rem; } }`;

function bars(kind: string, values: number[], highest: number): Html[] {
  return values.flatMap((value, index) => {
    if (value === 0) return [];
    const height = Math.max(2, Math.round((value / highest) * HEIGHT));
    return html`<rect class="${kind}" x="${index * BAR_WIDTH + 1}" y="${HEIGHT - height}" width="${BAR_WIDTH - 2}" height="${height}"><title>${value}</title></rect>`;
  });
}

/** The totals of the entries that match, and when those happened. A search for one record needs only its period. */
export function chart(c: PageContext, query: ActivityQuery, activity: Activity): Html {
  const t = words(c);
  const [first, last] = [timeElement(c, query.since), timeElement(c, Date.parse(query.until) - 1)];
  if (query.record) return html`<p class="soft">${t.searched(first, last)}</p>`;

  const length = Math.ceil((Date.parse(query.until) - Date.parse(query.since)) / query.intervalMs);
  const intervals = Array.from({ length }, (_, index) => activity.intervals[index] ?? noTotals());
  const sum = intervals.reduce(addTotals, noTotals());
  const entries = intervals.map((interval) => interval.entries);
  const errors = intervals.map((interval) => interval.errors);
  const total = (kind: keyof typeof t.totals, value: number, unit = "") =>
    html`<div class="${kind}"><small>${t.totals[kind]}</small><b>${value.toLocaleString("en")}${unit}</b></div>`;
  return html`<section class="card chart">
<div class="totals">${total("entries", sum.entries)}${total("writes", sum.writes)}${total("errors", sum.errors)}${sum.timed > 0 && total("latency", Math.round(sum.totalMs / sum.timed), " ms")}</div>
<svg role="img" aria-label="${t.chart}" viewBox="0 0 ${length * BAR_WIDTH} ${HEIGHT}" preserveAspectRatio="none">${bars("entries", entries, Math.max(...entries))}${bars("errors", errors, Math.max(...entries))}</svg>
<small class="axis">${first}${last}</small>
</section>`;
}
