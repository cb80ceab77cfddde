// What the pages' forms do. Each ends in a redirect to the present state, and says "too late" only where that is so.
import { openDraft, openSingleDrafts, type Reviewable } from "../../approvals/review.ts";
import { recordVerdict, sendInBackground, type Verdict } from "../../approvals/verdict.ts";
import { userState } from "../../state/env.ts";
import type { DraftSummary } from "../../state/stores/drafts/types.ts";
import type { PageContext } from "../context.ts";
import { formOf, reopenLink } from "../forms.ts";
import { renderMessage } from "../layout.ts";
import { redirectWithNotice } from "../notice.ts";
import { viewerOf } from "../session.ts";
import { CHOICES, type Choice, MAX_REASON_LENGTH } from "./controls.ts";
import { MAX_INBOX_ROWS, TICK_PREFIX } from "./inbox.ts";
import { pathOf } from "./page.ts";
import { words } from "./words.ts";

const choiceOf = (c: PageContext) => CHOICES.find((choice) => choice === formOf(c).get("verdict"));
const reasonOf = (c: PageContext) => formOf(c).get("reason")?.trim().slice(0, MAX_REASON_LENGTH) || undefined;
const verdictOf = (choice: Choice): Verdict => (choice === "send" || choice === "send-rest" ? "approve" : choice);

/** Whether the draft already has the state that this verdict would give it. */
function alreadyHas(verdict: Verdict, { state }: DraftSummary): boolean {
  if (verdict === "approve") return !["waiting", "rejected", "expired", "cancelled"].includes(state);
  return state === { reject: "rejected", applied: "sent", "not-applied": "failed" }[verdict];
}

/** Whether an approved plan has exactly the steps that these ticks would have approved. */
async function hasSameSteps(c: PageContext, { authorId, draft }: Reviewable, ticked: number[]): Promise<boolean> {
  const wanted = new Set(ticked);
  return (await userState(c.env.gateway.env, authorId).plans.steps(draft.id)).every(
    ({ number, state, dependsOn = [] }) => {
      if (!dependsOn.every((earlier) => wanted.has(earlier))) wanted.delete(number);
      return wanted.has(number) === (state !== "rejected");
    },
  );
}

export async function decideOne(c: PageContext, found: Reviewable): Promise<Response> {
  const t = words(c);
  const { gateway } = c.env;
  const { authorId, draft } = found;
  const choice = choiceOf(c);
  const verdict = choice && verdictOf(choice);
  const needsApprover = verdict === "approve" && draft.state === "waiting";
  if (!verdict || !(needsApprover ? found.mayApprove : found.mayDecide))
    return renderMessage(c, 409, t.notDone, t.notYoursToDecide, reopenLink(c));

  const path = draft.step
    ? `${pathOf(authorId, draft.step.planId)}#row-${draft.step.number}`
    : pathOf(authorId, draft.id);
  const steps = [...new Set(formOf(c).getAll("step").map(Number))];
  // Only the form with the tick boxes has this field. "Send now" has none, and sends whatever was approved.
  const choosesSteps = draft.plan !== undefined && verdict === "approve" && (needsApprover || formOf(c).has("ticks"));
  if (choosesSteps && steps.length === 0)
    return redirectWithNotice(c, `${path}?ticked=none`, { tone: "warn", text: t.nothingTicked });

  if (!(await recordVerdict(gateway, viewerOf(c), found, verdict, { reason: reasonOf(c), steps }))) {
    const now = (await openDraft(gateway, viewerOf(c), authorId, draft.id)) ?? found;
    if (!alreadyHas(verdict, now.draft)) return redirectWithNotice(c, path, { tone: "bad", text: t.tooLate });
    if (choosesSteps && !(await hasSameSteps(c, now, steps)))
      return redirectWithNotice(c, path, { tone: "bad", text: t.otherTicks });
    if (now.draft.state !== "approved") return c.redirect(path, 303);
  }
  if ((choice === "send" || choice === "send-rest") && !draft.step)
    await sendInBackground(gateway, [found], { skipFailed: choice === "send-rest" });
  return c.redirect(path, 303);
}

/** Decides exactly the drafts whose boxes are ticked, so one that arrived later is never approved unseen. */
export async function decideTicked(c: PageContext): Promise<Response> {
  const t = words(c);
  const { gateway } = c.env;
  const choice = choiceOf(c);
  if (choice !== "approve" && choice !== "send" && choice !== "reject")
    return renderMessage(c, 409, t.notDone, t.notYoursToDecide, reopenLink(c));
  const names = [...new Set(formOf(c).keys())].filter((name) => name.startsWith(TICK_PREFIX));
  const keys = names.slice(0, MAX_INBOX_ROWS).map((name) => name.slice(TICK_PREFIX.length).split("/"));
  if (keys.length === 0) return redirectWithNotice(c, "/approvals", { tone: "warn", text: t.nothingTicked });

  const verdict = verdictOf(choice);
  const [decided, earlier]: [Reviewable[], Reviewable[]] = [[], []];
  for (const [authorId = "", group] of Map.groupBy(keys, ([author]) => author)) {
    const ids = group.map(([, id = ""]) => id);
    for (const found of await openSingleDrafts(gateway, viewerOf(c), authorId, ids)) {
      if (alreadyHas(verdict, found.draft)) earlier.push(found);
      else if (await recordVerdict(gateway, viewerOf(c), found, verdict, { reason: reasonOf(c) })) decided.push(found);
    }
  }
  if (choice === "send") {
    const unsent = [...decided, ...earlier.filter(({ draft }) => draft.state === "approved")];
    await sendInBackground(
      gateway,
      unsent.toSorted((a, b) => a.draft.createdAt - b.draft.createdAt),
    );
  }
  const late = names.length - decided.length - earlier.length;
  const sentences = [
    decided.length > 0 && t.decided[choice](decided.length),
    earlier.length > 0 && t.decidedEarlier(earlier.length),
    late > 0 && t.tooLateFor(late),
  ];
  return redirectWithNotice(c, "/approvals", {
    tone: late > 0 ? "bad" : "good",
    text: sentences.filter(Boolean).join(" "),
  });
}
