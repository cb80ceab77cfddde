import { html } from "hono/html";
import { contentOf } from "../../approvals/content.ts";
import { namesOf } from "../../approvals/names/look-up.ts";
import { inboxOf, loadDrafts, MAX_INBOX_AUTHORS, openWritesOf, type Reviewable } from "../../approvals/review.ts";
import { outbox } from "../../state/env.ts";
import type { DraftSummary } from "../../state/stores/drafts/types.ts";
import type { BackgroundStatus } from "../../state/stores/outbox.ts";
import type { PageContext } from "../context.ts";
import { renderPage } from "../layout.ts";
import { viewerOf } from "../session.ts";
import { escapeUntrusted, type Html, table, timeElement } from "../text.ts";
import { button, decisionBar, postForm, tickBox, tickLinks } from "./controls.ts";
import { pathOf, REFRESH_SECONDS } from "./page.ts";
import { pauseNotice } from "./pauses.ts";
import { expiredAfterApproval, hasFailedSteps, stateBadge, statusOf, stepCounts, TONES, tenantName } from "./status.ts";
import { APPROVAL_STYLE } from "./style.ts";
import type { Write } from "./table/cells.ts";
import { writeTables } from "./table/table.ts";
import { words } from "./words.ts";

// Deciding them takes up to five calls to Durable Objects each, and an invocation may make 1,000.
export const MAX_INBOX_ROWS = 150;
const MAX_CONTENT_LENGTH = 4_000_000;
const MAX_LISTED = 100;

/**
 * Each tick box is named after its draft. After Back, a browser restores boxes of one name by their position, which in
 * a list that has become shorter would move the ticks to other drafts.
 */
export const TICK_PREFIX = "draft:";

type Entry = Reviewable<DraftSummary>;
type Backgrounds = Record<string, BackgroundStatus>;

async function loadWrites(c: PageContext, waiting: Entry[]): Promise<Write[]> {
  const writes: Omit<Write, "number">[] = [];
  let room = MAX_CONTENT_LENGTH;
  for (const [authorId, group] of Map.groupBy(waiting.slice(0, MAX_INBOX_ROWS), (entry) => entry.authorId)) {
    const ids = group.map(({ draft }) => draft.id);
    for (const draft of await loadDrafts(c.env.gateway, authorId, ids, room)) {
      room -= draft.content?.length ?? 0;
      if (draft.state === "waiting") writes.push({ authorId, draft, content: contentOf(draft), names: namesOf(draft) });
    }
  }
  return writes
    .sort((a, b) => a.draft.createdAt - b.draft.createdAt)
    .map((write, index) => ({ ...write, number: index + 1 }));
}

async function waitingForm(c: PageContext, waiting: Entry[], all: Entry[]): Promise<Html | false> {
  const t = words(c);
  const writes = await loadWrites(c, waiting);
  const newest = writes.at(-1)?.draft.createdAt;
  if (newest === undefined) return false;
  // "Tick all" names the time of the newest draft shown, so that it never ticks one that arrived afterwards.
  const tickedUntil = Number(c.req.query("ticked"));
  const tables = await writeTables(c, writes, {
    tick: ({ authorId, draft }) =>
      tickBox(`${TICK_PREFIX}${authorId}/${draft.id}`, "ticked", draft.createdAt <= tickedUntil),
    link: ({ authorId, draft }) => pathOf(authorId, draft.id),
    openWrites: writes.some(({ draft }) => draft.watches) ? await openWritesOf(c.env.gateway, all) : [],
  });
  const buttons = [
    button("approve", t.approve, "primary"),
    button("send", t.approveAndSend),
    button("reject", t.reject, "danger"),
  ];
  const more =
    waiting.length > writes.length && html`<p class="notice">${t.moreWaiting(waiting.length - writes.length)}</p>`;
  return postForm(
    c,
    "/approvals",
    html`${tickLinks(c, String(newest))}${tables}${more}${decisionBar(c, buttons, writes.length)}`,
  );
}

