import { html } from "hono/html";
import type { Activity, ActivityQuery } from "../../state/activity/types.ts";
import type { PageContext } from "../context.ts";
import { type Html, timeElement } from "../text.ts";
import { changedSearch } from "./query.ts";
import { words } from "./words.ts";

// The longest period equals the default retention, and begins a moment before the search runs.
const TOLERANCE_MS = 60_000;

/** A notice for each reason why the answer may not be complete, with the way to the rest. */
export function gapNotices(c: PageContext, query: ActivityQuery, activity: Activity): Html[] {
  const t = words(c);
  const { searchedFrom, unidentified, unread } = activity;
  const link = (label: string, changes: Record<string, string>) =>
    html`<a href="${changedSearch(c.req.query(), changes)}">${label}</a>`;
  const oldestKept = Date.now() - c.env.gateway.manifest.config.audit.retention * 1000;
  const gaps = [
    unread > 0 && html`${t.unread(unread)} ${link(t.tryAgain, {})}`,
    searchedFrom &&
      html`${t.searchedFrom(timeElement(c, searchedFrom))} ${link(t.searchOlder, { until: searchedFrom })}`,
    unidentified > 0 &&
      html`${t.unidentified(unidentified)} ${link(t.showWrites, { record: "", only: "unidentified" })}`,
    Date.parse(query.since) < oldestKept - TOLERANCE_MS && t.pastRetention(timeElement(c, oldestKept)),
  ];
  return gaps.filter(Boolean).map((gap) => html`<p class="notice warn"><b>${t.incomplete}</b> ${gap}</p>`);
}
