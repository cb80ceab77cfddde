// The page of one draft, one plan, or one step of a plan.
import { html } from "hono/html";
import { contentOf, planContentOf } from "../../approvals/content.ts";
import { namesOf } from "../../approvals/names/look-up.ts";
import { loadDrafts, openWritesOf, type Reviewable } from "../../approvals/review.ts";
import { isPauseMessage } from "../../auth/team/check-write.ts";
import { Failure } from "../../base/failure.ts";
import { own } from "../../base/json.ts";
import { withheldFailure } from "../../scripts/withhold.ts";
import { outbox, userState } from "../../state/env.ts";
import { type Draft, isOpen } from "../../state/stores/drafts/types.ts";
import type { BackgroundStatus } from "../../state/stores/outbox.ts";
import type { PageContext } from "../context.ts";
import { explainFailure } from "../failure-text.ts";
import { hidden } from "../forms.ts";
import { renderPage } from "../layout.ts";
import { escapeUntrusted, type Html, timeElement, untrustedAsPlainText } from "../text.ts";
import { button, decisionBar, postForm, settleForm, tickBox, tickLinks } from "./controls.ts";
import { pauseNotice } from "./pauses.ts";
import { expiredAfterApproval, hasFailedSteps, recordOf, type Status, statusOf, stepCounts, TONES } from "./status.ts";
import { APPROVAL_STYLE } from "./style.ts";
import type { Write } from "./table/cells.ts";
import { writeTables } from "./table/table.ts";
import { words } from "./words.ts";

export const REFRESH_SECONDS = "3";

type Opened = Reviewable & { plan?: Draft };

export const pathOf = (authorId: string, id: string): string => `/approvals/${authorId}/${id}`;

async function writesOf(c: PageContext, { authorId, draft, plan, withholdsValues }: Opened): Promise<Write[]> {
  const { gateway } = c.env;
  const names = namesOf(plan ?? draft);
  const steps = draft.plan && (await userState(gateway.env, authorId).plans.steps(draft.id));
  const ids = steps?.map(({ id }) => id);
  const drafts = ids ? await loadDrafts(gateway, authorId, ids) : [draft];
  return drafts.map((each) => ({
    authorId,
    number: each.step?.number ?? 1,
    draft: withholdsValues ? { ...each, result: undefined } : each,
    content: withholdsValues ? undefined : contentOf(each),
    withholdsValues,
    names,
  }));
}

/** The author's writes that are still to be sent. They matter only where one on this page watches some data. */
async function authorsOpenWrites(c: PageContext, authorId: string, writes: Write[]) {
  const { gateway } = c.env;
  const own = writes.map(({ draft }) => draft).filter(isOpen);
  if (!own.some(({ watches }) => watches)) return [];
  const unsettled = await userState(gateway.env, authorId).drafts.unsettled();
  const others = await openWritesOf(
    gateway,
    unsettled.map((draft) => ({ authorId, draft })),
  );
  return [...new Map([...others, ...own].map((write) => [write.id, write])).values()];
}

function leadText(c: PageContext, { draft, mayApprove, mayDecide }: Opened, status: Status): string | undefined {
  const t = words(c);
  if (draft.step) return status === "outcome_unknown" ? t.leads[status] : undefined;
  if (!mayDecide && isOpen(draft)) return t.readOnly;
  if (status === "waiting" && !mayApprove) return t.needsOther(draft.role ?? "");
  if (status === "approved" && !draft.decision) return t.needsNoApproval;
  if (status !== "sending" && draft.stepCounts?.outcome_unknown) return t.unknownRows;
  if (expiredAfterApproval(draft)) return status === "partly_sent" ? t.restExpired : t.approvedButExpired;
  if (status === "partly_sent" && isOpen(draft)) return t.restUnsent;
  if (status === "stopped" && hasFailedSteps(draft)) return t.stoppedAtStep;
  return t.leads[status];
}

function progress(c: PageContext, draft: Draft, status: Status): Html | false {
  if (!draft.plan || status === "waiting") return false;
  const { rejected = 0, approved = 0, sending = 0 } = draft.stepCounts ?? {};
  const total = draft.plan.steps - rejected;
  const bar = status === "sending" && html`<progress max="${total}" value="${total - approved - sending}"></progress>`;
  return html`<p class="counts">${bar}${stepCounts(c, draft)}</p>`;
}

function stopReason(
  c: PageContext,
  { draft, withholdsValues }: Opened,
  status: Status,
  background: BackgroundStatus | undefined,
): Html | false {
  if (status !== "stopped" || !background || background.sending) return false;
  const { type, message } = JSON.parse(background.stoppedBy).failure;
  const { stoppedBy } = words(c);
  if (isPauseMessage(message)) return html`<p class="notice bad">${stoppedBy.pause()}</p>`;
  const failure = new Failure(type, message);
  // A write is sent with its author's rights and account, who need not be the reader of this page.
  const ofAuthor = { forbidden: stoppedBy.rights, tenant_mismatch: stoppedBy.rights, auth_required: stoppedBy.account };
  const sentence = own(ofAuthor, type)?.(untrustedAsPlainText(draft.author));
  return html`<p class="notice bad">${explainFailure(c, withholdsValues ? withheldFailure(failure) : failure, sentence)}</p>`;
}

