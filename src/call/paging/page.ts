import { evaluateOrNull, isBlank, isTruthy } from "../../base/expression.ts";
import { isNumeric, isRecord, toDouble } from "../../base/json.ts";
import { keysOf, valueAt } from "../../base/paths.ts";
import { keysOfPlace, placeNamed } from "../../catalog/places.ts";
import type { Paging } from "../../config/results.ts";
import type { Call } from "../../policy/call.ts";
import type { Answer } from "../../upstream/answer.ts";
import { REDACTED, redact } from "../../upstream/decode/secrets.ts";

/** The values that lead to another page, by place. */
export type Position = Record<string, unknown>;

export interface Page {
  /** Where the rows stand and what they are; absent where the reply is not known to be a list. */
  rows?: { keys: string[]; items: unknown[] };
  /** `maybe` where only a full page suggests it. */
  more: boolean | "maybe";
  /** Absent although there is more, where the way on is not known. */
  next?: Position;
  total?: number;
  /** How many rows lie beyond this page, where that can be known. */
  left?: number;
}

function numberFrom(value: unknown): number | undefined {
  const number = isNumeric(value) || (typeof value === "string" && value.trim() !== "") ? toDouble(value) : Number.NaN;
  return Number.isFinite(number) ? number : undefined;
}

function rowsOf({ settings }: Call, data: unknown, paged: boolean): Page["rows"] {
  if (Array.isArray(data)) return { keys: [], items: data };
  if (!isRecord(data)) return undefined;
  const lists = Object.keys(data).filter((key) => Array.isArray(data[key]));
  if (settings.rows) {
    const value = valueAt(data, keysOf(settings.rows));
    // XML, and JSON that was made from it, writes a list of one as that one. Other lists show a reply of another shape.
    if (value !== undefined || lists.length === 0)
      return { keys: keysOf(settings.rows), items: isBlank(value) ? [] : [value].flat() };
  }
  const candidates = paged || (lists.length === 1 && Object.keys(data).length === 1) ? listsIn(data) : [];
  if (paged && lists.length === 1) return candidates[0];
  const filled = candidates.filter(({ items }) => items.length > 0);
  return filled.length > 1 ? undefined : (filled[0] ?? candidates[0]);
}

/** The lists at the top of a reply, then those one level down. */
function listsIn(data: unknown): NonNullable<Page["rows"]>[] {
  const fieldsOf = (value: unknown, keys: string[]) =>
    Object.entries(isRecord(value) ? value : {}).map(([key, items]) => ({ keys: [...keys, key], items }));
  const top = fieldsOf(data, []);
  return [...top, ...top.flatMap(({ keys, items }) => fieldsOf(items, keys))].flatMap(({ keys, items }) =>
    Array.isArray(items) ? [{ keys, items }] : [],
  );
}

const SAYS_MORE = /^(has_?(more|next(_?page)?)|next_?(cursor|page_?token))$/i;

/** What a reply says by itself, whatever its document left out. */
function saysMore({ data, reply }: Answer): boolean {
  const [, last, length] = /(\d+)\/(\d+)$/.exec(reply.headers.get("content-range") ?? "") ?? [];
  if (reply.status === 206 && !(Number(last) + 1 >= Number(length))) return true;
  return (
    isRecord(data) && Object.keys(data).some((key) => SAYS_MORE.test(key) && isTruthy(data[key]) && data[key] !== 0)
  );
}

function linkedPosition(target: string, { reply, secrets }: Answer): Position | undefined {
  const [from, to] = [new URL(reply.url), URL.parse(redact(target, secrets), reply.url)];
  // Only its query is used, on our own origin and path.
  const changed = [...new Set(to?.searchParams.keys())].flatMap((name) => {
    const values = to?.searchParams.getAll(name) ?? [];
    const same = JSON.stringify(values) === JSON.stringify(from.searchParams.getAll(name));
    return same || values.some((value) => value.includes(REDACTED))
      ? []
      : [[`query.${name}`, values.length === 1 ? values[0] : values]];
  });
  return changed.length > 0 ? Object.fromEntries(changed) : undefined;
}

