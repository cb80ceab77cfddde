import { type AuditFilter, type AuditPage, newestFirst } from "../../base/audit-record.ts";
import { type Env, userState } from "../../state/env.ts";
import type { Tally } from "../../state/stores/audit.ts";

const PAGE_SIZE = 50;

const latest = (times: (string | undefined)[]) =>
  times
    .filter((time) => time !== undefined)
    .sort()
    .at(-1);

/** One page of several users' records, ending at a time before which none of them has been read. */
export async function gatherRecords(env: Env, userIds: string[], filter: AuditFilter): Promise<AuditPage> {
  const pages = await Promise.all(userIds.map(async (id) => await userState(env, id).audit.list(filter, PAGE_SIZE)));
  const records = pages.flatMap((page) => page.records).sort(newestFirst);
  const full = records.length > PAGE_SIZE ? records[PAGE_SIZE - 1]?.time : undefined;
  const until = latest([full, ...pages.map((page) => page.until)]);
  return { records: until ? records.filter(({ time }) => time >= until) : records, until };
}

export interface Period {
  start: number;
  intervalMs: number;
  count: number;
}

export interface Series {
  intervals: (Tally["intervals"][number] & { start: number })[];
  from?: string;
}

export async function gatherSeries(env: Env, userIds: string[], filter: AuditFilter, period: Period): Promise<Series> {
  const { start, intervalMs, count } = period;
  const whole = { ...filter, since: new Date(start).toISOString(), until: undefined };
  const tallies = await Promise.all(
    userIds.map(async (id) => await userState(env, id).audit.tally(whole, start, intervalMs)),
  );
  const intervals = Array.from({ length: count }, (_, index) => {
    const sum = (name: "calls" | "errors" | "totalMs") =>
      tallies.reduce((total, tally) => total + (tally.intervals[index]?.[name] ?? 0), 0);
    return { start: start + index * intervalMs, calls: sum("calls"), errors: sum("errors"), totalMs: sum("totalMs") };
  });
  return { intervals, from: latest(tallies.map(({ from }) => from)) };
}
