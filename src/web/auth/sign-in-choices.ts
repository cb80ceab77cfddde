import { html } from "hono/html";
import { labelOf, signsIn } from "../../auth/credentials/kinds.ts";
import { personalCredentials } from "../../auth/credentials/links.ts";
import { OWNER } from "../../auth/identity/people.ts";
import type { ServerEntry } from "../../catalog/format.ts";
import type { PageContext } from "../context.ts";
import { hidden } from "../forms.ts";
import { escapeUntrusted, type Html } from "../text.ts";
import { words } from "./words.ts";

export const THIS_SESSION = ".session";

/** The providers that people can sign in through: the `preferred` one, then the server's own, then the rest. */
export function providersFor(c: PageContext, server?: ServerEntry, preferred?: string): string[] {
  const { gateway } = c.env;
  const { credentials } = gateway.manifest.config;
  const ordered = [
    preferred ?? "",
    ...(server ? personalCredentials(gateway, server) : []),
    ...Object.keys(credentials),
  ];
  return [...new Set(ordered)].filter((name) => Object.hasOwn(credentials, name) && signsIn(credentials[name]));
}

/** The fields that choose how to sign in. A filled-in admin key wins over any choice. */
export function signInChoices(c: PageContext, server?: ServerEntry, preferred?: string): Html {
  const t = words(c);
  const { gateway } = c.env;
  const { viewer } = c.var;
  const providers = providersFor(c, server, preferred).map((name) => ({
    name,
    label: html`${labelOf(gateway.manifest.config, name)}`,
  }));
  const session = viewer ? [{ name: THIS_SESSION, label: html`${t.continueAs} ${escapeUntrusted(viewer.name)}` }] : [];
  const ownUpstream = server && personalCredentials(gateway, server).includes(providers[0]?.name ?? "");
  const choices = ownUpstream ? [...providers, ...session] : [...session, ...providers];
  const key = html`<label>${t.adminKey}<input type="password" name="admin_key" autocomplete="current-password"></label><small>${t.adminHint}</small>`;
  if (choices.length === 0) return html`${hidden("via", OWNER.provider)}${key}`;
  const radios = choices.map(
    ({ name, label }, at) =>
      html`<label><input type="radio" name="via" value="${name}" ${at === 0 && "checked"}> ${label}</label>`,
  );
  return html`<fieldset><legend>${t.signInWith}</legend>${radios}</fieldset>
<details ${preferred === OWNER.provider && "open"}><summary>${t.useAdminKey}</summary>${key}</details>`;
}
