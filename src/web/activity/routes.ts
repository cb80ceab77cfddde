import { Hono } from "hono";
import { html } from "hono/html";
import { listUsers } from "../../auth/identity/people.ts";
import { own } from "../../base/json.ts";
import type { PageEnv } from "../context.ts";
import { renderMessage, renderPage } from "../layout.ts";
import { requireViewer, viewerOf } from "../session.ts";
import { CHART_STYLE, chart } from "./chart.ts";
import { filterFrom } from "./filter.ts";
import { FORM_STYLE, filterForm } from "./form.ts";
import { gatherRecords, gatherSeries, type Period } from "./gather.ts";
import { recordTable, TABLE_STYLE } from "./table.ts";
import { words } from "./words.ts";

const HOUR_MS = 3_600_000;
const DAY = { hours: 1, count: 24 };
const PERIODS = {
  day: DAY,
  week: { hours: 6, count: 28 },
  month: { hours: 24, count: 30 },
  year: { hours: 240, count: 40 },
};

// Each user costs two of the 1,000 requests that one Worker request may make to Durable Objects.
const MAX_USERS = 200;

function periodEndingNow(name = "day"): Period {
  const { hours, count } = own(PERIODS, name) ?? DAY;
  const intervalMs = hours * HOUR_MS;
  return { start: Date.now() + 1 - count * intervalMs, intervalMs, count };
}

export const activityPages = new Hono<PageEnv>().get("/activity", requireViewer, async (c) => {
  const { gateway } = c.env;
  const viewer = viewerOf(c);
  const t = words(c);
  const query = c.req.query();
  const period = periodEndingNow(query.period);
  const filter = filterFrom({ ...query, since: new Date(period.start).toISOString() });
  if (!filter) return renderMessage(c, 400, t.title, t.badTime);

  const seesEveryone = viewer.owner || viewer.roles.includes(gateway.manifest.config.audit.role);
  const users = seesEveryone ? await listUsers(gateway) : [];
  const chosen = users.filter(({ userId }) => !query.user || userId === query.user);
  const userIds = seesEveryone ? chosen.slice(0, MAX_USERS).map(({ userId }) => userId) : [viewer.userId];
  const [page, series] = await Promise.all([
    gatherRecords(gateway.env, userIds, filter),
    gatherSeries(gateway.env, userIds, filter, period),
  ]);
  const cut = chosen.length > MAX_USERS && html`<p class="notice warn">${t.tooManyUsers(MAX_USERS)}</p>`;
  const body = html`${filterForm(c, users)}${cut}${chart(c, series)}${recordTable(c, page)}`;
  return renderPage(c, { title: t.title, body, style: FORM_STYLE + CHART_STYLE + TABLE_STYLE });
});
