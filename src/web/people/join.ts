import { Hono } from "hono";
import { html } from "hono/html";
import { isAdmitted } from "../../auth/identity/people.ts";
import { MAX_NOTE_LENGTH, requestAccess } from "../../auth/team/access-requests.ts";
import { memberLine } from "../../config/members.ts";
import { directory } from "../../state/env.ts";
import type { Profile } from "../../state/stores/account.ts";
import type { PageContext, PageEnv } from "../context.ts";
import { readSealed, writeSealed } from "../cookies.ts";
import { checkForm, csrfField, formOf, hidden } from "../forms.ts";
import { wording } from "../language.ts";
import { renderMessage, renderPage } from "../layout.ts";
import { redirectWithNotice } from "../notice.ts";
import { escapeUntrusted, type Html } from "../text.ts";

const REMEMBER_SECONDS = 86_400;

const requestWords = wording(
  {
    note: "A note for the owner (optional)",
    ask: "Ask for access",
    waiting: "Your request is waiting for the gateway's owner. It expires after 7 days.",
    declined: "The gateway's owner has declined your request. Ask them directly if you still need access.",
    full: "Your request was not sent, because too many are waiting. Ask the gateway's owner directly.",
  },
  {
    note: "管理者へのメモ（任意）",
    ask: "利用を申請する",
    waiting: "申請は管理者の対応を待っています。7日たつと失効します。",
    declined: "申請は却下されました。必要な場合は、管理者に直接ご相談ください。",
    full: "対応待ちの申請が多すぎるため、送信できませんでした。管理者に直接ご連絡ください。",
  },
);

const words = wording(
  {
    refused: "You are not allowed to sign in",
    who: "This gateway does not admit",
    command: "The owner can admit you on the People page, or with this command in the project's folder:",
    afterwards: "Once you are admitted, connect your client or sign in again.",
    suspended: "The gateway's owner has suspended your access. Ask them to restore it.",
    admitted: "You are admitted",
    again: "Connect your client again, or sign in here.",
    signIn: "Sign in",
    notSent: "Your request was not sent",
    expired: "That page was out of date. Sign in, and ask again.",
  },
  {
    refused: "サインインは許可されていません",
    who: "このゲートウェイの利用を許可されていないアカウント:",
    command: "管理者は、メンバーのページか、プロジェクトのフォルダで次のコマンドを実行して許可できます。",
    afterwards: "許可されたら、クライアントを接続し直すか、もう一度サインインしてください。",
    suspended: "管理者があなたの利用を停止しています。解除は管理者に依頼してください。",
    admitted: "利用が許可されました",
    again: "クライアントを接続し直すか、ここでサインインしてください。",
    signIn: "サインイン",
    notSent: "申請は送信されていません",
    expired: "ページが古くなっていました。サインインしてから、もう一度申請してください。",
  },
);

const signInLink = (c: PageContext) => ({ href: "/sign-in", label: words(c).signIn });

/** A subject comes from a provider, and the owner will paste this into a shell. */
const shellWord = (text: string) => (/^\w[\w@.:+-]*$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`);

/** Sends someone whom the provider knows, and the gateway does not admit, to the page where they can ask for access. */
export async function redirectToJoin(c: PageContext, profile: Profile): Promise<Response> {
  await writeSealed(c, "refused", { ...profile, groups: [], claims: {} }, REMEMBER_SECONDS);
  return c.redirect("/join", 303);
}

/** The state of this person's request, or else a form that makes one. It posts `action=ask` to the present page. */
export async function requestOrForm(c: PageContext, profile: Profile): Promise<Html> {
  const t = requestWords(c);
  const line = memberLine(profile);
  const request = await directory(c.env.gateway.env).accessRequests.get(line);
  if (request?.declined) return html`<p class="notice warn" role="status">${t.declined}</p>`;
  if (request) return html`<p class="notice good" role="status">${t.waiting}</p>`;
  return html`<form method="post" action="${c.req.path}">${csrfField(c)}${hidden("line", line)}
<label>${t.note}<textarea name="note" rows="2" maxlength="${MAX_NOTE_LENGTH}"></textarea></label>
<div class="actions"><button class="primary" name="action" value="ask">${t.ask}</button></div></form>`;
}

export async function submitRequest(c: PageContext, profile: Profile): Promise<Response> {
  const person = { line: memberLine(profile), name: profile.name };
  const result = await requestAccess(c.env.gateway, person, formOf(c).get("note") ?? "");
  if (result !== "full") return c.redirect(c.req.path, 303);
  return redirectWithNotice(c, c.req.path, { tone: "bad", text: requestWords(c).full });
}

async function join(c: PageContext): Promise<Response> {
  const t = words(c);
  const { env, origin, manifest } = c.env.gateway;
  const profile = await readSealed<Profile>(c, "refused");
  const posted = c.req.method === "POST";
  if (posted && (!profile || formOf(c).get("line") !== memberLine(profile)))
    return renderMessage(c, 409, t.notSent, t.expired, signInLink(c));
  if (!profile) return c.redirect("/sign-in", 303);
  const admission = await directory(env).admissions.of(profile);
  if (admission.suspended) return renderMessage(c, 403, t.refused, t.suspended);
  if (isAdmitted(manifest.config, profile, admission)) return renderMessage(c, 200, t.admitted, t.again, signInLink(c));
  if (posted) return submitRequest(c, profile);
  const command = `npx --no monban people add ${shellWord(memberLine(profile))} --url ${origin}`;
  const body = html`<div class="card"><p>${t.who} <strong>${escapeUntrusted(profile.name)}</strong></p>${await requestOrForm(c, profile)}</div>
<div class="card"><p>${t.command}</p><pre class="copy">${escapeUntrusted(command)}</pre>
<p>${t.afterwards}</p><a class="button" href="/sign-in">${t.signIn}</a></div>`;
  return renderPage(c, { title: t.refused, body, status: 403, focused: true });
}

export const joinPages = new Hono<PageEnv>().on(["GET", "POST"], "/join", checkForm, join);