async function backgroundsOf(c: PageContext, all: Entry[]): Promise<Backgrounds> {
  const approved = Map.groupBy(
    all.filter(({ draft }) => draft.state === "approved"),
    ({ authorId }) => authorId,
  );
  const lists = Array.from(approved, ([authorId, group]) =>
    outbox(c.env.gateway.env, authorId).statuses(group.map(({ draft }) => draft.id)),
  );
  return Object.assign({}, ...(await Promise.all(lists)));
}

function linkList(
  c: PageContext,
  id: string,
  heading: string,
  entries: Entry[],
  backgrounds: Backgrounds,
): Html | false {
  const t = words(c);
  const rows = entries.slice(0, MAX_LISTED).map(({ authorId, draft }) => {
    const detail = draft.plan ? t.planOf(draft.plan.steps) : draft.recordId && `ID ${draft.recordId}`;
    const hasMixedSteps = Object.keys(draft.stepCounts ?? {}).length > 1;
    return [
      html`<a href="${pathOf(authorId, draft.id)}">${escapeUntrusted(draft.summary)}</a> ${detail && html`<small>${escapeUntrusted(detail)}</small>`}`,
      tenantName(draft),
      escapeUntrusted(draft.author),
      timeElement(c, draft.changedAt),
      hasMixedSteps ? stepCounts(c, draft) : stateBadge(c, draft, backgrounds[draft.id]),
    ];
  });
  const rest = entries.length - rows.length;
  return (
    rows.length > 0 &&
    html`<section class="card links" id="${id}"><h2>${heading}</h2>${table([t.request, t.tenant, t.author, t.time, t.state], rows, "")}
${rest > 0 && html`<p class="soft">${t.andMore(rest)}</p>`}</section>`
  );
}

export async function renderInbox(c: PageContext): Promise<Response> {
  const t = words(c);
  const { all, troubles, hasMoreAuthors } = await inboxOf(c.env.gateway, viewerOf(c));
  const backgrounds = await backgroundsOf(c, all);
  const statusFor = ({ draft }: Entry) => statusOf(draft, backgrounds[draft.id]);
  function sectionOf(entry: Entry) {
    const { draft, mayApprove } = entry;
    if (draft.state === "waiting" && mayApprove) return draft.plan ? "plans" : "drafts";
    if (TONES[statusFor(entry)] === "bad" || hasFailedSteps(draft) || expiredAfterApproval(draft)) return "failed";
    return ["waiting", "approved", "sending"].includes(draft.state) ? "unfinished" : "ended";
  }
  const { plans = [], drafts = [], failed = [], unfinished = [], ended = [] } = Object.groupBy(all, sectionOf);
  const latestFirst = (entries: Entry[]) => entries.toSorted((a, b) => b.draft.changedAt - a.draft.changedAt);
  const form = await waitingForm(c, drafts, all);

  const body = html`${Array.from(troubles, ([service, cause]) => html`<p class="notice warn">${t.unchecked(service)} ${cause}</p>`)}
${hasMoreAuthors && html`<p class="notice warn">${t.moreAuthors(MAX_INBOX_AUTHORS)}</p>`}
${await pauseNotice(
  c,
  all.map(({ draft }) => draft),
)}
${form && failed.length > 0 && html`<p class="notice bad"><a href="#failed">${t.someFailed(failed.length)}</a></p>`}
${linkList(c, "plans", t.waitingPlans, plans, backgrounds)}
${form || (plans.length === 0 && html`<div class="card"><p class="soft">${t.nothing}</p></div>`)}
${linkList(c, "failed", t.failures, latestFirst(failed), backgrounds)}
${linkList(c, "unfinished", t.unfinished, unfinished, backgrounds)}
${linkList(c, "results", t.results, latestFirst(ended), backgrounds)}`;
  // Loading the page again would undo a person's ticks.
  if (!form && all.some((entry) => statusFor(entry) === "sending")) c.header("refresh", REFRESH_SECONDS);
  return renderPage(c, { title: t.inbox, body, style: APPROVAL_STYLE });
}
