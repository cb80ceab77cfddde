import { html } from "hono/html";
import { labelOf } from "../../auth/credentials/kinds.ts";
import { personalCredentials } from "../../auth/credentials/links.ts";
import { callerFrom } from "../../auth/identity/people.ts";
import type { Connection } from "../../state/stores/connections.ts";
import type { PageContext } from "../context.ts";
import { actionButton } from "../forms.ts";
import { viewerOf } from "../session.ts";
import { escapeUntrusted, type Html, table, timeElement } from "../text.ts";
import { words } from "./words.ts";

/** A client starts with the one link that its sign-in made. This offers to give it the person's others. */
function limitedClient(c: PageContext, connection: Connection): Html | false {
  const t = words(c);
  const viewer = viewerOf(c);
  const used = callerFrom(c.env.gateway.manifest.config, viewer, connection).links.length;
  if (used === viewer.links.length) return false;
  return html`<div class="notice"><p><strong>${escapeUntrusted(connection.client)}</strong> ${t.usesSome(used, viewer.links.length)}</p>
${actionButton(c, "use-all-links", t.useAllLinks, { id: connection.id })}</div>`;
}

export function linkedAccounts(c: PageContext, connections: Connection[]): Html | false {
  const t = words(c);
  const { gateway } = c.env;
  const { config, services } = gateway.manifest;
  const { links } = viewerOf(c);
  const linkable = personalCredentials(gateway, { allServices: Object.keys(services) });
  if (links.length === 0 && linkable.length === 0) return false;
  const refusedFirst = links.toSorted((a, b) => Number(b.refused ?? 0) - Number(a.refused ?? 0));
  const rows = refusedFirst.map(({ credential, tenantId, listedAs, linkedAt, refused }) => [
    labelOf(config, credential),
    tenantId ? escapeUntrusted(listedAs?.label ? `${listedAs.label} (${tenantId})` : tenantId) : t.everyTenant,
    refused ? html`<a href="/link/${credential}">${t.linkAgain}</a>` : timeElement(c, linkedAt),
    actionButton(c, "unlink", t.unlink, { credential, tenant: tenantId }),
  ]);
  const buttons = linkable.map((name) => {
    const oneByOne = links.some(({ credential, tenantId }) => credential === name && tenantId !== "");
    return html`<a class="button" href="/link/${name}">${(oneByOne ? t.linkAnother : t.link)(labelOf(config, name))}</a>`;
  });
  return html`<section class="card"><h2>${t.links}</h2>${connections.map((connection) => limitedClient(c, connection))}
${table([t.service, t.tenant, t.linkedAt, ""], rows, t.none)}<div class="actions">${buttons}</div></section>`;
}
