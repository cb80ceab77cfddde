import { html } from "hono/html";
import type { DraftContent } from "../../../approvals/content.ts";
import { textOf } from "../../../base/json.ts";
import { decodeEscapes } from "../../../catalog/match.ts";
import type { PageContext } from "../../context.ts";
import { escapeUntrusted, type Html } from "../../text.ts";
import { words } from "../words.ts";
import type { Write } from "./cells.ts";
import { literal } from "./values.ts";

/** Text with a line break is written as JSON, so that it cannot pass for further values. */
const line = (place: string, value: unknown) =>
  `${place}  ${/[\n\r]/.test(textOf(value)) ? JSON.stringify(value) : literal(value)}`;

function requestText(c: PageContext, { method, path, values, request }: DraftContent): string {
  const lines = [`${method} ${decodeEscapes(path)}`, ...values.map(({ place, value }) => line(place, value))];
  return Object.entries(request.standIns ?? {}).reduce(
    (text, [marker, { keys, step }]) => text.replaceAll(marker, () => `<${words(c).standIn(keys.join("."), step)}>`),
    lines.join("\n"),
  );
}

const recordText = ({ changes = [] }: DraftContent) =>
  changes.flatMap(({ place, before }) => (before === undefined ? [] : line(place, before))).join("\n");

/** Every value that is sent, and the record as it was read, folded away. */
export function wholeRequests(c: PageContext, writes: Write[], isAlone: boolean): Html {
  const t = words(c);
  const sections = writes.map(({ number, content }) => {
    if (!content) return false;
    const record = recordText(content);
    return html`${!isAlone && html`<h3>${t.row(number)}</h3>`}<div class="request"><pre>${escapeUntrusted(requestText(c, content))}</pre>${record && html`<pre><b>${t.present}</b>\n${escapeUntrusted(record)}</pre>`}</div>`;
  });
  return html`${sections.some(Boolean) && html`<details><summary>${t.wholeRequest(writes.length)}</summary>${sections}</details>`}`;
}
