import { Hono } from "hono";
import { html } from "hono/html";
import type { Person } from "../../auth/identity/caller.ts";
import { listUsers } from "../../auth/identity/people.ts";
import type { Activity } from "../../state/activity/types.ts";
import { directory, type Env, userState } from "../../state/env.ts";
import type { PageEnv } from "../context.ts";
import { renderMessage, renderPage } from "../layout.ts";
import { requireViewer, viewerOf } from "../session.ts";
import { CHART_STYLE, chart } from "./chart.ts";
import { FORM_STYLE, filterForm } from "./form.ts";
import { gapNotices } from "./gaps.ts";
import { activityQuery } from "./query.ts";
import { entryTable, TABLE_STYLE } from "./table.ts";
import { words } from "./words.ts";

/** Whose trails may hold a verdict of this person. For a verdict of format 1, only the directory can tell. */
async function reviewedAuthors(env: Env, { userId, roles }: Person): Promise<string[]> {
  const [noted, possible] = await Promise.all([
    userState(env, userId).audit.reviewedAuthors(),
    directory(env).pending.authorsFor(userId, roles),
  ]);
  return [...noted, ...possible];
}

export const activityPages = new Hono<PageEnv>().get("/activity", requireViewer, async (c) => {
  const { gateway } = c.env;
  const { config } = gateway.manifest;
  const viewer = viewerOf(c);
  const t = words(c);
  const address = c.req.query();
  const query = activityQuery(address, config.timeZone);
  if (!query) return renderMessage(c, 400, t.title, t.badTime, { href: "/activity", label: t.title });

  const seesEveryone = viewer.owner || viewer.roles.includes(config.audit.role);
  const users = seesEveryone ? await listUsers(gateway) : [];
  // Names are not unique, so someone who may see only their own entries is matched by id alone.
  if (!seesEveryone) query.person = { userId: viewer.userId };
  else if (address.user)
    query.person = { userId: address.user, name: users.find(({ userId }) => userId === address.user)?.name };

  const others = seesEveryone ? users.map(({ userId }) => userId) : await reviewedAuthors(gateway.env, viewer);
  const userIds = [...new Set([viewer.userId, ...others])];
  const activity = (await userState(gateway.env, viewer.userId).activity.search(userIds, query)) as Activity;

  const body = html`${filterForm(c, users)}${gapNotices(c, query, activity)}${chart(c, query, activity)}${entryTable(c, activity)}`;
  return renderPage(c, { title: t.title, body, style: FORM_STYLE + CHART_STYLE + TABLE_STYLE });
});
