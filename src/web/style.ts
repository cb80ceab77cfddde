export const STYLESHEET = `
:root { color-scheme: light dark; --ink: #1b2430; --soft: #566273; --line: #dce1e8; --paper: #f5f6f8; --card: #fff;
  --accent: #1f4e8c; --on-accent: #fff; --good: #17663a; --good-bg: #e6f4ec; --warn: #7a4b00; --warn-bg: #fff4dc;
  --bad: #a3231b; --bad-bg: #fdebe9; --info-bg: #e9f0fa; }
@media (prefers-color-scheme: dark) { :root { --ink: #e6eaf0; --soft: #a3aebd; --line: #333d4b; --paper: #12171e;
  --card: #1b222c; --accent: #8db6f0; --on-accent: #0d1b2e; --good: #7fd6a2; --good-bg: #15301f; --warn: #f2c679;
  --warn-bg: #372a10; --bad: #f5a09a; --bad-bg: #3a1b19; --info-bg: #1b2c44; } }
* { box-sizing: border-box; }
body { margin: 0; background: var(--paper); color: var(--ink); overflow-wrap: anywhere;
  font: 16px/1.6 system-ui, "Hiragino Sans", "Noto Sans CJK JP", "Yu Gothic UI", sans-serif; }
a { color: var(--accent); }
:focus-visible { outline: 3px solid var(--accent); outline-offset: 2px; }
.skip:not(:focus) { position: absolute; left: -100vw; }
body > header { background: var(--card); border-bottom: 1px solid var(--line); }
body > header > div, main { max-width: 60rem; margin: auto; padding: .75rem 1rem; }
body > header > div, nav, .actions { display: flex; flex-wrap: wrap; gap: .5rem 1.25rem; align-items: center; }
.brand { font-weight: 700; font-size: 1.125rem; color: var(--ink); text-decoration: none; margin-right: auto; }
.brand span { color: var(--soft); font-weight: 400; font-size: .875rem; }
nav a { color: var(--soft); text-decoration: none; padding: .25rem 0; }
nav a[aria-current], nav a:hover { color: var(--ink); box-shadow: 0 2px var(--accent); }
main { padding-block: 1.5rem 4rem; }
main.narrow { max-width: 34rem; }
h1 { font-size: 1.5rem; line-height: 1.35; margin: .5rem 0 1rem; }
h2 { font-size: 1.0625rem; margin: 0 0 .75rem; }
h3 { font-size: .9375rem; margin: 1rem 0 .25rem; }
.card { background: var(--card); border: 1px solid var(--line); border-radius: .625rem; padding: 1.25rem; margin: 1rem 0; }
.card > :first-child { margin-top: 0; } .card > :last-child { margin-bottom: 0; }
.soft, small, dt, th { color: var(--soft); }
.notice { border-radius: .5rem; padding: .75rem 1rem; margin: 1rem 0; background: var(--info-bg); }
.badge { border-radius: 1rem; padding: .125rem .625rem; font-size: .8125rem; white-space: nowrap; background: var(--info-bg); }
.good { background: var(--good-bg); color: var(--good); }
.warn { background: var(--warn-bg); color: var(--warn); }
.bad { background: var(--bad-bg); color: var(--bad); }
dl { display: grid; grid-template-columns: minmax(7rem, max-content) 1fr; gap: .375rem 1.5rem; margin: 0; }
dd { margin: 0; }
.scroll { overflow-x: auto; }
table { width: 100%; border-collapse: collapse; font-size: .9375rem; overflow-wrap: break-word; }
th, td { text-align: left; vertical-align: top; padding: .5rem .75rem .5rem 0; border-bottom: 1px solid var(--line); }
th { font-weight: 500; } thead th { font-size: .8125rem; white-space: nowrap; }
tbody tr:last-child > * { border-bottom: 0; }
time { white-space: nowrap; }
code, pre { font: .875rem/1.5 ui-monospace, Menlo, Consolas, monospace; }
pre { background: var(--paper); border-radius: .375rem; padding: .75rem; white-space: pre-wrap; }
pre.copy { user-select: all; color: var(--ink); margin-bottom: 0; }
bdi { white-space: pre-wrap; }
.unseen { font: .75rem ui-monospace, monospace; padding: 0 .25rem; border-radius: .25rem; background: var(--bad-bg); color: var(--bad); }
summary { cursor: pointer; color: var(--accent); }
fieldset { border: 0; padding: 0; margin: 1rem 0; } legend { font-weight: 600; padding: 0; }
label { display: block; margin: .5rem 0; }
input, select, textarea, button, .button { font: inherit; color: inherit; }
input:not([type=checkbox], [type=radio]), select, textarea { display: block; width: 100%; padding: .5rem .625rem;
  background: var(--card); border: 1px solid var(--soft); border-radius: .375rem; }
input[type=checkbox], input[type=radio] { width: 1.125rem; height: 1.125rem; vertical-align: -.1875rem; accent-color: var(--accent); }
.actions { gap: .75rem; margin-top: 1rem; }
button, .button { min-height: 2.75rem; padding: .5rem 1.25rem; border: 1px solid var(--soft); border-radius: .5rem;
  background: var(--card); cursor: pointer; text-decoration: none; display: inline-block; white-space: nowrap; }
button.primary, .button.primary { background: var(--accent); border-color: var(--accent); color: var(--on-accent); font-weight: 600; }
button.danger { color: var(--bad); border-color: var(--bad); }
button.small { min-height: 2rem; padding: .125rem .75rem; font-size: .875rem; }
@media (max-width: 36rem) { dl { grid-template-columns: 1fr; gap: 0; } dd { margin-bottom: .5rem; } .card { padding: 1rem; } }
`;

/** For a page whose tables hold long names and buttons: names wrap, and on a phone each row becomes a short list. */
export const STACKED_TABLES = `
td:first-child { overflow-wrap: anywhere; min-width: 6rem; }
.button { white-space: normal; }
@media (max-width: 44rem) {
  thead { display: none; }
  table, tbody, tr { display: block; }
  tr { padding: .5rem 0; } tr + tr { border-top: 1px solid var(--line); }
  td { display: flex; align-items: baseline; border: 0; padding: .125rem 0; overflow-wrap: anywhere; }
  td:empty { display: none; }
  td::before { content: attr(data-label); flex: 0 0 6.5rem; color: var(--soft); }
  td button { white-space: normal; }
}`;
