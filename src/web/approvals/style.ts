export const APPROVAL_STYLE = `
body > header > div, main { max-width: 84rem; }
main { padding-top: .75rem; } h1 { margin-bottom: .25rem; }
.notice { padding: .5rem .875rem; margin: .625rem 0; font-size: .9375rem; } .notice ul { margin: .25rem 0 0; }
.notice a { color: inherit; } .jump a { padding: 0 .25rem; font-weight: 600; white-space: nowrap; }
.facts, .shared, .shared dl { display: flex; flex-wrap: wrap; gap: .125rem 1.5rem; align-items: baseline; font-size: .875rem; }
.facts div, .shared dl div { display: flex; gap: .5rem; align-items: baseline; max-width: 100%; }
.facts dd, .shared dd { margin: 0; } .facts dt, .shared dt { flex: none; max-width: 50vw; }
.counts { display: flex; flex-wrap: wrap; gap: .5rem; align-items: center; } progress { width: 16rem; accent-color: var(--accent); }
.ticks { display: flex; flex-wrap: wrap; gap: 0 1rem; margin: .75rem 0 -.5rem; font-size: .875rem; color: var(--soft); }
.id { font-size: .6875rem; font-weight: 400; opacity: .8; } .id bdi { white-space: nowrap; }
.whole, .whole bdi { white-space: nowrap; } .blank, .context, .unnamed { color: var(--soft); }
.inner { display: block; } .item:not(:last-child)::after { content: ","; }
.long { display: block; max-height: 20rem; overflow: auto; padding: .375rem .625rem; border-radius: .375rem;
  background: var(--paper); font: .8125rem/1.5 ui-monospace, Menlo, Consolas, monospace; }
del { color: var(--soft); text-decoration-color: var(--bad); } del.removed { color: var(--bad); background: var(--bad-bg); }
ins { background: var(--good-bg); color: var(--good); font-weight: 600; text-decoration: none; padding: .0625rem .25rem; border-radius: .25rem; }
.new { display: inline-block; } .grid td:not(.number) :is(.new, del) { display: block; }
.grid :is(.new, del):has(> .whole, > ins > .whole, > .badge) { white-space: nowrap; }
.state { display: block; max-width: 9rem; } .state .badge { display: inline-block; vertical-align: top; white-space: normal; border-radius: .625rem; }
 a.badge { text-decoration: none; }

.writes { padding: 1rem 1.25rem; }
.writes > header { display: flex; flex-wrap: wrap; gap: .125rem 1rem; align-items: baseline; margin-bottom: .625rem; }
.writes h2 { margin: 0; font-size: 1.125rem; } .writes h2 .soft { font-weight: 400; white-space: nowrap; }
.writes > header > small { margin-left: auto; } .writes > header code { font-size: .75rem; }
.tenant { margin: 0; padding: .0625rem .75rem; border-radius: .375rem; background: var(--info-bg); font-weight: 700; }
.shared { margin: .625rem 0; padding: .5rem .875rem; border-radius: .5rem; background: var(--paper); }
.shared > span { font-weight: 600; } .shared dl { min-width: 0; }
.values { display: block; margin: .75rem 0; }
.values div { display: grid; grid-template-columns: min(14rem, 35%) minmax(0, 1fr); gap: 1rem; padding: .375rem 0; border-top: 1px solid var(--line); }
.values dd { margin: 0; }
.writes details { margin-top: .75rem; font-size: .875rem; }
.request { display: flex; flex-wrap: wrap; gap: .5rem; margin-top: .375rem; }
.request pre { flex: 1 1 20rem; margin: 0; font-size: .75rem; min-width: 0; }

.grid table { font-size: .8125rem; line-height: 1.4; font-variant-numeric: tabular-nums; }
.grid th, .grid td { padding: .3125rem .5rem; border: 0; vertical-align: baseline; }
.grid thead { background: var(--card); box-shadow: 0 2px 0 -1px var(--soft); }
.grid thead th { white-space: normal; word-break: keep-all; font-size: .75rem; font-weight: 600; vertical-align: bottom; }
.grid .lists th { padding-bottom: 0; font-weight: 400; }
.grid tbody { border-bottom: 1px solid var(--line); scroll-margin-top: 4rem; }
.grid tbody:nth-of-type(even) { background: color-mix(in srgb, var(--paper) 60%, transparent); }
.grid tbody:hover, .grid tbody:target { background: var(--info-bg); }
.grid tbody th { width: 1%; white-space: nowrap; } .grid label { margin: -.3125rem -.5rem; padding: .3125rem .5rem; cursor: pointer; }
.grid input[type=checkbox] { margin: 0 .125rem 0 0; width: 1rem; height: 1rem; }
.grid .first { padding-left: 1rem; } .grid .lists th::after { content: ""; display: block; border-top: 1px solid var(--line); }
.grid .number { text-align: right; padding-right: .75rem; } .grid td.number { font-size: .875rem; font-weight: 600; }
.grid td.number :is(del, .context) { font-weight: 400; }
.grid .under td { padding-top: 0; overflow-wrap: anywhere; } .pair { margin-right: 1rem; }
.note { margin: .125rem 0; padding: .125rem .5rem; border-radius: .25rem; font-size: .8125rem; } .note.plain { color: var(--soft); padding-left: 0; }
.note a { color: inherit; } .grid .actions { margin: .25rem 0; } .grid .badge { font-size: .75rem; padding: .0625rem .5rem; }
.grid tfoot { border-top: 1px solid var(--soft); } .grid tfoot th { text-align: right; } .grid tfoot td { white-space: nowrap; }
.grid tfoot .part :is(th, td) { font-weight: 400; padding-top: 0; } .grid tfoot th { font-weight: 600; }
.grid tfoot .part + tr:not(.part) { border-top: 1px solid var(--line); }
.left-out td, form:has(:checked) .grid tbody:has(input:not(:checked)) td { opacity: .55; }
.links table { font-size: .875rem; } .links td { padding-block: .375rem; }

form { counter-reset: ticked; } .grid input:checked { counter-increment: ticked; }
.ticked { white-space: nowrap; } .ticked::before { content: counter(ticked); font-size: 1.25rem; font-weight: 700; }
.bar { display: flex; flex-wrap: wrap; gap: .5rem .75rem; align-items: center; padding: .625rem 0; background: var(--paper); }
.bar textarea { flex: 1 1 16rem; width: auto; min-height: 2.75rem; font-size: .875rem; line-height: 1.9; resize: vertical; }
.bar .danger { order: 1; }

@media (min-width: 44.01rem) {
  .bar { position: sticky; bottom: 0; z-index: 2; border-top: 1px solid var(--line); }
  html { scroll-padding-bottom: 5rem; }
  .grid { overflow-x: auto; } .grid td:not(.number) { min-width: 4em; }
}
@media (min-width: 75rem) {
  .grid { overflow: visible; } .grid table { overflow-wrap: anywhere; } .grid thead { position: sticky; top: 0; z-index: 1; }
  .grid thead th { overflow-wrap: normal; }
}
@media (max-width: 44rem) {
  h1 { font-size: 1.25rem; } .grid table { font-size: .875rem; } .state { max-width: none; }
  .writes { padding: .75rem; } .writes > header > small { margin-left: 0; }
  :is(.grid, .links) thead, :is(.grid, .links) td:empty { display: none !important; }
  :is(.grid, .links) :is(table, tbody, tfoot, tr, th, td) { display: block; overflow-wrap: anywhere; }
  .grid :is(tbody, tfoot), .links tr { padding: .375rem 0; border-top: 1px solid var(--line); border-bottom: 0; }
  .grid tbody { display: flex; flex-direction: column; } .grid tbody tr { display: contents; }
  .list-1 { order: 1; } .list-2 { order: 2; } .list-3 { order: 3; } .under td { order: 4; } .pair { display: block; }
  .grid :is(.new, del) { white-space: normal !important; }
  .grid tbody th { width: auto; } .grid tfoot th { text-align: left; }
  .grid input[type=checkbox] { width: 1.25rem; height: 1.25rem; }
  :is(.grid, .links) td[data-label] { display: flow-root; padding: .0625rem .5rem .0625rem 7rem; text-align: left; border: 0; }
  :is(.grid, .links) td[data-label]::before { content: attr(data-label); float: left; margin-left: -6.5rem; width: 6.25rem;
    white-space: normal; font-size: .75rem; padding-top: .125rem; color: var(--soft); font-weight: 400; }
  .grid tbody td.first { margin-top: .25rem; padding-top: .25rem; border-top: 1px dashed var(--line); }
  .grid tfoot .part th { padding: .375rem .5rem 0; color: var(--ink); }
  .badge { white-space: normal; display: inline-block; } .bar button { flex: 1; } .ticked, .bar textarea { flex-basis: 100%; }
}`;
