import { html } from "hono/html";
import { isPerUser, labelOf } from "../../auth/credentials/kinds.ts";
import { saveLink } from "../../auth/credentials/links.ts";
import type { Person } from "../../auth/identity/caller.ts";
import { loadPerson } from "../../auth/identity/people.ts";
import { own } from "../../base/json.ts";
import type { Credential } from "../../config/credentials.ts";
import type { PageContext } from "../context.ts";
import { csrfField, formOf } from "../forms.ts";
import { renderMessage, renderPage } from "../layout.ts";
import { viewerOf } from "../session.ts";
import { signInUrl } from "../stale-form.ts";
import { escapeUntrusted } from "../text.ts";
import { visitProvider } from "./flow.ts";
import { words } from "./words.ts";

function renderLink(c: PageContext, name: string, credential: Credential, holder: Person, problem?: string) {
  const t = words(c);
  const secret = (label: string, field: string) =>
    html`<label>${label}<input type="password" name="${field}" autocomplete="off"></label>`;
  const fields =
    credential.type === "basic"
      ? html`<label>${t.username}<input name="username" autocomplete="off" required></label>${secret(t.password, "password")}`
      : credential.type !== "oauth2" && secret(t.key, "key");
  const body = html`${problem && html`<p class="notice bad" role="alert">${problem}</p>`}
<form class="card" method="post" action="/link/${name}${new URL(c.req.url).search}">${csrfField(c)}
<p>${t.linkLead}</p><p>${t.linkFor} <strong>${escapeUntrusted(holder.name)}</strong></p>
${"help" in credential && credential.help && html`<p class="soft">${credential.help}</p>`}${fields}
<div class="actions"><button class="primary">${t.linkIt}</button></div>
</form>`;
  const title = t.link(labelOf(c.env.gateway.manifest.config, name));
  return renderPage(c, {
    title,
    body,
    focused: true,
    formLeavesSite: credential.type === "oauth2",
    status: problem ? 400 : 200,
  });
}

function enteredValue(c: PageContext, { type }: Credential): string | undefined {
  const field = (name: string) => formOf(c).get(name) ?? "";
  if (type !== "basic") return /^[ -~]{1,4000}$/.test(field("key").trim()) ? field("key").trim() : undefined;
  return /^[^:\p{Cc}]{1,1000}$/u.test(field("username").trim())
    ? `${field("username").trim()}:${field("password")}`
    : undefined;
}

/** The page that confirms a link has an address of its own, so that reloading it repeats nothing. */
export const redirectToLinked = (c: PageContext, credential: string, userId: string): Response =>
  c.redirect(`/link/${credential}?user=${userId}&done=1`, 303);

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
  if (c.req.method !== "POST") {
    const done = c.req.query("done") && holder.links.some((each) => each.credential === name);
    return done ? renderMessage(c, 200, t.linked, t.goBack) : renderLink(c, name, credential, holder);
  }
  const connectionId = c.req.query("connection");
  if (credential.type === "oauth2")
    return visitProvider(c, {
      credential: name,
      link: { userId: holder.userId, name: holder.name, viewerId: viewer.userId, connectionId },
    });
  const access = enteredValue(c, credential);
  if (access === undefined) return renderLink(c, name, credential, holder, t.badKey);
  await saveLink(gateway, holder, name, { reach: "", tokens: { access } });
  return redirectToLinked(c, name, holder.userId);
}
