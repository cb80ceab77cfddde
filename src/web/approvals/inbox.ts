import { html } from "hono/html";
import { inboxOf, openDraft, type Reviewable } from "../../approvals/review.ts";
import { recordVerdict } from "../../approvals/verdict.ts";
import type { DraftSummary } from "../../state/stores/drafts/types.ts";
import type { PageContext } from "../context.ts";
import { csrfField, formOf, hidden } from "../forms.ts";
import { renderPage } from "../layout.ts";
import { viewerOf } from "../session.ts";
import { escapeUntrusted, type Html, moment, table } from "../text.ts";
import { DRAFT_STYLE, draftCard, stateBadge, tenantName } from "./draft.ts";
import { words } from "./words.ts";

const MAX_SHOWN = 100;
const MAX_CHARACTERS = 4_000_000;

const keyOf = ({ authorId, draft }: Reviewable<DraftSummary>) => `${authorId}/${draft.id}`;

async function waitingForm(c: PageContext, waiting: Reviewable<DraftSummary>[]): Promise<Html> {
  const t = words(c);
  const cards: Html[] = [];
  let room = MAX_CHARACTERS;
  for (const { authorId, draft } of waiting.slice(0, MAX_SHOWN)) {
    const whole = room > 0 && (await openDraft(c.env.gateway, viewerOf(c), authorId, draft.id));
    if (!whole) continue;
    room -= whole.draft.content?.length ?? 0;
    const key = keyOf(whole);
    const heading = (summary: Html) =>
      html`<label><input type="checkbox" name="draft:${key}" value="ticked"> ${summary}</label> <a href="/approvals/${key}">${t.open}</a>`;
    cards.push(html`${hidden("shown", key)}${draftCard(c, whole.draft, heading)}`);
  }
  if (cards.length === 0) return html`<div class="card"><p class="soft">${t.nothing}</p></div>`;
  return html`<form method="post" action="/approvals">${csrfField(c)}${cards}
${waiting.length > cards.length && html`<p class="notice">${t.moreWaiting(waiting.length - cards.length)}</p>`}
<div class="actions sticky"><button class="primary" name="which" value="ticked">${t.approveTicked}</button><button name="which" value="shown">${t.approveAll(cards.length)}</button></div></form>`;
}

const STYLE =
  ".sticky { position: sticky; bottom: 0; padding: .75rem 0; background: var(--paper); border-top: 1px solid var(--line); }";

export async function renderInbox(c: PageContext, notice?: Html): Promise<Response> {
  const t = words(c);
  const { all, troubles } = await inboxOf(c.env.gateway, viewerOf(c));
  const unchecked = [...troubles].map(
    ([service, cause]) => html`<p class="notice warn">${t.unchecked(service)} ${cause}</p>`,
  );
  const isWaiting = ({ draft, mayApprove }: Reviewable<DraftSummary>) => mayApprove && draft.state === "waiting";
  const others = all
    .filter((each) => !isWaiting(each))
    .map((each) => [
      html`<a href="/approvals/${keyOf(each)}">${escapeUntrusted(each.draft.summary)}</a>`,
      tenantName(each.draft),
      html`${escapeUntrusted(each.draft.author)}, ${moment(c, each.draft.createdAt)}`,
      stateBadge(c, each.draft),
    ]);
  const body = html`${notice}${unchecked}${await waitingForm(c, all.filter(isWaiting))}
${others.length > 0 && html`<section class="card"><h2>${t.others}</h2>${table([t.request, t.tenant, t.author, t.state], others, "")}</section>`}`;
  return renderPage(c, { title: t.inbox, body, style: DRAFT_STYLE + STYLE });
}

/** Only drafts that the form names: one that arrived after the page was shown is never approved unseen. */
export async function approveMany(c: PageContext): Promise<Response> {
  const { gateway } = c.env;
  const keys = [...new Set(formOf(c).getAll("shown"))]
    .filter((key) => formOf(c).get("which") === "shown" || formOf(c).has(`draft:${key}`))
    .slice(0, MAX_SHOWN);
  let approved = 0;
  for (const [authorId = "", id = ""] of keys.map((key) => key.split("/"))) {
    const found = await openDraft(gateway, viewerOf(c), authorId, id);
    if (found && (await recordVerdict(gateway, viewerOf(c), found, "approve"))) approved++;
  }
  const tone = approved > 0 && approved === keys.length ? "good" : "warn";
  return renderInbox(
    c,
    html`<p class="notice ${tone}" role="status">${words(c).approvedCount(approved, keys.length)}</p>`,
  );
}
