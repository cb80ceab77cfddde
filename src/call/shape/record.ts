import { isNumeric, isRecord, textOf } from "../../base/json.ts";

const MAX_ID_LENGTH = 200;

/**
 * The record inside a reply. Many APIs wrap it, as `{ deal: {…} }`, although they take it bare in a request. With the
 * names of the request's fields, it is the object that has most of them.
 */
export function unwrapRecord(reply: unknown, fieldNames?: string[]): unknown {
  if (!isRecord(reply)) return reply;
  const inner = Object.values(reply).filter(isRecord);
  if (!fieldNames) return Object.keys(reply).length === 1 && inner[0] ? inner[0] : reply;
  const sharedCount = (candidate: object) => fieldNames.filter((name) => Object.hasOwn(candidate, name)).length;
  // An object that the request takes under the same name is a field of the record, and no wrapper.
  const wrapped = Object.entries(reply).flatMap(([name, value]) =>
    isRecord(value) && !fieldNames.includes(name) ? [value] : [],
  );
  return [reply, ...wrapped].reduce((best, candidate) =>
    sharedCount(candidate) > sharedCount(best) ? candidate : best,
  );
}

/** The id of the record that a write's reply holds, bare or wrapped. With two candidates there is no telling which. */
export function recordIdOf(reply: unknown): string | undefined {
  if (!isRecord(reply)) return undefined;
  const ownId = (record: Record<string, unknown>) => record.id ?? record.Id ?? record.ID ?? record.uuid;
  const ids = ownId(reply) === undefined ? Object.values(reply).filter(isRecord).map(ownId) : [ownId(reply)];
  const usable = ids.filter((id) => isNumeric(id) || (typeof id === "string" && id.length <= MAX_ID_LENGTH));
  return usable.length === 1 ? textOf(usable[0]) : undefined;
}
