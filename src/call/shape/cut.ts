import { isRecord } from "../../base/json.ts";

/** Where a piece starts: an index for each level, ending with a row's or a character's. Cursors hold these. */
export type PieceStart = number[];

export interface Piece {
  value: unknown;
  next?: PieceStart;
  /** The innermost list or text that the piece ends in. */
  extent?: { path: string; from: number; to: number; of: number; unit: "rows" | "characters" };
  /** The innermost row whose beginning was in an earlier piece. */
  resumes?: string;
}

interface Room {
  /** What is left of the piece. */
  bytes: number;
  /** The size of a whole piece. */
  pieceBytes: number;
  /** The most that an object's small fields may take, since every piece repeats them. It halves at each level. */
  contextBytes: number;
  /** Nothing has been put in this piece yet, so it must take something, even a part of a row. */
  isEmpty: boolean;
  path: string;
}

interface Field {
  key: string;
  value: unknown;
  size: number;
}

interface Split {
  /** The small fields that say what the object is. */
  context: Field[];
  /** The other fields, smallest first. Each is given only once. */
  bulk: Field[];
}

const MAX_CONTEXT_KEYS = 64;
const MAX_LABEL_BYTES = 80;
const MAX_LABELS = 3;
// Each level that a cut enters makes the cursor longer.
const CURSOR_BYTES_PER_LEVEL = 6;
// A smaller value is measured again, which is quicker than keeping the size of each of 100,000 rows.
const MIN_CACHED_SIZE = 1000;

// A reply is cut into many pieces in one go, and measuring it anew for each would take quadratic time.
const sizes = new WeakMap<object, number>();
const splits = new WeakMap<object, { contextBytes: number; split: Split }>();

export const sizeOf = (value: unknown): number => Buffer.byteLength(JSON.stringify(value) ?? "");

function cachedSize(value: unknown): number {
  if (typeof value !== "object" || value === null) return sizeOf(value);
  const size = sizes.get(value) ?? sizeOf(value);
  if (size >= MIN_CACHED_SIZE) sizes.set(value, size);
  return size;
}

const holdsRows = (value: unknown): boolean =>
  Array.isArray(value) ? value.length > 0 : isRecord(value) && Object.values(value).some(holdsRows);

const totalSize = (fields: Field[]) => fields.reduce((sum, { size }) => sum + size, 0);

function splitFields(object: Record<string, unknown>, contextBytes: number): Split {
  const known = splits.get(object);
  if (known?.contextBytes === contextBytes) return known.split;
  const fields = Object.entries(object).map(([key, value]) => ({
    key,
    value,
    size: sizeOf(key) + cachedSize(value) + 2,
  }));
  // An object of many keys is a table, whose entries are rows.
  const isTable = fields.length > MAX_CONTEXT_KEYS;
  const split: Split = { context: [], bulk: [] };
  for (const field of isTable ? fields : fields.sort((a, b) => a.size - b.size)) {
    const isContext = !isTable && totalSize(split.context) + field.size <= contextBytes && !holdsRows(field.value);
    (isContext ? split.context : split.bulk).push(field);
  }
  splits.set(object, { contextBytes, split });
  return split;
}

function takeText(text: string, [from = 0]: PieceStart, { bytes, isEmpty, path }: Room): Piece | undefined {
  let [low, high] = [from, Math.min(text.length, from + bytes)];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (sizeOf(text.slice(from, middle)) <= bytes) low = middle;
    else high = middle - 1;
  }
  const lineEnd = low < text.length ? from + text.slice(from, low).lastIndexOf("\n") + 1 : low;
  const splitsSurrogatePair = low < text.length && /[\ud800-\udbff]/.test(text.charAt(low - 1));
  const to = lineEnd > (from + low) / 2 ? lineEnd : low - Number(splitsSurrogatePair);
  if (to <= from || (!isEmpty && to - from < 100)) return undefined;
  return {
    value: text.slice(from, to),
    next: to < text.length ? [to] : undefined,
    extent: { path, from, to, of: text.length, unit: "characters" },
  };
}

