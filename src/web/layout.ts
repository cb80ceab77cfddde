import { html, raw } from "hono/html";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import { randomHex } from "../base/bytes.ts";
import type { PageContext } from "./context.ts";
import { wording } from "./language.ts";
import { takeNotice } from "./notice.ts";
import { STYLESHEET } from "./style.ts";
import type { Html } from "./text.ts";

const words = wording(
  {
    skip: "Skip to content",
    approvals: "Approvals",
    activity: "Activity",
    people: "People",
    account: "Account",
    other: "日本語",
    home: "Go to the home page",
  },
  {
    skip: "本文へ移動",
    approvals: "承認",
    activity: "操作履歴",
    people: "メンバー",
    account: "アカウント",
    other: "English",
    home: "ホームへ",
  },
);

interface Page {
  title: string;
  body: Html;
  status?: ContentfulStatusCode;
  /** A single decision, such as consent: a narrow column and no navigation. */
  focused?: boolean;
  /** Rules that only this page needs. */
  style?: string;
  /** Browsers hold a form's redirects to `form-action`, so a form that ends at an upstream or a client must say so. */
  formLeavesSite?: boolean;
}

function navigation(c: PageContext, focused: boolean): Html {
  const t = words(c);
  const other = c.var.language === "ja" ? "en" : "ja";
  const query = new URL(c.req.url).searchParams;
  query.set("lang", other);
  const pages = (["approvals", "activity", "people", "account"] as const).filter(
    (name) => name !== "people" || c.var.viewer?.owner,
  );
  const links = (focused ? [] : pages).map(
    (name) =>
      html`<a href="/${name}" ${c.req.path.startsWith(`/${name}`) && raw('aria-current="page"')}>${t[name]}</a>`,
  );
  return html`<nav>${links}${c.req.method === "GET" && html`<a href="?${String(query)}" lang="${other}">${t.other}</a>`}</nav>`;
}

/** Every page goes through here. None runs a script or loads anything. */
export function renderPage(
  c: PageContext,
  { title, body, status = 200, focused = false, style = "", formLeavesSite }: Page,
) {
  const nonce = randomHex();
  const forms = formLeavesSite ? "" : "; form-action 'self'";
  c.header(
    "content-security-policy",
    `default-src 'none'; style-src 'nonce-${nonce}'; img-src data:; base-uri 'none'; frame-ancestors 'none'${forms}`,
  );
  c.header("x-frame-options", "DENY");
  c.header("x-content-type-options", "nosniff");
  // `no-referrer` would make browsers send `Origin: null` with our own forms.
  c.header("referrer-policy", "same-origin");
  c.header("cache-control", "no-store");
  const page = html`<!doctype html>
<html lang="${c.var.language}">
<head>
<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title} · monban</title><link rel="icon" href="data:,">
<style nonce="${nonce}">${raw(STYLESHEET + style)}</style>
</head>
<body>
<a class="skip" href="#main">${words(c).skip}</a>
<header><div><a class="brand" href="/">monban <span lang="ja">門番</span></a>${navigation(c, focused)}</div></header>
<main id="main" class="${focused ? "narrow" : ""}"><h1>${title}</h1>${takeNotice(c)}${body}</main>
</body>
</html>`;
  return c.html(page, status);
}

/** A page that says one thing. `next` is the way on from it. */
export function renderMessage(
  c: PageContext,
  status: ContentfulStatusCode,
  title: string,
  message: string | Html,
  next = { href: "/", label: words(c).home },
) {
  const body = html`<div class="card"><p>${message}</p><div class="actions"><a class="button" href="${next.href}">${next.label}</a></div></div>`;
  return renderPage(c, { title, status, focused: true, body });
}