function facts(c: PageContext, { authorId, draft, withholdsValues }: Opened): Html {
  const t = words(c);
  const { decision, step } = draft;
  const record = !withholdsValues && recordOf(c, draft);
  const pairs: [string, unknown][] = [
    [t.partOf, step && html`<a href="${pathOf(authorId, step.planId)}#row-${step.number}">${t.row(step.number)}</a>`],
    [t.author, html`${escapeUntrusted(draft.author)}, ${timeElement(c, draft.createdAt)}`],
    [t.client, escapeUntrusted(draft.client)],
    [t.expires, isOpen(draft) && timeElement(c, draft.expiresAt)],
    [t.decidedBy, decision && html`${escapeUntrusted(decision.name)}, ${timeElement(c, decision.time)}`],
    [t.reasonGiven, decision?.reason && escapeUntrusted(decision.reason)],
    [t.record, record],
  ];
  return html`<dl class="facts">${pairs.map(([label, value]) => Boolean(value) && html`<div><dt>${label}</dt> <dd>${value}</dd></div>`)}</dl>`;
}

/** What the script's run warned of, except for the warnings that a step shows in its own row. */
function planWarnings(c: PageContext, draft: Draft, writes: Write[]): Html | false {
  const ofSteps = new Set(writes.flatMap(({ draft, content }) => (isOpen(draft) && content?.warnings) || []));
  const warnings =
    draft.plan && isOpen(draft) ? planContentOf(draft).warnings.filter((each) => !ofSteps.has(each)) : [];
  const items = warnings.map((warning) => html`<li lang="en">${escapeUntrusted(warning)}</li>`);
  return items.length > 0 && html`<div class="notice warn">${words(c).scriptWarned}<ul>${items}</ul></div>`;
}

function buttonsFor(c: PageContext, { draft, mayApprove, mayDecide }: Opened, status: Status): (Html | false)[] {
  const t = words(c);
  if (!mayDecide || draft.step || !isOpen(draft)) return [];
  if (status === "waiting")
    return [
      mayApprove && button("approve", t.approve, "primary"),
      mayApprove && button("send", t.approveAndSend),
      button("reject", draft.plan ? t.rejectAll : t.reject, "danger"),
    ];
  const send = hasFailedSteps(draft) ? button("send-rest", t.sendRest) : button("send", t.sendNow);
  return [
    status !== "sending" && send,
    button("reject", status === "approved" || !draft.plan ? t.reject : t.rejectRest, "danger"),
  ];
}

export async function renderDraft(c: PageContext, found: Opened): Promise<Response> {
  const t = words(c);
  const { authorId, draft, mayApprove, mayDecide } = found;
  const statuses =
    draft.state === "approved" ? await outbox(c.env.gateway.env, authorId).statuses([draft.id]) : undefined;
  const background = statuses?.[draft.id];
  const status = statusOf(draft, background);
  const writes = await writesOf(c, found);

  // A plan keeps all its boxes, in one order, for as long as it waits. So a browser restores each to its own step.
  const hasTicks = draft.plan !== undefined && status === "waiting" && mayApprove;
  const isTicked = c.req.query("ticked") !== "none";
  const settle = ({ id, state }: Draft) =>
    mayDecide && state === "outcome_unknown" && settleForm(c, pathOf(authorId, id));
  const tables = await writeTables(c, writes, {
    isAlone: !draft.plan,
    tick: hasTicks ? ({ number }) => tickBox("step", number, isTicked) : undefined,
    actions: draft.plan && ((write) => settle(write.draft)),
    openWrites: await authorsOpenWrites(c, authorId, writes),
  });
  const buttons = buttonsFor(c, found, status);
  const bar = buttons.length > 0 && decisionBar(c, buttons, hasTicks ? writes.length : 0);
  const action = pathOf(authorId, draft.id);
  const hasDependents = writes.some(({ draft }) => draft.dependsOn?.length);
  const form = !hasTicks && bar && postForm(c, action, bar);
  // An approved plan's buttons would be lost under its long table. But a row of unknown outcome should be settled first.
  const isFormFirst = draft.plan && status !== "waiting" && !draft.stepCounts?.outcome_unknown;
  const content = hasTicks
    ? postForm(c, action, html`${hidden("ticks", "shown")}${tickLinks(c, "all", hasDependents)}${tables}${bar}`)
    : isFormFirst
      ? html`${form}${tables}`
      : html`${tables}${form}${!draft.plan && settle(draft)}`;
  const paused = await pauseNotice(
    c,
    writes.map((write) => write.draft),
  );

  const stop = stopReason(c, found, status, background);
  // A step that failed earlier is not why sending stopped this time.
  const lead = stop && !draft.stepCounts?.outcome_unknown ? undefined : leadText(c, found, status);
  const body = html`${facts(c, found)}${lead && html`<p class="notice ${TONES[status] ?? ""}" role="status">${lead}</p>`}
${stop}${paused}${progress(c, draft, status)}${planWarnings(c, draft, writes)}${content}
<p><small>${draft.plan ? t.planId : t.draftId} ${draft.id}</small></p>`;
  if (status === "sending") c.header("refresh", REFRESH_SECONDS);
  const title = status === "waiting" ? t.title(writes.length) : t.states[status];
  return renderPage(c, { title, body, style: APPROVAL_STYLE });
}
