import { isNumeric, isRecord, textOf } from "../../base/json.ts";
import { valueAt } from "../../base/paths.ts";

const KEY_NAME = /(^|[_@-])([gs]?id|no|number|key)$|[a-z](Id|ID|No|Number|Key)$/;
const MIN_SAMPLE = 10;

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

const areUnique = (ids: unknown[]) => new Set(ids).size === ids.length && !ids.includes(undefined);

/**
 * Whether each row has an id of its own. Without that, two equal rows may both be real. A field such as `order_id` may
 * also refer to another record, so it counts only in a list whose pages are long enough to show that.
 */
export function haveUniqueIds(rows: unknown[], longestPage: number): boolean {
  if (areUnique(rows.map(idOf))) return true;
  const names = longestPage >= MIN_SAMPLE && isRecord(rows[0]) ? Object.keys(rows[0]) : [];
  return names.some((name) => KEY_NAME.test(name) && areUnique(rows.map((row) => valueAt(row, [name]))));
}

/** What a row is recognised by on another page: its id, or else its whole content. */
export const identityOf = (row: unknown): string => fingerprint(idOf(row) ?? textOf(row));
