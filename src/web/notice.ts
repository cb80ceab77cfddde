import { createMiddleware } from "hono/factory";
import { html } from "hono/html";
import type { Notice, PageContext, PageEnv } from "./context.ts";
import { clearCookie, readSealed, writeSealed } from "./cookies.ts";
import { escapeUntrusted, type Html } from "./text.ts";

const NOTICE_SECONDS = 900;
/** A cookie holds 4,096 bytes, and a Japanese character takes four once it is sealed. */
const MAX_TEXT_LENGTH = 700;

/** Has the page at `path` show a notice once, the next time that it is opened. */
export async function leaveNotice(c: PageContext, path: string, notice: Notice): Promise<void> {
  const { pathname } = new URL(path, c.env.gateway.origin);
  const text = notice.text.slice(0, MAX_TEXT_LENGTH);
  await writeSealed(c, "notice", { userId: c.var.viewer?.userId, ...notice, text, pathname }, NOTICE_SECONDS);
}

/** How a form's handler ends: `path` shows the present state, under a notice of what the form did. */
export async function redirectWithNotice(c: PageContext, path: string, notice: Notice): Promise<Response> {
  await leaveNotice(c, path, notice);
  return c.redirect(path, 303);
}

export const readNotice = createMiddleware<PageEnv>(async (c, next) => {
  const notice = c.req.method === "GET" ? await readSealed<Notice & { pathname: string }>(c, "notice") : undefined;
  if (notice?.pathname === new URL(c.req.url).pathname) c.set("notice", notice);
  return next();
});

/** The notice that waits for this page and this viewer, which is then used up. */
export function takeNotice(c: PageContext): Html | false {
  const { notice, viewer } = c.var;
  if (!notice || (notice.userId !== undefined && notice.userId !== viewer?.userId)) return false;
  clearCookie(c, "notice");
  const { tone, text, copy } = notice;
  return html`<div class="notice ${tone}" role="${tone === "bad" ? "alert" : "status"}">${escapeUntrusted(text)}${copy && html`<pre class="copy">${copy}</pre>`}</div>`;
}
