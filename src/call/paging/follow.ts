// Tracks a list that a script reads page by page, so that the rules in progress.ts can tell when it has read all of it.
import { canonicalJson, isRecord, mapValues, textOf } from "../../base/json.ts";
import { routeKey } from "../../catalog/format.ts";
import type { Call } from "../../policy/call.ts";
import { withPlace } from "../request/from-values.ts";
import type { Pages } from "./fetch-pages.ts";
import { type ListState, startList } from "./list-state.ts";
import { factsOf } from "./page-facts.ts";
import type { Position } from "./position.ts";
import { advance, positionFrom } from "./progress.ts";

/** A list that has been read from its first row on, with no gap. It is plain data. */
export interface FollowedList {
  state: ListState;
  /** Identifies the request for its next page. */
  nextKey: string;
}

/** Turns every scalar into text, so that `page=2` from a next-page URL equals the number 2 in a validated request. */
function withScalarsAsText(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withScalarsAsText);
  return isRecord(value) ? mapValues(value, withScalarsAsText) : textOf(value ?? null);
}

/** Identifies the request that `call` would make at `position`. */
function requestKey({ service, route, tenant, input }: Call, position: Position): string {
  const moved = Object.entries(position).reduce((result, [place, value]) => withPlace(result, place, value), input);
  return canonicalJson([service.name, routeKey(route), tenant?.id.toString(), withScalarsAsText(moved)]);
}

/**
 * Adds a page to the list in `openLists` that it continues, or starts a new list with it. Returns the updated list, and
 * in `continues` its index. Returns undefined if the page neither starts a longer list nor continues one.
 */
export function followList(
  call: Call,
  { first, shortfall, startsAtFirstRow }: Pages,
  openLists: FollowedList[],
): { list: FollowedList; continues?: number } | undefined {
  const key = openLists.length > 0 && requestKey(call, {});
  const index = openLists.findIndex(({ nextKey }) => nextKey === key);
  const before = openLists[index]?.state ?? (startsAtFirstRow && shortfall ? startList(call, {}) : undefined);
  if (!before || first.omitted) return undefined;
  const position = positionFrom(before.next);
  const page = factsOf(call, position, first, before.rowKeys);
  if (!page.rows || page.isError) return undefined;
  const { state } = advance(call, before, { position, overlaps: false }, page);
  const list = { state, nextKey: requestKey(call, positionFrom(state.next)) };
  return { list, continues: index < 0 ? undefined : index };
}
