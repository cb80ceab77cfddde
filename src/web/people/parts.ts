import { html } from "hono/html";
import type { PersonOverview } from "../../auth/team/overview.ts";
import type { PageContext } from "../context.ts";
import { STACKED_TABLES } from "../style.ts";
import type { Html } from "../text.ts";
import { words } from "./words.ts";

export const PEOPLE_STYLE = `${STACKED_TABLES}
.row { display: flex; flex-wrap: wrap; gap: .5rem .75rem; align-items: end; }
.row label { flex: 1 1 10rem; margin: 0; } .row .wide { flex: 3 1 14rem; min-width: 0; }
.request + .request { border-top: 1px solid var(--line); margin-top: .75rem; padding-top: .75rem; }
.request p { margin: 0; }
.buttons { display: flex; flex-wrap: wrap; gap: .375rem; justify-content: end; }
.paused { align-items: center; justify-content: space-between; }
.row + .scroll, .row + p, .scroll + .row { margin-top: 1rem; }`;

const TONES = { active: "good", "sign-in ended": "warn", suspended: "bad", "not admitted": "warn" };

export const stateBadge = (c: PageContext, { state }: PersonOverview): Html =>
  html`<span class="badge ${TONES[state]}">${words(c).states[state]}</span>`;

/** The control that chooses a role. None is selected at first, so that none is given by accident. */
export function roleChoice(
  c: PageContext,
  roles = Object.keys(c.env.gateway.manifest.config.roles),
  required = false,
): Html {
  const t = words(c);
  const options = roles.map((role) => html`<option value="${role}">${role}</option>`);
  return html`<label>${t.role}<select name="role" ${required && "required"}><option value="">${required ? t.chooseRole : t.noRole}</option>${options}</select></label>`;
}
