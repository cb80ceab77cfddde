import { html, raw } from "hono/html";
import { FAILURE_TYPES } from "../../base/failure.ts";
import type { KnownUser } from "../../state/stores/people.ts";
import type { PageContext } from "../context.ts";
import { type Html, untrustedAsPlainText } from "../text.ts";
import { words } from "./words.ts";

const TEXT_FIELDS = ["event", "tool", "tenant", "approvalId", "correlationId"] as const;
const OUTCOMES = ["ok", "empty", "partial", ...FAILURE_TYPES];

export const FORM_STYLE = `
.fields { display: grid; grid-template-columns: repeat(auto-fill, minmax(11rem, 1fr)); gap: 0 1rem; align-items: end; }
.fields button { margin: .5rem 0; }`;

/** `users` is empty for someone who sees only their own records. */
export function filterForm(c: PageContext, users: KnownUser[]): Html {
  const t = words(c);
  const query = c.req.query();
  function list(name: "period" | "user" | "outcome", choices: [string, string][]): Html {
    const options = choices.map(
      ([value, label]) => html`<option value="${value}" ${query[name] === value && raw("selected")}>${label}</option>`,
    );
    return html`<label>${t[name]}<select name="${name}">${options}</select></label>`;
  }
  const people = users.map(({ userId, name }): [string, string] => [userId, untrustedAsPlainText(name)]);
  const typed = TEXT_FIELDS.map((name) => html`<label>${t[name]}<input name="${name}" value="${query[name]}"></label>`);
  return html`<form class="card" action="/activity">
<div class="fields">
${list("period", Object.entries(t.periods))}
${users.length > 0 && list("user", [["", t.everyone], ...people])}
${list("outcome", [["", t.any], ...OUTCOMES.map((outcome): [string, string] => [outcome, outcome])])}
<button class="primary">${t.apply}</button>
</div>
<details ${TEXT_FIELDS.some((name) => query[name]) && raw("open")}><summary>${t.moreFilters}</summary><div class="fields">${typed}</div></details>
</form>`;
}