function takeRows(rows: unknown[], [from = 0, ...inner]: PieceStart, room: Room): Piece | undefined {
  const taken: unknown[] = [];
  let left = room.bytes - 2;
  let resumes: string | undefined;
  let at = from;
  for (; at < rows.length; at++) {
    const begun = at === from ? inner : [];
    const size = cachedSize(rows[at]) + 1;
    if (begun.length === 0 && size <= left) {
      taken.push(rows[at]);
      left -= size;
      continue;
    }
    // A row is kept whole for the next piece, unless it would not fit there either and this piece is mostly unused.
    const isEmpty = room.isEmpty && taken.length === 0;
    if (!isEmpty && (size <= room.pieceBytes || left < room.pieceBytes / 2)) break;
    const path = `${room.path}[${at}]`;
    const part = take(rows[at], begun, { ...room, bytes: left - CURSOR_BYTES_PER_LEVEL, isEmpty, path });
    if (!part) break;
    taken.push(part.value);
    if (begun.length > 0) resumes = part.resumes ?? path;
    if (part.next) return { value: taken, next: [at, ...part.next], extent: part.extent, resumes };
    // Where a piece is only the end of one row, the list inside that row says more about it.
    if (taken.length === 1 && at === rows.length - 1) return { value: taken, extent: part.extent, resumes };
    left -= sizeOf(part.value) + 1;
  }
  if (taken.length === 0) return undefined;
  const extent = { path: room.path, from, to: at, of: rows.length, unit: "rows" } as const;
  return { value: taken, next: at < rows.length ? [at] : undefined, extent, resumes };
}

/** Deep in a tree there is no share left for context, so a few tiny fields are repeated to say what each level is. */
function labelsOf({ bulk }: Split, from: number, room: Room): Field[] {
  if (bulk.length > MAX_CONTEXT_KEYS || room.bytes < room.pieceBytes * 0.75) return [];
  return bulk
    .slice(0, Math.min(from, MAX_LABELS))
    .filter(({ size, value }) => size <= Math.min(MAX_LABEL_BYTES, room.pieceBytes / 50) && !holdsRows(value));
}

function takeFields(object: Record<string, unknown>, [from = 0, ...inner]: PieceStart, room: Room): Piece | undefined {
  const split = splitFields(object, room.contextBytes);
  const repeated = [...split.context, ...labelsOf(split, from, room)];
  const taken = new Map<string, unknown>();
  let left = room.bytes - totalSize(repeated) - 2;
  const piece: Omit<Piece, "value"> = {};
  for (let at = from; at < split.bulk.length && !piece.next; at++) {
    const { key, value, size } = split.bulk[at] as Field;
    const begun = at === from ? inner : [];
    if (begun.length === 0 && size <= left) {
      taken.set(key, value);
      left -= size;
      continue;
    }
    const part = take(value, begun, {
      ...room,
      bytes: left - sizeOf(key) - 2 - CURSOR_BYTES_PER_LEVEL,
      contextBytes: room.contextBytes / 2,
      isEmpty: room.isEmpty && taken.size === 0,
      path: `${room.path}.${key}`,
    });
    piece.next = part ? part.next && [at, ...part.next] : [at];
    if (!part) break;
    taken.set(key, part.value);
    left -= sizeOf(part.value) + sizeOf(key) + 2;
    piece.extent = part.extent ?? piece.extent;
    piece.resumes ??= part.resumes;
  }
  if (taken.size === 0) return undefined;
  for (const { key, value } of repeated) taken.set(key, value);
  const inOriginalOrder = Object.keys(object).filter((key) => taken.has(key));
  return { ...piece, value: Object.fromEntries(inOriginalOrder.map((key) => [key, taken.get(key)])) };
}

function take(value: unknown, at: PieceStart, room: Room): Piece | undefined {
  if (typeof value === "string") return takeText(value, at, room);
  if (Array.isArray(value)) return takeRows(value, at, room);
  return isRecord(value) ? takeFields(value, at, room) : undefined;
}

/** The piece of `data` from `at` that fits in `bytes`, in the data's own shape; undefined where no part of a row does. */
export const cut = (data: unknown, at: PieceStart, bytes: number): Piece | undefined =>
  take(data, at, { bytes, pieceBytes: bytes, contextBytes: bytes / 8, isEmpty: true, path: "data" });

/** What must stay the same between pieces. The small fields may change, as a reply's own timestamp does. */
export function bulkOf(value: unknown, bytes: number, contextBytes = bytes / 8): unknown {
  if (!isRecord(value)) return value;
  const { bulk } = splitFields(value, contextBytes);
  return Object.fromEntries(bulk.map((field) => [field.key, bulkOf(field.value, bytes, contextBytes / 2)]));
}
