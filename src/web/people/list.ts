import { html } from "hono/html";
import { OWNER_ID } from "../../auth/identity/people.ts";
import { findPeople, type PersonOverview } from "../../auth/team/overview.ts";
import { memberLine, namesOnePerson } from "../../config/members.ts";
import { directory } from "../../state/env.ts";
import { PEOPLE_PER_BATCH } from "../../state/objects/directory.ts";
import type { AccessRequest } from "../../state/stores/access-requests.ts";
import type { AddedLine } from "../../state/stores/account.ts";
import { EVERY_SERVICE, type Pause } from "../../state/stores/pauses.ts";
import type { PageContext } from "../context.ts";
import { actionButton, csrfField, hidden, thisPage } from "../forms.ts";
import { renderPage } from "../layout.ts";
import { escapeUntrusted, type Html, table, timeElement } from "../text.ts";
import { PEOPLE_STYLE, roleChoice, stateBadge } from "./parts.ts";
import { words } from "./words.ts";

/** The value of the filter that shows suspended people. No role can have this name. */
const SUSPENDED = ".suspended";

const offsetOf = (c: PageContext, name: string) => Math.max(0, Number.parseInt(c.req.query(name) ?? "", 10) || 0);

/** Links to the pages on either side, for the list whose offset is in the query parameter `name`. */
function pager(c: PageContext, name: string, total: number): Html | false {
  const t = words(c);
  const offset = offsetOf(c, name);
  const end = Math.min(offset + PEOPLE_PER_BATCH, total);
  const query = Object.fromEntries(new URL(c.req.url).searchParams);
  const link = (to: number, label: string) =>
    html`<a href="?${String(new URLSearchParams({ ...query, [name]: String(Math.max(0, to)) }))}#${name}">${label}</a>`;
  if (offset === 0 && end === total) return false;
  return html`<div class="actions">${offset > 0 && link(offset - PEOPLE_PER_BATCH, t.previous)}
${offset < end && html`<span class="soft">${t.range(offset + 1, end, total)}</span>`}${end < total && link(end, t.next)}</div>`;
}

function pauseBanner(c: PageContext, { service, since }: Pause): Html {
  const t = words(c);
  const text = t.paused(service === EVERY_SERVICE ? t.everyService : service);
  return html`<div class="notice warn row paused"><span>${text} ${timeElement(c, since)}</span>${actionButton(c, "resume", t.resume, { service })}</div>`;
}

function requestForm(c: PageContext, { line, name, note, expiresAt }: AccessRequest): Html {
  const t = words(c);
  // The line comes first, because the provider vouches for it and the person may have chosen the name.
  return html`<form class="request row" method="post" action="${thisPage(c)}">${csrfField(c)}${hidden("line", line)}
<div class="wide"><p><strong>${escapeUntrusted(line)}</strong> ${name.toLowerCase() !== line && escapeUntrusted(name)}</p>
${note && html`<p>“${escapeUntrusted(note)}”</p>`}<small>${t.expires} ${timeElement(c, expiresAt)}</small></div>
${roleChoice(c)}<button class="primary" name="action" value="admit">${t.admit}</button><button name="action" value="decline">${t.decline}</button></form>`;
}

function searchForm(c: PageContext): Html {
  const t = words(c);
  const roles = Object.keys(c.env.gateway.manifest.config.roles).map((role) => [role, `${t.role}: ${role}`]);
  const options = [["", t.everyone], [SUSPENDED, t.onlySuspended], ...roles].map(
    ([value, label]) => html`<option value="${value}" ${value === c.req.query("show") && "selected"}>${label}</option>`,
  );
  return html`<form class="row" action="/people" role="search">
<label class="wide">${t.search}<input type="search" name="q" value="${c.req.query("q")}"></label>
<label>${t.show}<select name="show">${options}</select></label><button>${t.find}</button></form>`;
}

/** A name that is not a verified address is the person's own choice, and two people can share it. */
const identityOf = ({ userId, name, profile }: PersonOverview) =>
  userId !== OWNER_ID && !profile.email && name !== memberLine(profile) && escapeUntrusted(memberLine(profile));

function rolesText(c: PageContext, { userId, roles, connections }: PersonOverview): string {
  const t = words(c);
  if (userId === OWNER_ID) return t.everyRole;
  return roles.join(", ") || (connections.some(({ roleless }) => roleless) ? t.unrestricted : t.none);
}

