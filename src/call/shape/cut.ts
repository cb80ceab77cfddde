import { utf8 } from "../../base/bytes.ts";
import { isRecord, mapValues } from "../../base/json.ts";

/** Where a piece starts: an index for each level, ending with a row's or a character's. */
export type Mark = number[];

export interface Piece {
  value: unknown;
  next?: Mark;
  /** The innermost list or text that it ends in. */
  extent?: { path: string; from: number; to: number; of: number; unit: "rows" | "characters" };
}

interface Room {
  bytes: number;
  /** The most that an object's small fields may take, since every piece repeats them. */
  step: number;
  /** Nothing has been put in this piece yet, so it must take something, even a part of a row. */
  fresh: boolean;
  path: string;
}

const MAX_CONTEXT_KEYS = 64;

export const sizeOf = (value: unknown): number => utf8(JSON.stringify(value) ?? "").length;

const holdsRows = (value: unknown): boolean =>
  Array.isArray(value) ? value.length > 0 : isRecord(value) && Object.values(value).some(holdsRows);

/** An object's fields: the small ones that say what it is, and the bulk, smallest first, which is given only once. */
function split(object: Record<string, unknown>, share: number) {
  const fields = Object.entries(object).map(([key, value]) => ({ key, value, size: sizeOf(key) + sizeOf(value) + 2 }));
  const step = new Set<string>();
  // An object of many keys is a table, whose entries are rows.
  if (fields.length > MAX_CONTEXT_KEYS) return { step, bulk: fields, size: 0 };
  let size = 0;
  for (const field of fields.sort((a, b) => a.size - b.size)) {
    if (size + field.size > share || holdsRows(field.value)) continue;
    step.add(field.key);
    size += field.size;
  }
  return { step, bulk: fields.filter(({ key }) => !step.has(key)), size };
}

function takeText(text: string, [from = 0]: Mark, { bytes, fresh, path }: Room): Piece | undefined {
  let [low, high] = [from, Math.min(text.length, from + bytes)];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (sizeOf(text.slice(from, middle)) <= bytes) low = middle;
    else high = middle - 1;
  }
  const lineEnd = low < text.length ? text.lastIndexOf("\n", low - 1) + 1 : low;
  const whole = low < text.length && /[\ud800-\udbff]/.test(text.charAt(low - 1)) ? low - 1 : low;
  const to = lineEnd > (from + low) / 2 ? lineEnd : whole;
  if (to <= from || (!fresh && to - from < 100)) return undefined;
  return {
    value: text.slice(from, to),
    next: to < text.length ? [to] : undefined,
    extent: { path, from, to, of: text.length, unit: "characters" },
  };
}

function takeRows(rows: unknown[], [from = 0, ...inner]: Mark, room: Room): Piece | undefined {
  const after = (to: number) => (to < rows.length ? [to] : undefined);
  let [to, left] = [from, room.bytes - 2];
  for (; inner.length === 0 && to < rows.length; to++) {
    left -= sizeOf(rows[to]) + 1;
    if (left < 0) break;
  }
  const extent = { path: room.path, from, to, of: rows.length, unit: "rows" } as const;
  if (to > from) return { value: rows.slice(from, to), next: after(to), extent };
  const part = room.fresh && take(rows[from], inner, { ...room, bytes: room.bytes - 2, path: `${room.path}[${from}]` });
  return part ? { ...part, value: [part.value], next: part.next ? [from, ...part.next] : after(from + 1) } : undefined;
}

function takeFields(object: Record<string, unknown>, [from = 0, ...inner]: Mark, room: Room): Piece | undefined {
  const { step, bulk, size } = split(object, room.step);
  const taken = new Map<string, unknown>();
  let left = room.bytes - size - 2;
  let ending: Omit<Piece, "value"> = {};
  for (const [at, { key, value, size }] of bulk.entries()) {
    if (at < from) continue;
    const begun = at === from ? inner : [];
    const within = {
      bytes: left - sizeOf(key) - 2,
      step: room.step / 2,
      fresh: room.fresh && taken.size === 0,
      path: `${room.path}.${key}`,
    };
    const part = begun.length === 0 && size <= left ? { value } : take(value, begun, within);
    if (part) taken.set(key, part.value);
    left -= part ? (part.value === value ? size : sizeOf(part.value) + sizeOf(key) + 2) : 0;
    ending = { extent: part?.extent ?? ending.extent, next: !part ? [at] : part.next && [at, ...part.next] };
    if (ending.next) break;
  }
  if (taken.size === 0) return undefined;
  const kept = Object.keys(object).filter((key) => step.has(key) || taken.has(key));
  return {
    ...ending,
    value: Object.fromEntries(kept.map((key) => [key, taken.has(key) ? taken.get(key) : object[key]])),
  };
}

function take(value: unknown, at: Mark, room: Room): Piece | undefined {
  if (typeof value === "string") return takeText(value, at, room);
  if (Array.isArray(value)) return takeRows(value, at, room);
  return isRecord(value) ? takeFields(value, at, room) : undefined;
}

/** The piece of `data` from `at` that fits in `bytes`, in the data's own shape; undefined where not even one row's part does. */
export const cut = (data: unknown, at: Mark, bytes: number): Piece | undefined =>
  take(data, at, { bytes, step: bytes / 8, fresh: true, path: "data" });

/** What must stay the same between pieces. The small fields may change, as a reply's own timestamp does. */
export function bulkOf(value: unknown, bytes: number, share = bytes / 8): unknown {
  if (!isRecord(value)) return value;
  const { bulk } = split(value, share);
  return mapValues(Object.fromEntries(bulk.map(({ key, value }) => [key, value])), (inner) =>
    bulkOf(inner, bytes, share / 2),
  );
}
