import { Hono } from "hono";
import { createMiddleware } from "hono/factory";
import { OWNER } from "../../auth/identity/people.ts";
import { revokeConnection } from "../../auth/oauth/connections.ts";
import { declineRequest } from "../../auth/team/access-requests.ts";
import { RefusedChange } from "../../auth/team/change.ts";
import { addLine, removeLine } from "../../auth/team/lines.ts";
import { pause, resume } from "../../auth/team/pause.ts";
import { restore, suspend } from "../../auth/team/suspension.ts";
import { own } from "../../base/json.ts";
import { directory } from "../../state/env.ts";
import type { Notice, PageContext, PageEnv } from "../context.ts";
import { formOf, thisPage } from "../forms.ts";
import { renderMessage } from "../layout.ts";
import { redirectWithNotice } from "../notice.ts";
import { requireViewer, viewerOf } from "../session.ts";
import { renderPeople } from "./list.ts";
import { findPerson, renderPerson } from "./person.ts";
import { explainRefusal } from "./refusals.ts";
import { words } from "./words.ts";

const field = (c: PageContext, name: string) => formOf(c).get(name) ?? "";
const chosenRoles = (c: PageContext) => formOf(c).getAll("role").filter(Boolean);
const good = (text: string): Notice => ({ tone: "good", text });
const warn = (text: string): Notice => ({ tone: "warn", text });

async function add(c: PageContext): Promise<Notice> {
  const { done } = words(c);
  const { line, roles, suspended } = await addLine(c.env.gateway, field(c, "line"), chosenRoles(c));
  return suspended ? warn(done.addSuspended(line)) : good(done.add(line, roles.join(", ")));
}

const ACTIONS: Record<string, (c: PageContext) => Promise<Notice>> = {
  add,
  async admit(c) {
    const request = await directory(c.env.gateway.env).accessRequests.get(field(c, "line"));
    return request && !request.declined ? add(c) : warn(words(c).done.gone);
  },
  async decline(c) {
    const declined = await declineRequest(c.env.gateway, field(c, "line"));
    return declined ? good(words(c).done.decline(field(c, "line"))) : warn(words(c).done.gone);
  },
  async remove(c) {
    const { done } = words(c);
    const { line, roles } = await removeLine(c.env.gateway, field(c, "line"), chosenRoles(c));
    return good(roles.length > 0 ? done.removeRole(line, roles.join(", ")) : done.remove(line));
  },
  async suspend(c) {
    if (!field(c, "confirm")) return warn(words(c).done.unconfirmed);
    return good(words(c).done.suspend((await suspend(c.env.gateway, c.req.param("user") ?? "")).name));
  },
  restore: async (c) => good(words(c).done.restore((await restore(c.env.gateway, c.req.param("user") ?? "")).name)),
  async revoke(c) {
    const person = await findPerson(c);
    if (!person) return warn(words(c).unknown);
    await revokeConnection(c.env.gateway, person, field(c, "id"));
    return good(words(c).done.revoke);
  },
  pause: (c) => pause(c.env.gateway, field(c, "service")).then(() => good(words(c).done.pause)),
  resume: (c) => resume(c.env.gateway, field(c, "service")).then(() => good(words(c).done.resume)),
};

async function act(c: PageContext): Promise<Response> {
  const action = own(ACTIONS, field(c, "action"));
  if (!action) return c.notFound();
  const notice = await action(c).catch((error): Notice => {
    if (!(error instanceof RefusedChange)) throw error;
    return { tone: "bad", text: explainRefusal(c.var.language, error.refusal) };
  });
  return redirectWithNotice(c, thisPage(c), notice);
}

const requireOwner = createMiddleware<PageEnv>(async (c, next) => {
  if (viewerOf(c).owner) return next();
  const t = words(c);
  const href = `/sign-in?${new URLSearchParams({ to: `${c.req.path}?via=${OWNER.provider}` })}`;
  return renderMessage(c, 403, t.title, t.ownerOnly, { href, label: t.signInAsOwner });
});

export const peoplePages = new Hono<PageEnv>()
  .get("/people", requireViewer, requireOwner, renderPeople)
  .get("/people/:user", requireViewer, requireOwner, renderPerson)
  .post("/people/:user?", requireViewer, requireOwner, act);
