import { html } from "hono/html";
import { SCOPES } from "../../auth/identity/caller.ts";
import { pageCaller } from "../../auth/identity/people.ts";
import { rolesToAskFor } from "../../policy/usable.ts";
import type { Connection } from "../../state/stores/connections.ts";
import type { PageContext } from "../context.ts";
import { actionButton, csrfField } from "../forms.ts";
import { renderPage } from "../layout.ts";
import { requestOrForm } from "../people/join.ts";
import { viewerOf } from "../session.ts";
import { STACKED_TABLES } from "../style.ts";
import { escapeUntrusted, type Html, table, timeElement } from "../text.ts";
import { linkedAccounts } from "./linked-accounts.ts";
import { words } from "./words.ts";

/** For someone who is admitted and may use nothing. */
async function missingRole(c: PageContext): Promise<Html | false> {
  const t = words(c);
  const viewer = viewerOf(c);
  const roles = rolesToAskFor(c.env.gateway, { ...pageCaller(viewer), scopes: [...SCOPES] });
  if (!roles || viewer.owner) return false;
  const advice = roles.length > 0 ? t.askForRole(roles.join(", ")) : t.noRoleHelps;
  return html`<section class="card"><h2>${t.nothingUsable}</h2><p>${advice}</p>${await requestOrForm(c, viewer)}</section>`;
}

export function connectionTable(c: PageContext, connections: Connection[]): Html {
  const t = words(c);
  const rows = connections.map(({ id, client, scopes, servers, usedAt, expiresAt }) => [
    escapeUntrusted(client),
    servers?.join(", ") ?? t.allServers,
    scopes.includes("mcp:write") ? t.write : t.read,
    usedAt ? timeElement(c, usedAt) : t.never,
    timeElement(c, expiresAt),
    actionButton(c, "revoke", t.revoke, { id }),
  ]);
  return table([t.client, t.server, t.access, t.lastUsed, t.expires, ""], rows, t.none);
}

function tokenForm(c: PageContext): Html {
  const t = words(c);
  const servers = Object.values(c.env.gateway.manifest.servers).map(
    ({ name, path }) => html`<option value="${name}">${path}</option>`,
  );
  return html`<form class="card" method="post" action="/account">${csrfField(c)}<h2>${t.newToken}</h2><p class="soft">${t.tokenLead}</p>
<div class="fields">
<label>${t.client}<input name="label" value="agent" maxlength="100" required></label>
<label>${t.server}<select name="server"><option value="*">${t.allServers}</option>${servers}</select></label>
<label>${t.access}<select name="access"><option value="read">${t.read}</option><option value="write">${t.write}</option></select></label>
<label>${t.days}<input name="days" type="number" min="1" max="3650" value="90" required></label>
</div>
<div class="actions"><button class="primary" name="action" value="create">${t.create}</button></div></form>`;
}

const STYLE = `${STACKED_TABLES}
.fields { display: grid; grid-template-columns: repeat(auto-fit, minmax(10rem, 1fr)); gap: 0 1rem; }`;

export async function renderAccount(c: PageContext, connections: Connection[]) {
  const t = words(c);
  const viewer = viewerOf(c);
  const ofKind = (kind: Connection["kind"]) =>
    connectionTable(
      c,
      connections.filter((each) => each.kind === kind),
    );
  const body = html`<dl class="card"><dt>${t.signedInAs}</dt><dd>${escapeUntrusted(viewer.name)}</dd>
<dt>${t.identity}</dt><dd>${escapeUntrusted(`${viewer.provider}:${viewer.subject}`)}</dd>
<dt>${t.roles}</dt><dd>${viewer.roles.join(", ") || t.none}</dd></dl>
${await missingRole(c)}${tokenForm(c)}
<section class="card"><h2>${t.tokens}</h2>${ofKind("token")}</section>
<section class="card"><h2>${t.connections}</h2>${ofKind("oauth")}<p><small>${t.delay}</small></p></section>
${linkedAccounts(c, connections)}
<form class="card" method="post" action="/account">${csrfField(c)}<h2>${t.erase}</h2><p>${t.eraseLead} ${viewer.owner && t.eraseServices}</p><p>${viewer.owner ? t.ownerStays : t.stays}</p>
<label><input type="checkbox" name="confirm" required> ${t.confirm}</label>
<div class="actions"><button class="danger" name="action" value="erase">${t.erase}</button></div></form>
${actionButton(c, "sign-out", t.signOut)}`;
  return renderPage(c, { title: t.title, body, style: STYLE });
}
