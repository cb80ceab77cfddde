import { newestFirst } from "../../base/audit-record.ts";
import type { Activity, Totals } from "./types.ts";

const PAGE_SIZE = 50;

export const noActivity = (): Activity => ({ entries: [], intervals: {}, unidentified: 0, unread: 0 });

export const noTotals = (): Totals => ({ entries: 0, writes: 0, errors: 0, timed: 0, totalMs: 0 });

export function addTotals(sum: Totals | undefined, more: Totals): Totals {
  const result = sum ?? noTotals();
  for (const name of Object.keys(result) as (keyof Totals)[]) result[name] += more[name];
  return result;
}

const latest = (times: (string | undefined)[]) =>
  times
    .filter((time) => time !== undefined)
    .sort()
    .at(-1);

/** One page from several results. Entries of the same millisecond stay on one page, so that paging skips none. */
export function mergeActivity(parts: Activity[]): Activity {
  const merged = noActivity();
  for (const { intervals, unidentified, unread } of parts) {
    for (const [index, totals] of Object.entries(intervals))
      merged.intervals[Number(index)] = addTotals(merged.intervals[Number(index)], totals);
    merged.unidentified += unidentified;
    merged.unread += unread;
  }
  const searchedFrom = latest(parts.map((part) => part.searchedFrom));
  const entries = parts
    .flatMap((part) => part.entries)
    .filter(({ time }) => !searchedFrom || time >= searchedFrom)
    .sort(newestFirst);
  const lastOnPage = entries[PAGE_SIZE - 1]?.time;
  const cuts = parts.map((part) => part.next);
  if (lastOnPage && entries.some(({ time }) => time < lastOnPage)) cuts.push(lastOnPage);
  const next = latest(cuts.filter((time) => time && time > (searchedFrom ?? "")));
  return { ...merged, entries: entries.filter(({ time }) => !next || time >= next), next, searchedFrom };
}
