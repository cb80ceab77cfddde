import { html } from "hono/html";
import { formatTime } from "../base/time-zone.ts";
import type { PageContext } from "./context.ts";

export type Html = ReturnType<typeof html>;

// Controls but tab and line feed, format and direction marks, and whatever else draws nothing.
const UNSEEN = /([^\P{Cc}\t\n]|[\p{Cf}\p{Cs}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}\u2800])/u;

function codePoint(character: string): string {
  return `U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}`;
}

/** Text from an agent, a client or an upstream: escaped, isolated, and with every hidden character shown. */
export function escapeUntrusted(text: string): Html {
  const pieces = text
    .split(UNSEEN)
    .map((piece, i) => (i % 2 ? html`<mark class="unseen">${codePoint(piece)}</mark>` : piece));
  return html`<bdi>${pieces}</bdi>`;
}

/** Like `escapeUntrusted`, for where no HTML element is allowed, as in an `<option>`. */
export function untrustedAsPlainText(text: string): string {
  return text
    .split(UNSEEN)
    .map((piece, i) => (i % 2 ? `[${codePoint(piece)}]` : piece))
    .join("");
}

/** Pages run no script and cannot learn the reader's time zone, so every time is in the configured one, and names it. */
export function timeElement(page: PageContext, time: string | number): Html {
  const date = new Date(time);
  const shown = formatTime(date.getTime(), page.env.gateway.manifest.config.timeZone);
  return html`<time datetime="${date.toISOString()}">${shown}</time>`;
}

export function table(headings: string[], rows: unknown[][], whenEmpty: string): Html {
  if (rows.length === 0) return html`<p class="soft">${whenEmpty}</p>`;
  const head = headings.map((heading) => html`<th scope="col">${heading}</th>`);
  const body = rows.map(
    (cells) => html`<tr>${cells.map((cell, at) => html`<td data-label="${headings[at]}">${cell}</td>`)}</tr>`,
  );
  return html`<div class="scroll"><table><thead><tr>${head}</tr></thead><tbody>${body}</tbody></table></div>`;
}