function nextLink(headers: Headers): string | undefined {
  const links = [...(headers.get("link") ?? "").matchAll(/<([^<>]*)>([^<]*)/g)];
  return links.find(([, , rest = ""]) => /;\s*rel\s*=\s*"?(?:[\w-]+ )*next\b(?!-)/i.test(rest))?.[1];
}

function counted(call: Call, paging: Paging, page: Omit<Page, "more">, data: unknown, firstCount?: number): Page {
  const given = (name?: string) => (name ? numberFrom(valueAt(call.input, keysOfPlace(placeNamed(name)))) : undefined);
  const { style, parameter = "", first = style === "page" ? 1 : 0 } = paging;
  const count = page.rows?.items.length;
  const size = given(paging.size) ?? paging.defaultSize ?? firstCount;
  const at = given(parameter) ?? first;
  const pages = paging.pageCount ? numberFrom(evaluateOrNull(paging.pageCount, data)) : undefined;
  // An upstream may give less than was asked for, so earlier pages are counted as no longer than this one shows them to be.
  const before =
    style === "page" ? (at - first) * Math.min(size ?? count ?? 0, firstCount ?? Number.POSITIVE_INFINITY) : at - first;
  const left = page.total === undefined || count === undefined ? undefined : Math.max(0, page.total - before - count);
  const full =
    count === undefined ? false : count > 0 && count >= (size ?? 0) && (style !== undefined || size !== undefined);
  const doubtful =
    style === "page" &&
    at > first &&
    firstCount === undefined &&
    count &&
    page.total &&
    page.total > (at - first + 1) * count &&
    page.total !== before + count;
  const byTotal =
    left === undefined
      ? full && "maybe"
      : left > 0
        ? !(count === 0 && style === "page" && size === undefined)
        : Boolean(doubtful) && "maybe";
  const more = pages === undefined ? byTotal : at - first + 1 < pages;
  const next =
    style && (count || pages) ? { [placeNamed(parameter)]: style === "page" ? at + 1 : at + (count ?? 0) } : undefined;
  return { ...page, more, next, left: pages === undefined ? left : undefined };
}

/** What one reply says of the pages after it. `firstCount` is the length of the first page of this call. */
export function pageOf(call: Call, answer: Answer, firstCount?: number): Page {
  const { data, reply } = answer;
  const { paging } = call.settings;
  const header = paging === false ? undefined : nextLink(reply.headers);
  const rows = rowsOf(call, data, Boolean(paging || header));
  if (answer.outcome === "empty" || paging === false) return { rows, more: false };
  if (!paging && !header) return { rows, more: saysMore(answer) };
  const { style, next: nextAt, more: moreAt, total: totalAt, parameter = "" } = paging || {};
  const total = numberFrom(totalAt ? evaluateOrNull(totalAt, data) : reply.headers.get("x-total-count"));
  const flag = moreAt ? evaluateOrNull(moreAt, data) : null;
  const stated = typeof flag === "boolean" ? flag : undefined;
  const value = nextAt ? evaluateOrNull(nextAt, data) : undefined;
  const target = style === "link" && nextAt ? value : style === "link" || !style ? header : undefined;
  if (typeof target === "string" && target) return { rows, total, more: true, next: linkedPosition(target, answer) };
  // Links to earlier pages and none to a later one mark the last.
  const isLast = !style && /;\s*rel\s*=\s*"?(prev|first)\b/i.test(reply.headers.get("link") ?? "");
  if (style === "link" || isLast) return { rows, total, more: stated ?? false };
  if (style === "cursor") {
    const next = isBlank(value) || value === false ? undefined : { [placeNamed(parameter)]: value };
    return { rows, total, more: stated ?? next !== undefined, next };
  }
  const page = counted(call, paging || {}, { rows, total }, data, firstCount);
  // Where the rows cannot be told from other lists, only one as long as the total shows that nothing is missing.
  const unsure = !rows && total !== undefined && total > 0 && listsIn(data).every(({ items }) => items.length < total);
  return { ...page, more: stated ?? (Boolean(header) || page.more || saysMore(answer) || (unsure && "maybe")) };
}
