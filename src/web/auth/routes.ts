import { Hono } from "hono";
import { html } from "hono/html";
import { own } from "../../base/json.ts";
import { CALLBACK_PATH } from "../../config/credentials.ts";
import type { PageContext, PageEnv } from "../context.ts";
import { checkForm, csrfField } from "../forms.ts";
import { renderPage } from "../layout.ts";
import { identifyViewer, requireViewer } from "../session.ts";
import { callback } from "./callback.ts";
import { authorize } from "./consent.ts";
import { beginSignIn } from "./flow.ts";
import { link } from "./link.ts";
import { signInChoices } from "./sign-in-choices.ts";
import { words } from "./words.ts";

/** Where to go after signing in. Only a page of this gateway is accepted. */
function destination(c: PageContext): URL {
  const { origin } = c.env.gateway;
  const wanted = URL.parse(c.req.query("to") ?? "/account", origin);
  return wanted?.origin === origin ? wanted : new URL("/account", origin);
}

function renderSignIn(c: PageContext, problem?: string) {
  const t = words(c);
  const { pathname, search, searchParams } = destination(c);
  const server = own(c.env.gateway.manifest.servers, searchParams.get("server") ?? "");
  const body = html`${problem && html`<p class="notice bad" role="alert">${problem}</p>`}
<form class="card" method="post" action="/sign-in?${String(new URLSearchParams({ to: pathname + search }))}">${csrfField(c)}
${signInChoices(c, server, searchParams.get("via") ?? undefined)}
<div class="actions"><button class="primary">${t.signIn}</button></div>
</form>`;
  return renderPage(c, { title: t.signIn, body, focused: true, formLeavesSite: true, status: problem ? 400 : 200 });
}

export const authPages = new Hono<PageEnv>()
  .on(["GET", "POST"], "/authorize", identifyViewer, checkForm, authorize)
  .get(CALLBACK_PATH, identifyViewer, callback)
  .get("/sign-in", (c) => renderSignIn(c))
  .post("/sign-in", checkForm, async (c) => {
    const answer = await beginSignIn(c, { returnTo: destination(c).href });
    return typeof answer === "string" ? renderSignIn(c, answer) : answer;
  })
  .on(["GET", "POST"], "/link/:credential", requireViewer, link);
