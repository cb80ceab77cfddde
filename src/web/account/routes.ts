import { Hono } from "hono";
import { removeAllLinks, removeAllTokens, removeLinks } from "../../auth/credentials/links.ts";
import { SCOPES } from "../../auth/identity/caller.ts";
import { listUsers } from "../../auth/identity/people.ts";
import { createAgentToken, revokeConnection } from "../../auth/oauth/connections.ts";
import { forgetUser } from "../../auth/recent.ts";
import { own } from "../../base/json.ts";
import { memberLine } from "../../config/members.ts";
import { recordEvent } from "../../state/audit-trail.ts";
import { directory, userState } from "../../state/env.ts";
import { eraseUser } from "../../state/erase.ts";
import type { Gateway } from "../../state/gateway.ts";
import type { PageContext, PageEnv } from "../context.ts";
import { clearCookie } from "../cookies.ts";
import { formOf } from "../forms.ts";
import { redirectWithNotice } from "../notice.ts";
import { submitRequest } from "../people/join.ts";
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

/** The links are revoked here, because the directory, which erases the rest, knows no provider. */
async function eraseServiceIdentities(gateway: Gateway): Promise<void> {
  for (const user of await listUsers(gateway)) if (user.service && !user.deleted) await removeAllLinks(gateway, user);
  for (const userId of await directory(gateway.env).eraseServiceIdentities()) forgetUser(userId);
}

async function erase(c: PageContext) {
  const { gateway } = c.env;
  const viewer = viewerOf(c);
  if (!field(c, "confirm")) return redirectWithNotice(c, "/account", { tone: "bad", text: words(c).unconfirmed });
  if (viewer.owner) await eraseServiceIdentities(gateway);
  await removeAllTokens(gateway, viewer, viewer.provider);
  await eraseUser(gateway.env, viewer.userId);
  await directory(gateway.env).people.forget(viewer.userId);
  await directory(gateway.env).accessRequests.remove(memberLine(viewer));
  forgetUser(viewer.userId);
  await recordEvent(gateway, { event: "data_deleted", userId: viewer.userId, user: viewer.name });
  clearCookie(c, "session");
  return redirectWithNotice(c, "/", { tone: "good", text: words(c).erased, userId: undefined });
}

const ACTIONS: Record<string, (c: PageContext) => Promise<Response>> = {
  create,
  erase,
  ask: (c) => submitRequest(c, viewerOf(c)),
  async revoke(c) {
    await revokeConnection(c.env.gateway, viewerOf(c), field(c, "id"));
    return redirectWithNotice(c, "/account", { tone: "good", text: words(c).revoked });
  },
  async unlink(c) {
    await removeLinks(c.env.gateway, viewerOf(c), field(c, "credential"), [field(c, "tenant")]);
    return redirectWithNotice(c, "/account", { tone: "good", text: words(c).unlinked });
  },
  async "use-all-links"(c) {
    await stateOf(c).connections.change(field(c, "id"), { reaches: undefined });
    forgetUser(viewerOf(c).userId);
    return redirectWithNotice(c, "/account", { tone: "good", text: words(c).usesAllLinks });
  },
  async "sign-out"(c) {
    await stateOf(c).account.endSessions();
    clearCookie(c, "session");
    return redirectWithNotice(c, "/", { tone: "good", text: words(c).signedOut, userId: undefined });
  },
};

export const accountPages = new Hono<PageEnv>()
  .get("/account", requireViewer, async (c) => renderAccount(c, await stateOf(c).connections.list()))
  .post("/account", requireViewer, (c) => own(ACTIONS, field(c, "action"))?.(c) ?? c.notFound());
