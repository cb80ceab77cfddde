/*
 * How a page uses a form:
 *
 * 1. Put `requireViewer` (session.ts) on the GET and the POST, and `csrfField(c)` inside the <form>.
 * 2. In the POST handler, read `formOf(c)`, act, and return `redirectWithNotice(c, path, notice)` (notice.ts) or a
 *    plain 303. The page at `path` shows the present state, so reloading it repeats nothing. Render a page from a POST
 *    only where nothing was changed, as for a value that must be corrected.
 *
 * The handler then runs only for the person to whom the form was shown. If their session has ended, they are told that
 * nothing was done and can send the same values again. A double click runs the handler once, and both requests get its
 * redirect. An old tab can still send a form much later, so a handler checks the present state before it acts.
 */
import { bodyLimit } from "hono/body-limit";
import { every } from "hono/combine";
import { createMiddleware } from "hono/factory";
import { html } from "hono/html";
import { randomHex, sha256 } from "../base/bytes.ts";
import { directory } from "../state/env.ts";
import type { PageContext, PageEnv } from "./context.ts";
import { readCookie, writeCookie } from "./cookies.ts";
import { wording } from "./language.ts";
import { renderMessage } from "./layout.ts";
import type { Html } from "./text.ts";

const MAX_BYTES = 64_000;

const words = wording(
  {
    notDone: "That was not done",
    unusable: "The form is out of date, too large or from another site. Nothing was changed.",
    slow: "This is taking a long time",
    check: "You sent this form twice, and the first one has not finished. Open the page to see what was done.",
    reopen: "Open the page again",
  },
  {
    notDone: "この操作は行われていません",
    unusable: "古いか、大きすぎるか、別のサイトから送られたフォームです。何も変更されていません。",
    slow: "処理に時間がかかっています",
    check: "フォームが2回送信され、1回目がまだ終わっていません。ページを開き直して結果を確認してください。",
    reopen: "ページを開き直す",
  },
);

export const hidden = (name: string, value: string): Html =>
  html`<input type="hidden" name="${name}" value="${value}">`;

/** The hidden fields that every form carries. They tie it to this browser, this viewer and this showing of the page. */
export function csrfField(c: PageContext): Html {
  const token = c.var.csrf ?? readCookie(c, "csrf") ?? randomHex();
  if (!c.var.csrf) writeCookie(c, "csrf", token);
  c.set("csrf", token);
  return html`${hidden("csrf", token)}${hidden("shown_to", c.var.viewer?.userId ?? "")}${hidden("form_id", randomHex(8))}`;
}

/** The posted form, once `checkForm` has passed it. */
export const formOf = (c: PageContext): URLSearchParams => c.var.form ?? new URLSearchParams();

/** Whether the person who is signed in now is the one to whom the posted form was shown. */
export const wasShownToViewer = (c: PageContext): boolean => formOf(c).get("shown_to") === c.var.viewer?.userId;

/** Answers a form that does not say to whom it was shown, such as one that an older monban rendered. */
export const refuseOutdatedForm = (c: PageContext) => refuse(c, 403);

/** The address of this request. Every form posts to an address that can also be opened as a page. */
export function thisPage(c: PageContext): string {
  const { pathname, search } = new URL(c.req.url);
  return pathname + search;
}

/** A form that is one small button, as in a table's row. It posts `action` and `fields` to the present page. */
export function actionButton(c: PageContext, action: string, label: string, fields: Record<string, string> = {}): Html {
  const values = Object.entries(fields).map(([name, value]) => hidden(name, value));
  return html`<form method="post" action="${thisPage(c)}">${csrfField(c)}${values}<button class="small" name="action" value="${action}">${label}</button></form>`;
}

export const reopenLink = (c: PageContext) => ({ href: thisPage(c), label: words(c).reopen });

const refuse = (c: PageContext, status: 403 | 413) =>
  renderMessage(c, status, words(c).notDone, words(c).unusable, reopenLink(c));

const checkToken = createMiddleware<PageEnv>(async (c, next) => {
  if (c.req.method !== "POST") return next();
  const form = new URLSearchParams(new TextDecoder().decode(await c.req.arrayBuffer()));
  const { origin } = c.env.gateway;
  const token = readCookie(c, "csrf");
  if (!token || form.get("csrf") !== token || (c.req.header("origin") ?? origin) !== origin) return refuse(c, 403);
  c.set("form", form);
  return next();
});

const actOnce = createMiddleware<PageEnv>(async (c, next) => {
  if (c.req.method !== "POST") return next();
  const { gateway } = c.env;
  const key = await sha256(`${c.req.url} ${formOf(c)}`);
  const earlier = await directory(gateway.env).submissions.begin(key);
  if (earlier === "unknown") return renderMessage(c, 409, words(c).slow, words(c).check, reopenLink(c));
  if (earlier !== "first") {
    for (const cookie of earlier.cookies) c.header("set-cookie", cookie, { append: true });
    return c.redirect(earlier.location, 303);
  }
  const handled = next().then(() => {
    const location = c.res.headers.get("location");
    const answer = location ? { location, cookies: c.res.headers.getSetCookie() } : undefined;
    return directory(gateway.env).submissions.finish(key, answer);
  });
  // On a second click the browser drops the first request, which would otherwise stop its handler halfway.
  gateway.waitUntil(handled);
  await handled;
});

/** Lets a POST through only from one of our own pages in this browser, and only once. */
export const checkForm = every(
  bodyLimit({ maxSize: MAX_BYTES, onError: (c: PageContext) => refuse(c, 413) }),
  checkToken,
  actOnce,
);
