import { bodyLimit } from "hono/body-limit";
import { every } from "hono/combine";
import { createMiddleware } from "hono/factory";
import { html } from "hono/html";
import { randomHex } from "../base/bytes.ts";
import type { PageContext, PageEnv } from "./context.ts";
import { readCookie, writeCookie } from "./cookies.ts";
import { wording } from "./language.ts";
import { renderMessage } from "./layout.ts";
import type { Html } from "./text.ts";

const MAX_BYTES = 64_000;

const words = wording(
  {
    title: "This form cannot be used",
    again: "It is out of date, too large or from another site. Go back, reload the page and try again.",
  },
  {
    title: "このフォームは使えません",
    again: "古いか、大きすぎるか、別のサイトから送られたフォームです。前のページを再読み込みしてやり直してください。",
  },
);

/** The hidden field that every form carries. */
export function csrfField(c: PageContext): Html {
  const token = c.var.csrf ?? readCookie(c, "csrf") ?? randomHex();
  if (!c.var.csrf) writeCookie(c, "csrf", token);
  c.set("csrf", token);
  return html`<input type="hidden" name="csrf" value="${token}">`;
}

export const hidden = (name: string, value: string): Html =>
  html`<input type="hidden" name="${name}" value="${value}">`;

/** The posted form, once `checkForm` has passed it. */
export const formOf = (c: PageContext): URLSearchParams => c.var.form ?? new URLSearchParams();

const checkToken = createMiddleware<PageEnv>(async (c, next) => {
  if (c.req.method !== "POST") return next();
  const form = new URLSearchParams(new TextDecoder().decode(await c.req.arrayBuffer()));
  const { origin } = c.env.gateway;
  const token = readCookie(c, "csrf");
  if (!token || form.get("csrf") !== token || (c.req.header("origin") ?? origin) !== origin)
    return renderMessage(c, 403, words(c).title, words(c).again);
  c.set("form", form);
  return next();
});

/** Lets a POST through only from one of our own pages in this browser. */
export const checkForm = every(
  bodyLimit({
    maxSize: MAX_BYTES,
    onError: (c: PageContext) => renderMessage(c, 413, words(c).title, words(c).again),
  }),
  checkToken,
);
