// How one value is shown.
import { html } from "hono/html";
import { idsIn } from "../../../approvals/names/queries.ts";
import { isRecord, own, textOf } from "../../../base/json.ts";
import type { FileInfo } from "../../../state/stores/files.ts";
import type { PageContext } from "../../context.ts";
import { escapeUntrusted, type Html } from "../../text.ts";
import { words } from "../words.ts";
import { type Cell, clearsValue, isBlank, type Write } from "./cells.ts";
import type { Column } from "./fields.ts";
import { withSeparators } from "./totals.ts";

const MAX_UNBROKEN_NAME = 10;

/** Text is quoted where it could pass for a truth value, a list or nothing, since the upstream will tell them apart. */
export function literal(value: unknown): string {
  const isAmbiguous = typeof value === "string" && /^(?:(?:null|true|false)?$|[[{\s])|\s$/.test(value);
  return isAmbiguous ? `"${value}"` : textOf(value);
}

/** The text that some base64 stands for, unless it is not base64 or stands for other bytes. */
function decodeText(base64: string): string | undefined {
  try {
    const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
    const text = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes);
    return text.includes("\0") ? undefined : text;
  } catch {
    return undefined;
  }
}

function namedId(c: PageContext, id: string, name: string | null | undefined): Html {
  const shownId = escapeUntrusted(id);
  if (name === null) return html`${shownId} <span class="badge bad">${words(c).notFound}</span>`;
  if (name === undefined) return html`${shownId} <small class="unnamed">${words(c).notLookedUp}</small>`;
  const shownName =
    name.length <= MAX_UNBROKEN_NAME
      ? html`<span class="whole">${escapeUntrusted(name)}</span>`
      : escapeUntrusted(name);
  return name === "" ? shownId : html`${shownName} <small class="id">${shownId}</small>`;
}

export function showValue(c: PageContext, write: Write, column: Column, value: unknown, nameKey?: string): Html {
  const t = words(c);
  if (isBlank(value)) return html`<span class="blank">${value === "" ? t.empty : t.none}</span>`;
  if (Array.isArray(value))
    return html`${value.map((item) => html`<span class="item">${showValue(c, write, column, item, nameKey)}</span> `)}`;
  const text = textOf(value);
  const standIn = own(write.content?.request.standIns, text);
  if (standIn)
    return html`<a class="badge" href="#row-${standIn.step}">${escapeUntrusted(t.standIn(standIn.keys.join("."), standIn.step))}</a>`;
  if (nameKey !== undefined && !isRecord(value)) return namedId(c, text, own(own(write.names, nameKey), text));
  const label = own(column.valueLabels, text);
  if (label !== undefined) return html`<span class="whole" title="${text}">${label}</span>`;
  const number = column.quantity && withSeparators(value);
  if (number) return html`<span class="whole">${number}</span>`;
  const decoded = column.mayBeBase64 && typeof value === "string" ? decodeText(value) : undefined;
  if (decoded) return html`<small>${t.decoded}</small><span class="long">${escapeUntrusted(decoded)}</span>`;
  const shown = escapeUntrusted(literal(value));
  if (text.length > 400 || text.includes("\n")) return html`<span class="long">${shown}</span>`;
  return /^[\w.:+-]{1,20}$/.test(text) ? html`<span class="whole">${shown}</span>` : shown;
}

function showFile(c: PageContext, { name, mediaType, size, sha256 }: FileInfo): Html {
  const t = words(c);
  return html`${t.file}: ${escapeUntrusted(name)} <small>${escapeUntrusted(mediaType)}, ${withSeparators(size)} ${t.bytes}, SHA-256 ${sha256}</small>`;
}

function cellContent(c: PageContext, write: Write, column: Column, cell: Cell): Html {
  const t = words(c);
  if (cell.file) return showFile(c, cell.value as FileInfo);
  const value = () => showValue(c, write, column, cell.value, cell.nameKey);
  const old = () => showValue(c, write, column, cell.old, cell.oldNameKey);
  switch (cell.kind) {
    case "value":
      return value();
    case "context":
      return isBlank(cell.value) ? html`` : html`<span class="context">${value()}</span>`;
    case "added":
      return isBlank(cell.value) ? value() : html`<ins>${value()}</ins>`;
    case "removed":
      return html`<del class="removed">${old()}</del>`;
    case "unsent":
      return html`${old()} <span class="badge warn">${t.unsent}</span>`;
    case "changed":
      return html`<del>${old()}</del> <span class="new">→\u00a0${clearsValue(cell) ? html`<span class="badge warn">${t.cleared}</span>` : html`<ins>${value()}</ins>`}</span>`;
  }
}

export function showCell(c: PageContext, write: Write, column: Column, cell: Cell): Html {
  const content = cellContent(c, write, column, cell);
  return cell.inner
    ? html`<span class="inner"><small>${escapeUntrusted(cell.inner)}.</small> ${content}</span>`
    : content;
}

/** Whether the cell would send an id for which the upstream has no record. */
export const hasMissingRecord = ({ names }: Write, { kind, value, nameKey = "" }: Cell): boolean =>
  kind !== "context" && idsIn(value).some((id) => own(own(names, nameKey), id) === null);
