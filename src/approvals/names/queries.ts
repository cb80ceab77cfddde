// Finds the ids in a write whose records' names its page should show.

import { evaluateOrNull } from "../../base/expression.ts";
import { canonicalJson, isNumeric, mapValues, own, textOf } from "../../base/json.ts";
import { fingerprint } from "../../call/paging/row-identity.ts";
import type { NameSource } from "../../catalog/operation.ts";
import type { Binding, LookUp } from "../../config/common.ts";
import type { Call, Tenant } from "../../policy/call.ts";
import type { Change, ShownValue } from "../content.ts";
import { segmentsOf } from "../places.ts";

const MAX_ID_LENGTH = 200;

/** The reads that name one kind of record in one tenant. All their bindings are constants. */
export interface NameReads extends NameSource {
  service: string;
  tenant?: Tenant;
}

export interface NameQuery {
  /** Equal for equal reads. A value names it as its `nameKey`. */
  key: string;
  reads: NameReads;
  /** An id may be here more than once. */
  ids: string[];
}

/** The ids in a value, which may be one id or a list of them. */
export const idsIn = (value: unknown): string[] =>
  [value]
    .flat()
    .filter((each) => isNumeric(each) || (typeof each === "string" && each !== ""))
    .map(textOf);

function withConstants(read: LookUp | undefined, call: Call, parent: unknown): LookUp | undefined {
  const constant = (binding: Binding) =>
    typeof binding === "string" ? ({ const: evaluateOrNull(binding, call.input, { parent }) } as Binding) : binding;
  return read && { ...read, bind: mapValues(read.bind, constant) };
}

/** Each value with its field's name, and with the values beside it as an object. */
function withParents<Line extends { place: string }>(lines: Line[], pick: (line: Line) => unknown) {
  const parents = new Map<string, Record<string, unknown>>();
  return lines.map((line) => {
    const segments = segmentsOf(line.place);
    const field = segments.at(-1)?.key ?? "";
    const parentPlace = JSON.stringify(segments.slice(0, -1));
    const parent: Record<string, unknown> = parents.get(parentPlace) ?? Object.create(null);
    parents.set(parentPlace, parent);
    parent[field] = pick(line);
    return { line, field, parent };
  });
}

/** Gives each value and change that holds an id the key of its query, and returns those queries. */
export function markNamedIds(call: Call, values: ShownValue[], changes: Change[] = []): NameQuery[] {
  const { nameSources } = call.operation;
  if (!nameSources) return [];
  const standIns = Object.keys(call.request.standIns ?? {});
  const queries = new Map<string, NameQuery>();

  function addQuery(field: string, parent: Record<string, unknown>): string | undefined {
    const source = own(nameSources, field);
    const ids = source ? idsIn(parent[field]).filter((id) => id.length <= MAX_ID_LENGTH && !standIns.includes(id)) : [];
    if (!source || ids.length === 0) return undefined;
    const reads: NameReads = {
      ...source,
      service: source.service ?? call.service.name,
      tenant: call.tenant,
      list: withConstants(source.list, call, parent),
      read: withConstants(source.read, call, parent),
    };
    const text = canonicalJson(reads);
    // Skip reads that contain a stand-in: their record does not exist until an earlier step has been sent.
    if (standIns.some((marker) => text.includes(marker))) return undefined;
    const key = fingerprint(text);
    const query = queries.get(key) ?? { key, reads, ids: [] };
    queries.set(key, query);
    for (const id of ids) query.ids.push(id);
    return key;
  }

  for (const { line, field, parent } of withParents(values, ({ value }) => value))
    line.nameKey = addQuery(field, parent);
  for (const { line, field, parent } of withParents(changes, ({ after }) => after))
    line.nameKey = addQuery(field, parent);
  for (const { line, field, parent } of withParents(changes, ({ before }) => before))
    line.oldNameKey = addQuery(field, parent);
  return [...queries.values()];
}
