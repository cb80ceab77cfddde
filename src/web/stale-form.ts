import { html } from "hono/html";
import type { PageContext } from "./context.ts";
import { formOf, hidden, reopenLink, thisPage } from "./forms.ts";
import { wording } from "./language.ts";
import { renderMessage, renderPage } from "./layout.ts";
import { leaveNotice } from "./notice.ts";
import { escapeUntrusted } from "./text.ts";

/** Fields whose values must never be written into a page. */
const SECRET_FIELDS = ["key", "password", "admin_key"];

const words = wording(
  {
    notDone: "That was not done",
    otherPerson: "That page was opened by someone else, so nothing was changed. This browser is now signed in as",
    ended: "Your session had ended, so nothing was changed.",
    howToResend: "Sign in again in a new tab. Then come back here and send the same choices again.",
    signIn: "Sign in again",
    resend: "Send it again",
    reminder: "What you last sent from this page was not done, because your session had ended.",
  },
  {
    notDone: "この操作は行われていません",
    otherPerson: "別の人が開いたページのため、何も変更していません。このブラウザで現在サインインしている人:",
    ended: "セッションが終了していたため、何も変更されていません。",
    howToResend: "新しいタブでサインインし直してから、このページに戻って同じ内容をもう一度送信してください。",
    signIn: "サインインし直す",
    resend: "もう一度送信する",
    reminder: "セッションが終了していたため、このページから最後に送信した操作は行われていません。",
  },
);

export const signInUrl = (c: PageContext): string => `/sign-in?${new URLSearchParams({ to: thisPage(c) })}`;

export function refuseOtherPersonsForm(c: PageContext, viewerName: string) {
  const message = html`${words(c).otherPerson} <strong>${escapeUntrusted(viewerName)}</strong>`;
  return renderMessage(c, 409, words(c).notDone, message, reopenLink(c));
}

/** Answers a form that arrived after its session had ended. It stays tied to the person to whom it was shown. */
export async function offerFormAgain(c: PageContext) {
  const t = words(c);
  const form = formOf(c);
  await leaveNotice(c, c.req.path, { tone: "bad", text: t.reminder, userId: form.get("shown_to") ?? "" });
  if (SECRET_FIELDS.some((name) => form.has(name)))
    return renderMessage(c, 403, t.notDone, t.ended, { href: signInUrl(c), label: t.signIn });
  const body = html`<p class="notice bad" role="alert">${t.ended}</p>
<form class="card" method="post" action="${thisPage(c)}"><p>${t.howToResend}</p>
${[...form].map(([name, value]) => hidden(name, value))}
<div class="actions"><a class="button primary" href="${signInUrl(c)}" target="_blank">${t.signIn}</a><button>${t.resend}</button></div></form>`;
  return renderPage(c, { title: t.notDone, body, status: 403, focused: true });
}
