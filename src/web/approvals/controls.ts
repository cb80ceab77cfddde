// The buttons and tick boxes that the pages share.
import { html, raw } from "hono/html";
import type { PageContext } from "../context.ts";
import { csrfField } from "../forms.ts";
import type { Html } from "../text.ts";
import { words } from "./words.ts";

export const MAX_REASON_LENGTH = 1000;

/** What a button asks for, in the field `verdict`. `send` approves first where that is still needed. */
export const CHOICES = ["approve", "send", "send-rest", "reject", "applied", "not-applied"] as const;
export type Choice = (typeof CHOICES)[number];

export const button = (choice: Choice, label: string, style = ""): Html =>
  html`<button class="${style}" name="verdict" value="${choice}">${label}</button>`;

export const tickBox = (name: string, value: string | number, isTicked: boolean): Html =>
  html`<input type="checkbox" name="${name}" value="${value}"${isTicked && raw(" checked")}>`;

/** A page without scripts cannot change its boxes, so these links load it again with other defaults. */
export function tickLinks(c: PageContext, allQuery: string, hasDependents = false): Html {
  const t = words(c);
  return html`<p class="ticks">${t.tickHint} ${hasDependents && t.dependents} <a href="?ticked=${allQuery}">${t.tickAll}</a> <a href="?ticked=none">${t.tickNone}</a></p>`;
}

/** The stylesheet counts the ticked boxes. The reason is a textarea, because Enter in a one-line field would approve. */
export function decisionBar(c: PageContext, buttons: (Html | false)[], boxes = 0): Html {
  const t = words(c);
  return html`<div class="bar">${boxes > 0 && html`<span class="ticked">${t.tickedOf(boxes)}</span>`}${buttons}
<textarea name="reason" rows="1" maxlength="${MAX_REASON_LENGTH}" aria-label="${t.reason}" placeholder="${t.reason}"></textarea></div>`;
}

export const postForm = (c: PageContext, action: string, content: unknown): Html =>
  html`<form method="post" action="${action}">${csrfField(c)}${content}</form>`;

/** Asks what became of a write whose answer was lost. */
export function settleForm(c: PageContext, action: string): Html {
  const t = words(c);
  return postForm(
    c,
    action,
    html`<div class="actions">${button("applied", t.applied)}${button("not-applied", t.notApplied)}</div>`,
  );
}
