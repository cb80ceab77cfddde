import { Hono } from "hono";
import { removeLinks } from "../../auth/credentials/links.ts";
import { SCOPES } from "../../auth/identity/caller.ts";
import { createAgentToken, revokeConnection } from "../../auth/oauth/connections.ts";
import { forgetUser } from "../../auth/recent.ts";
import { own } from "../../base/json.ts";
import { recordEvent } from "../../state/audit-trail.ts";
import { userState } from "../../state/env.ts";
import type { PageContext, PageEnv } from "../context.ts";
import { clearCookie } from "../cookies.ts";
import { formOf } from "../forms.ts";
import { redirectWithNotice } from "../notice.ts";
import { requireViewer, viewerOf } from "../session.ts";
import { renderAccount } from "./page.ts";
import { words } from "./words.ts";

const MAX_DAYS = 3650;

const field = (c: PageContext, name: string) => formOf(c).get(name) ?? "";
const stateOf = (c: PageContext) => userState(c.env.gateway.env, viewerOf(c).userId);

async function create(c: PageContext) {
  const t = words(c);
  const [client, server, days] = [field(c, "label").trim().slice(0, 100), field(c, "server"), Number(field(c, "days"))];
  if (!client || !(days >= 1 && days <= MAX_DAYS))
    return redirectWithNotice(c, "/account", { tone: "bad", text: t.badToken });
  const scopes = field(c, "access") === "write" ? [...SCOPES] : ["mcp:read"];
  const grant = {
    client,
    scopes,
    servers: server === "*" ? undefined : [server],
    expiresAt: Date.now() + days * 86_400_000,
  };
  const { token } = await createAgentToken(c.env.gateway, viewerOf(c), grant);
  return redirectWithNotice(c, "/account", { tone: "good", text: t.created, copy: token });
}

async function erase(c: PageContext) {
  const { gateway } = c.env;
  const viewer = viewerOf(c);
  if (!field(c, "confirm")) return undefined;
  for (const credential of new Set(viewer.links.map((link) => link.credential)))
    await removeLinks(gateway, viewer, credential);
  await stateOf(c).erase();
  forgetUser(viewer.userId);
  await recordEvent(gateway, { event: "data_deleted", userId: viewer.userId, user: viewer.name });
  clearCookie(c, "session");
  return redirectWithNotice(c, "/", { tone: "good", text: words(c).erased, userId: undefined });
}

const ACTIONS: Record<string, (c: PageContext) => Promise<unknown>> = {
  create,
  erase,
  revoke: (c) => revokeConnection(c.env.gateway, viewerOf(c), field(c, "id")),
  unlink: (c) => removeLinks(c.env.gateway, viewerOf(c), field(c, "credential"), [field(c, "reach")]),
  async "sign-out"(c) {
    await stateOf(c).account.endSessions();
    clearCookie(c, "session");
    return redirectWithNotice(c, "/", { tone: "good", text: words(c).signedOut, userId: undefined });
  },
};

export const accountPages = new Hono<PageEnv>()
  .get("/account", requireViewer, async (c) => renderAccount(c, await stateOf(c).connections.list()))
  .post("/account", requireViewer, async (c) => {
    const answer = await own(ACTIONS, field(c, "action"))?.(c);
    return answer instanceof Response ? answer : c.redirect("/account", 303);
  });
