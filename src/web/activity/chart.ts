import { html } from "hono/html";
import type { PageContext } from "../context.ts";
import { type Html, moment } from "../text.ts";
import type { Series } from "./gather.ts";
import { words } from "./words.ts";

const HEIGHT = 100;
const STEP = 10;

export const CHART_STYLE = `
.totals { display: flex; flex-wrap: wrap; gap: .5rem 2.5rem; margin-bottom: 1rem; }
.totals b { display: block; font-size: 1.5rem; line-height: 1.3; font-variant-numeric: tabular-nums; }
.totals small::before { content: ""; display: inline-block; width: .625rem; height: .625rem; margin-right: .375rem; border-radius: .125rem; background: var(--mark); }
.calls { --mark: var(--accent); } .errors { --mark: var(--bad); } .latency { --mark: var(--soft); }
.chart svg { display: block; width: 100%; height: 6rem; border-bottom: 1px solid var(--line); }
.chart svg + svg { height: 2.5rem; margin-top: .5rem; }
.chart rect { fill: var(--mark); }
.axis { display: flex; justify-content: space-between; margin-top: .25rem; }`;

function bars(kind: string, values: number[], highest: number): Html[] {
  return values.flatMap((value, index) => {
    if (value === 0) return [];
    const height = Math.max(2, Math.round((value / highest) * HEIGHT));
    return html`<rect class="${kind}" x="${index * STEP + 1}" y="${HEIGHT - height}" width="${STEP - 2}" height="${height}"><title>${value}</title></rect>`;
  });
}

const mean = (totalMs: number, calls: number) => (calls ? Math.round(totalMs / calls) : 0);
const sum = (values: number[]) => values.reduce((a, b) => a + b, 0);

export function chart(c: PageContext, { intervals, from }: Series): Html {
  const t = words(c);
  const calls = intervals.map((interval) => interval.calls);
  const errors = intervals.map((interval) => interval.errors);
  const latency = intervals.map((interval) => mean(interval.totalMs, interval.calls));
  const overall = mean(sum(intervals.map(({ totalMs }) => totalMs)), sum(calls));
  const plot = (marks: Html[]) =>
    html`<svg viewBox="0 0 ${intervals.length * STEP} ${HEIGHT}" preserveAspectRatio="none">${marks}</svg>`;
  const total = (kind: "calls" | "errors" | "latency", text: string) =>
    html`<div class="${kind}"><small>${t[kind]}</small><b>${text}</b></div>`;
  return html`<section class="card chart">
<div class="totals">${total("calls", sum(calls).toLocaleString("en"))}${total("errors", sum(errors).toLocaleString("en"))}${total("latency", `${overall.toLocaleString("en")} ms`)}</div>
<div role="img" aria-label="${t.chart}">
${plot([...bars("calls", calls, Math.max(...calls)), ...bars("errors", errors, Math.max(...calls))])}
${plot(bars("latency", latency, Math.max(...latency)))}
</div>
<small class="axis">${moment(c, intervals[0]?.start ?? 0)}${moment(c, Date.now())}</small>
${from && html`<p class="notice warn">${t.countedFrom} ${moment(c, from)}</p>`}
</section>`;
}
