import { html } from "hono/html";
import { isPerUser, labelOf } from "../../auth/credentials/kinds.ts";
import { saveLink } from "../../auth/credentials/links.ts";
import type { Person } from "../../auth/identity/caller.ts";
import { loadPerson } from "../../auth/identity/people.ts";
import { own } from "../../base/json.ts";
import type { Credential } from "../../config/credentials.ts";
import { userState } from "../../state/env.ts";
import type { PageContext } from "../context.ts";
import { csrfField, formOf, thisPage } from "../forms.ts";
import { renderMessage, renderPage } from "../layout.ts";
import { viewerOf } from "../session.ts";
import { signInUrl } from "../stale-form.ts";
import { escapeUntrusted, type Html } from "../text.ts";
import { redirectToProvider } from "./flow.ts";
import { tryKey } from "./link-checks.ts";
import { words } from "./words.ts";

/** Which credential is being linked, and for whom. */
interface Linking {
  name: string;
  label: string;
  credential: Credential;
  holder: Person;
}

/** A connection uses only the links that were made for it, so a link from the account page asks about the others. */
async function clientChoice(c: PageContext, { name, holder }: Linking): Promise<Html | false> {
  if (c.req.query("connection")) return false;
  const connections = await userState(c.env.gateway.env, holder.userId).connections.list();
  const clients = [...new Set(connections.filter(({ reaches }) => reaches?.[name]).map(({ client }) => client))];
  if (clients.length === 0) return false;
  return html`<label><input type="checkbox" name="all_connections" value="on" checked> ${words(c).forClients} ${escapeUntrusted(clients.join(", "))}</label>`;
}

function keyFields(c: PageContext, { type }: Credential): Html {
  const t = words(c);
  const secret = (label: string, field: string) =>
    html`<label>${label}<input type="password" name="${field}" autocomplete="off"></label>`;
  if (type !== "basic") return secret(t.key, "key");
  return html`<label>${t.username}<input name="username" autocomplete="off" required></label>${secret(t.password, "password")}`;
}

async function renderForm(c: PageContext, linking: Linking, problem?: "malformed" | "refused") {
  const t = words(c);
  const { label, credential, holder } = linking;
  const body = html`${problem && html`<p class="notice bad" role="alert">${problem === "refused" ? t.keyRefused(label) : t.badKey}</p>`}
<form class="card" method="post" action="${thisPage(c)}">${csrfField(c)}
<p>${t.linkLead}</p><p>${t.linkFor} <strong>${escapeUntrusted(holder.name)}</strong></p>
${"help" in credential && credential.help && html`<p class="soft">${credential.help}</p>`}
${credential.type === "oauth2" ? await clientChoice(c, linking) : keyFields(c, credential)}
${problem === "refused" && html`<label><input type="checkbox" name="skip_check" value="on"> ${t.skipCheck}</label>`}
<div class="actions"><button class="primary">${t.linkIt}</button></div>
</form>`;
  const formLeavesSite = credential.type === "oauth2";
  return renderPage(c, { title: t.link(label), body, focused: true, formLeavesSite, status: problem ? 400 : 200 });
}

function renderLinked(c: PageContext, { name, holder }: Linking) {
  const t = words(c);
  const confined = holder.links.filter(({ credential, tenantId }) => credential === name && tenantId !== "");
  const made = confined.find(({ tenantId }) => tenantId === c.req.query("tenant"));
  if (!made)
    return renderMessage(c, 200, t.linked, html`${c.req.query("unconfirmed") && html`${t.unconfirmed} `}${t.goBack}`);
  const body = html`<div class="card"><p>${t.linkedTenant} <strong>${escapeUntrusted(made.listedAs?.label ?? made.tenantId)}</strong></p>
<p>${t.linkedCount(confined.length)} ${t.goBack}</p>
<div class="actions"><a class="button primary" href="/link/${name}?user=${holder.userId}">${t.linkAnother}</a><a class="button" href="/account">${t.toAccount}</a></div></div>`;
  return renderPage(c, { title: t.linked, body, focused: true });
}

/** People often paste a whole header value, so a prefix that the gateway adds itself is removed. */
function withoutPrefix(key: string, credential: Credential): string {
  const prefix = credential.type === "apiKey" ? credential.prefix : "Bearer ";
  const bare = key.replace(/^authorization:\s*/i, "");
  const hasPrefix = prefix.endsWith(" ") && bare.toLowerCase().startsWith(prefix.toLowerCase());
  // With no prefix configured for the Authorization header, the scheme that was pasted is needed.
  if (prefix === "" && credential.type === "apiKey" && credential.name.toLowerCase() === "authorization") return bare;
  return (hasPrefix ? bare.slice(prefix.length) : bare.replace(/^bearer /i, "")).trim();
}

function enteredKey(c: PageContext, credential: Credential): string | undefined {
  const field = (name: string) => formOf(c).get(name) ?? "";
  if (credential.type === "basic") {
    const username = field("username").trim();
    return /^[^:\p{Cc}]{1,1000}$/u.test(username) ? `${username}:${field("password")}` : undefined;
  }
  const key = withoutPrefix(field("key").trim(), credential);
  return /^[ -~]{1,4000}$/.test(key) ? key : undefined;
}

/** The page that confirms a link has an address of its own, so that reloading it repeats nothing. */
export const redirectToLinked = (c: PageContext, credential: string, query: Record<string, string>): Response =>
  c.redirect(`/link/${credential}?${new URLSearchParams({ ...query, done: "1" })}`, 303);

async function linkKey(c: PageContext, linking: Linking) {
  const { gateway } = c.env;
  const { name, credential, holder } = linking;
  const access = enteredKey(c, credential);
  if (access === undefined) return renderForm(c, linking, "malformed");
  const verdict = formOf(c).has("skip_check") ? "unconfirmed" : await tryKey(gateway, holder, name, access);
  if (verdict === "refused") return renderForm(c, linking, verdict);
  await saveLink(gateway, holder, { credential: name, tenantId: "" }, { access });
  return redirectToLinked(c, name, { user: holder.userId, ...(verdict === "unconfirmed" && { unconfirmed: "1" }) });
}

export async function link(c: PageContext): Promise<Response> {
  const { gateway } = c.env;
  const t = words(c);
  const viewer = viewerOf(c);
  const name = c.req.param("credential") ?? "";
  const credential = own(gateway.manifest.config.credentials, name);
  if (!credential || !isPerUser(credential)) return c.notFound();
  const holder = await loadPerson(gateway, c.req.query("user") ?? viewer.userId);
  if (!holder || (holder.sponsorId ?? holder.userId) !== viewer.userId)
    return renderMessage(c, 403, t.notLinked, t.notYours, { href: signInUrl(c), label: t.signIn });
  const linking = { name, label: labelOf(gateway.manifest.config, name), credential, holder };
  if (c.req.method !== "POST") {
    const done = c.req.query("done");
    if (done && holder.links.some((each) => each.credential === name && !each.refused)) return renderLinked(c, linking);
    return done === "sign-in" ? renderMessage(c, 200, t.signedInAgain, t.goBack) : renderForm(c, linking);
  }
  if (credential.type !== "oauth2") return linkKey(c, linking);
  const usedBy = { connectionId: c.req.query("connection"), allConnections: formOf(c).has("all_connections") };
  return redirectToProvider(c, {
    credential: name,
    link: { userId: holder.userId, name: holder.name, viewerId: viewer.userId, ...usedBy },
  });
}
