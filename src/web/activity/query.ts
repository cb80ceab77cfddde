import { own } from "../../base/json.ts";
import { dayRange, isDay } from "../../base/time-zone.ts";
import type { ActivityQuery } from "../../state/activity/types.ts";
import { filterFrom } from "./filter.ts";

type Address = Record<string, string | undefined>;

const DAY_MS = 86_400_000;
const LAST_DAY = { days: 1, bars: 24 };
const PERIODS = {
  day: LAST_DAY,
  week: { days: 7, bars: 28 },
  month: { days: 30, bars: 30 },
  year: { days: 400, bars: 40 },
};
const KINDS = ["writes", "unidentified", "errors", "people"] as const;

/** The search that the page's address asks for, or nothing where a day or a time in it cannot be read. */
export function activityQuery(address: Address, timeZone: string): ActivityQuery | undefined {
  const filter = filterFrom(address);
  const before = address.before ? new Date(address.before).toJSON() : undefined;
  if (!filter || before === null || (address.day && !isDay(address.day))) return undefined;

  const { days, bars } = (address.day ? undefined : own(PERIODS, address.period ?? "")) ?? LAST_DAY;
  const now = Date.now() + 1;
  const { start, end } = address.day ? dayRange(address.day, timeZone) : { start: now - days * DAY_MS, end: now };
  const until = Math.max(start + 1, Math.min(end, filter.until ? Date.parse(filter.until) : end));
  return {
    ...filter,
    person: undefined,
    only: KINDS.find((kind) => kind === address.only),
    since: new Date(start).toISOString(),
    until: new Date(until).toISOString(),
    before,
    intervalMs: Math.ceil((end - start) / bars),
  };
}

/** The address of the same search with some values changed, from its first page. An empty value is left out. */
export function changedSearch(address: Address, changes: Record<string, string>): string {
  const values = Object.entries({ ...address, before: "", ...changes }).filter(([, value]) => value);
  return `/activity?${new URLSearchParams(values as [string, string][])}`;
}