function peopleTable(c: PageContext, people: PersonOverview[]): Html {
  const t = words(c);
  const rows = people.map((person) => {
    const count = (kind: string) => person.connections.filter((connection) => connection.kind === kind).length;
    return [
      html`<span><a href="/people/${person.userId}">${escapeUntrusted(person.name)}</a> <small>${person.service ? t.service : identityOf(person)}</small></span>`,
      rolesText(c, person),
      stateBadge(c, person),
      String(count("oauth")),
      String(count("token")),
      person.lastUsedAt ? timeElement(c, person.lastUsedAt) : t.never,
    ];
  });
  return table([t.name, t.roles, t.state, t.clients, t.tokens, t.lastUsed], rows, t.nobody);
}

function linesCard(c: PageContext, lines: AddedLine[]): Html {
  const t = words(c);
  const offset = offsetOf(c, "lines");
  // Lines that name many people matter most, and must not be lost among a thousand addresses.
  const ordered = [
    ...lines.filter(({ line }) => !namesOnePerson(line)),
    ...lines.filter(({ line }) => namesOnePerson(line)),
  ];
  const rows = ordered
    .slice(offset, offset + PEOPLE_PER_BATCH)
    .map(({ line, roles }) => [
      escapeUntrusted(line),
      roles.join(", ") || t.none,
      html`<div class="buttons">${roles.map((role) => actionButton(c, "remove", t.removeRole(role), { line, role }))}${actionButton(c, "remove", t.remove, { line })}</div>`,
    ]);
  const { allow } = c.env.gateway.manifest.config.signIn;
  const more = allow.length > PEOPLE_PER_BATCH && t.andMore(allow.length - PEOPLE_PER_BATCH);
  return html`<section class="card" id="lines"><h2>${t.addTitle}</h2>
<form class="row" method="post" action="${thisPage(c)}">${csrfField(c)}
<label class="wide">${t.who}<input name="line" required autocomplete="off" autocapitalize="none"></label>${roleChoice(c)}
<button class="primary" name="action" value="add">${t.admit}</button></form>
<p><small>${t.whoHint}</small></p>
<h3>${t.added}</h3>${table([t.who, t.roles, ""], rows, c.req.query("q") ? t.noLineMatches : t.nothingAdded)}${pager(c, "lines", lines.length)}
<p><small>${t.configured} ${allow.slice(0, PEOPLE_PER_BATCH).join(", ") || t.none} ${more}</small></p></section>`;
}

function pauseCard(c: PageContext): Html {
  const t = words(c);
  const services = Object.keys(c.env.gateway.manifest.services).map(
    (name) => html`<option value="${name}">${name}</option>`,
  );
  return html`<section class="card" id="pause"><h2>${t.writes}</h2><p class="soft">${t.pauseLead}</p>
<form class="row" method="post" action="${thisPage(c)}">${csrfField(c)}
<label>${t.serviceName}<select name="service"><option value="${EVERY_SERVICE}">${t.everyService}</option>${services}</select></label>
<button class="danger" name="action" value="pause">${t.pause}</button></form></section>`;
}

export async function renderPeople(c: PageContext): Promise<Response> {
  const t = words(c);
  const { gateway } = c.env;
  const [text, show] = [c.req.query("q")?.trim() ?? "", c.req.query("show")];
  const filter = show === SUSPENDED ? { suspended: true } : { role: show };
  const [{ people, total }, { lines }, requests, pauses] = await Promise.all([
    findPeople(gateway, { text, ...filter, offset: offsetOf(c, "people") }),
    directory(gateway.env).admissions.all(),
    directory(gateway.env).accessRequests.waiting(),
    directory(gateway.env).pauses.list(),
  ]);
  const everything = pauses.filter(({ service }) => service === EVERY_SERVICE);
  const matchingLines = lines.filter(({ line }) => line.toLowerCase().includes(text.toLowerCase()));
  const body = html`<p class="actions"><a href="#lines">${t.addTitle}</a><a href="#pause">${t.writes}</a></p>
${(everything.length > 0 ? everything : pauses).map((pause) => pauseBanner(c, pause))}
${requests.length > 0 && html`<section class="card"><h2>${t.requests(requests.length)}</h2>${requests.map((request) => requestForm(c, request))}</section>`}
<section class="card" id="people">${searchForm(c)}${peopleTable(c, people)}${pager(c, "people", total)}</section>
${linesCard(c, matchingLines)}${pauseCard(c)}`;
  return renderPage(c, { title: t.title, body, style: PEOPLE_STYLE });
}
