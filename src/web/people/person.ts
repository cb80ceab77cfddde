import { html } from "hono/html";
import { type Caller, SCOPES } from "../../auth/identity/caller.ts";
import { callerFrom, OWNER_ID, pageCaller, personFrom, roleSources, USER_ID } from "../../auth/identity/people.ts";
import { overviewOf, type PersonOverview } from "../../auth/team/overview.ts";
import { matchesMember, memberLine, namesOnePerson } from "../../config/members.ts";
import { usableEffects } from "../../policy/usable.ts";
import { directory } from "../../state/env.ts";
import { connectionTable } from "../account/page.ts";
import type { PageContext } from "../context.ts";
import { actionButton, csrfField, hidden } from "../forms.ts";
import { renderMessage, renderPage } from "../layout.ts";
import { escapeUntrusted, type Html, table, timeElement, untrustedAsPlainText } from "../text.ts";
import { PEOPLE_STYLE, roleChoice, stateBadge } from "./parts.ts";
import { words } from "./words.ts";

const lineWithOrigin = (c: PageContext, line: string, added: boolean) =>
  html`<span>${escapeUntrusted(line)} <small>${added ? words(c).addedHere : words(c).inConfiguration}</small></span>`;

function factsCard(c: PageContext, person: PersonOverview): Html {
  const t = words(c);
  const { profile, admission, userId, lastUsedAt } = person;
  const configured = c.env.gateway.manifest.config.signIn.allow.filter((line) => matchesMember(line, profile));
  const lines = [
    ...configured.map((line) => lineWithOrigin(c, line, false)),
    ...admission.lines.map(({ line }) => lineWithOrigin(c, line, true)),
  ];
  const signsIn = !person.service && userId !== OWNER_ID;
  return html`<dl class="card"><dt>${t.state}</dt><dd>${stateBadge(c, person)}</dd>
<dt>${t.identity}</dt><dd>${escapeUntrusted(`${profile.provider}:${profile.subject}`)}</dd>
<dt>${t.id}</dt><dd><code>${userId}</code></dd>
${profile.groups.length > 0 && html`<dt>${t.groups}</dt><dd>${escapeUntrusted(profile.groups.join(", "))}</dd>`}
${signsIn && html`<dt>${t.admittedBy}</dt><dd>${lines.length > 0 ? lines.map((line) => html`<div>${line}</div>`) : t.none}</dd>`}
<dt>${t.lastUsed}</dt><dd>${lastUsedAt ? timeElement(c, lastUsedAt) : t.never} · <a href="/activity?user=${userId}">${t.activity}</a></dd></dl>`;
}

function rolesCard(c: PageContext, person: PersonOverview): Html {
  const t = words(c);
  const { config } = c.env.gateway.manifest;
  if (person.userId === OWNER_ID) return html`<section class="card"><h2>${t.roles}</h2><p>${t.everyRole}</p></section>`;
  const sources = roleSources(config, person.profile, person.admission);
  const rows = [
    // A line that names many people is changed on the list, where it is plain that it affects them all.
    ...sources.map(({ role, line, added }) => [
      role,
      lineWithOrigin(c, line, added),
      added && namesOnePerson(line) && actionButton(c, "remove", t.removeRole(role), { line, role }),
    ]),
    ...person.roles
      .filter((role) => !sources.some((source) => source.role === role))
      .map((role) => [role, t.byToken, ""]),
  ];
  const others = Object.keys(config.roles).filter((role) => !person.roles.includes(role));
  const isAdmitted = person.state === "active" || person.state === "sign-in ended";
  const give = html`<form class="row" method="post" action="${c.req.path}">${csrfField(c)}${hidden("line", memberLine(person.profile))}
${roleChoice(c, others, isAdmitted)}<button name="action" value="add">${person.state === "not admitted" ? t.admit : t.giveRole}</button></form>
${!person.service && html`<p><small>${t.giveHint}</small></p>`}`;
  const mayGive = person.state === "not admitted" || (isAdmitted && others.length > 0);
  return html`<section class="card"><h2>${t.roles}</h2>${table([t.role, t.source, ""], rows, t.nothing)}${mayGive && give}</section>`;
}

/** A person can connect with any scope, while a service identity has only its tokens. */
function possibleCallers(c: PageContext, overview: PersonOverview): Caller[] {
  const { config } = c.env.gateway.manifest;
  const person = personFrom(config, overview.userId, { ...overview, links: [] });
  if (!person) return [];
  if (overview.service) return overview.connections.map((connection) => callerFrom(config, person, connection));
  return [{ ...pageCaller(person), scopes: [...SCOPES] }];
}

function servicesCard(c: PageContext, person: PersonOverview): Html {
  const t = words(c);
  const rows = [...usableEffects(c.env.gateway, possibleCallers(c, person))].map(([service, effects]) => [
    service,
    [...effects]
      .sort()
      .map((effect) => t.effects[effect])
      .join(", "),
  ]);
  return html`<section class="card"><h2>${t.canUse}</h2>${table([t.serviceName, t.access], rows, t.nothing)}
${rows.length > 0 && html`<p><small>${t.canUseHint}</small></p>`}</section>`;
}

function suspensionCard(c: PageContext, { userId, state }: PersonOverview): Html | false {
  const t = words(c);
  const fields =
    state === "suspended"
      ? html`<h2>${t.restore}</h2><p>${t.restoreLead}</p><button name="action" value="restore">${t.restore}</button>`
      : html`<h2>${t.suspend}</h2><p>${t.suspendLead}</p><label><input type="checkbox" name="confirm" required> ${t.confirm}</label>
<button class="danger" name="action" value="suspend">${t.suspend}</button>`;
  return (
    userId !== OWNER_ID && html`<form class="card" method="post" action="${c.req.path}">${csrfField(c)}${fields}</form>`
  );
}

export async function findPerson(c: PageContext) {
  const userId = c.req.param("user") ?? "";
  return USER_ID.test(userId) ? (await directory(c.env.gateway.env).peopleNamed(userId))[0] : undefined;
}

export async function renderPerson(c: PageContext): Promise<Response> {
  const t = words(c);
  const found = await findPerson(c);
  if (!found) return renderMessage(c, 404, t.title, t.unknown, { href: "/people", label: t.back });
  const person = await overviewOf(c.env.gateway, found);
  const body = html`<p><a href="/people">← ${t.back}</a></p>${factsCard(c, person)}${rolesCard(c, person)}${servicesCard(c, person)}
<section class="card"><h2>${t.connections}</h2>${connectionTable(c, person.connections)}</section>${suspensionCard(c, person)}`;
  return renderPage(c, { title: untrustedAsPlainText(person.name), body, style: PEOPLE_STYLE });
}
