import { Hono } from "hono";
import { html } from "hono/html";
import { openDraft, type Reviewable } from "../../approvals/review.ts";
import type { Verdict } from "../../approvals/verdict.ts";
import { recordVerdict } from "../../approvals/verdict.ts";
import type { PageContext, PageEnv } from "../context.ts";
import { csrfField, formOf } from "../forms.ts";
import { renderMessage, renderPage } from "../layout.ts";
import { requireViewer, viewerOf } from "../session.ts";
import type { Html } from "../text.ts";
import { DRAFT_STYLE, draftCard } from "./draft.ts";
import { approveMany, renderInbox } from "./inbox.ts";
import { words } from "./words.ts";

const VERDICTS: Verdict[] = ["approve", "reject", "applied", "not-applied"];
const MAX_REASON_LENGTH = 1000;

function choices(c: PageContext, { draft, mayApprove }: Reviewable): Html | false {
  const t = words(c);
  const button = (verdict: Verdict, label: string, style = "") =>
    html`<button class="${style}" name="verdict" value="${verdict}">${label}</button>`;
  const form = (fields: Html | false, buttons: unknown) =>
    html`<form class="card" method="post" action="${c.req.path}">${csrfField(c)}${fields}<div class="actions">${buttons}</div></form>`;
  if (draft.state === "outcome_unknown")
    return form(false, [button("applied", t.applied), button("not-applied", t.notApplied)]);
  if (draft.state !== "waiting" && draft.state !== "approved") return false;
  // A textarea, because Enter in a one-line field would press Approve.
  const reason = html`<label>${t.reason}<textarea name="reason" rows="2" maxlength="${MAX_REASON_LENGTH}"></textarea></label>`;
  return form(reason, [
    draft.state === "waiting" && mayApprove && button("approve", t.approve, "primary"),
    button("reject", t.reject, "danger"),
  ]);
}

function renderDraft(c: PageContext, found: Reviewable, stale = false) {
  const t = words(c);
  const { state, role = "" } = found.draft;
  const lead = state === "waiting" && !found.mayApprove ? t.needsOther(role) : t.leads[state];
  const body = html`${stale && html`<p class="notice bad" role="alert">${t.stale}</p>`}
${lead && html`<p class="notice ${state === "approved" ? "good" : "warn"}" role="status">${lead}</p>`}
${draftCard(c, found.draft)}${choices(c, found)}`;
  return renderPage(c, {
    title: state === "waiting" ? t.title : t.states[state],
    body,
    style: DRAFT_STYLE,
    status: stale ? 409 : 200,
  });
}

async function draftPage(c: PageContext): Promise<Response> {
  const { gateway } = c.env;
  const open = () => openDraft(gateway, viewerOf(c), c.req.param("author") ?? "", c.req.param("id") ?? "");
  const found = await open();
  if (!found) return renderMessage(c, 404, words(c).missing, words(c).notYours);
  if (c.req.method !== "POST") return renderDraft(c, found);
  const verdict = VERDICTS.find((each) => each === formOf(c).get("verdict"));
  const reason = formOf(c).get("reason")?.trim().slice(0, MAX_REASON_LENGTH) || undefined;
  const done =
    verdict !== undefined &&
    (await recordVerdict(gateway, viewerOf(c), found, verdict, {
      reason: verdict === "reject" ? reason : undefined,
      steps: formOf(c).has("step")
        ? formOf(c).getAll("step").map(Number)
        : Array.from({ length: found.draft.plan?.steps ?? 0 }, (_, i) => i + 1),
    }));
  return renderDraft(c, (await open()) ?? found, !done);
}

export const approvalPages = new Hono<PageEnv>()
  .get("/approvals", requireViewer, (c) => renderInbox(c))
  .post("/approvals", requireViewer, approveMany)
  .on(["GET", "POST"], "/approvals/:author/:id", requireViewer, draftPage);
