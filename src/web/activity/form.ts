import { html, raw } from "hono/html";
import { FAILURE_TYPES } from "../../base/failure.ts";
import type { KnownUser } from "../../state/stores/people.ts";
import type { PageContext } from "../context.ts";
import { type Html, untrustedAsPlainText } from "../text.ts";
import { words } from "./words.ts";

const TECHNICAL_FIELDS = ["event", "service", "tool", "approvalId", "correlationId"] as const;
const MORE_FIELDS = ["tenant", "operation", "outcome", ...TECHNICAL_FIELDS] as const;
const OUTCOMES = ["ok", "empty", "partial", ...FAILURE_TYPES];

export const FORM_STYLE = `
.fields { display: grid; grid-template-columns: repeat(auto-fill, minmax(8.5rem, 1fr)); gap: 0 .75rem; align-items: end; }
@media (min-width: 36rem) { .fields { grid-template-columns: repeat(auto-fill, minmax(10rem, 1fr)); } }
.fields label { font-size: .875rem; min-width: 0; margin: .25rem 0; }
.fields :is(input, select) { font-size: 1rem; height: 2.75rem; min-width: 0; padding-inline: .375rem; }
.fields button { margin: .25rem 0; }
form details { margin-top: .5rem; }`;

/** `users` is empty for someone who sees only their own entries. */
export function filterForm(c: PageContext, users: KnownUser[]): Html {
  const t = words(c);
  const address = c.req.query();
  function select(name: "period" | "user" | "outcome" | "only", choices: [string, string][]): Html {
    const options = choices.map(
      ([value, label]) =>
        html`<option value="${value}" ${address[name] === value && raw("selected")}>${label}</option>`,
    );
    return html`<label>${t[name]}<select name="${name}">${options}</select></label>`;
  }
  const input = (name: "record" | "tenant" | "operation" | (typeof TECHNICAL_FIELDS)[number]) =>
    html`<label>${t[name]}<input name="${name}" value="${address[name]}"></label>`;
  const people = users.map(({ userId, name }): [string, string] => [userId, untrustedAsPlainText(name)]);
  return html`<form class="card" action="/activity">
<div class="fields">
${input("record")}
${select("period", Object.entries(t.periods))}
<label>${t.day}<input type="date" name="day" value="${address.day}"></label>
${users.length > 0 && select("user", [["", t.everyone], ...people])}
${select("only", [["", t.everything], ...Object.entries(t.kinds)])}
<button class="primary">${t.search}</button>
</div>
<details ${MORE_FIELDS.some((name) => address[name]) && raw("open")}><summary>${t.moreFilters}</summary><div class="fields">
${input("tenant")}${input("operation")}
${select("outcome", [["", t.any], ...OUTCOMES.map((outcome): [string, string] => [outcome, outcome])])}
${TECHNICAL_FIELDS.map(input)}
</div></details>
</form>`;
}
