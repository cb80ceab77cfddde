import { isNumeric, isRecord, textOf } from "../../base/json.ts";

/** A 53-bit hash, from two lanes of multiply and xor. It is short to store, and guards against accidents only. */
export function fingerprint(text: string): string {
  let [low, high] = [0x811c9dc5, 0x9e3779b9];
  for (let at = 0; at < text.length; at++) {
    low = Math.imul(low ^ text.charCodeAt(at), 0x01000193);
    high = Math.imul(high ^ text.charCodeAt(at), 0x5bd1e995);
    high ^= high >>> 15;
  }
  return ((high >>> 11) * 2 ** 32 + (low >>> 0)).toString(36);
}

function idOf(row: unknown): string | undefined {
  const id = isRecord(row) ? (row.id ?? row.Id ?? row.ID ?? row._id ?? row.uuid) : undefined;
  return typeof id === "string" || isNumeric(id) ? textOf(id) : undefined;
}

/** Whether each row has an id of its own. Without that, two equal rows may both be real. */
export function haveUniqueIds(rows: unknown[]): boolean {
  const ids = new Set(rows.map(idOf));
  return ids.size === rows.length && !ids.has(undefined);
}

/** What a row is recognised by on another page: its id, or else its whole content. */
export const identityOf = (row: unknown): string => fingerprint(idOf(row) ?? textOf(row));
