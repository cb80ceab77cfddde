import { RpcTarget } from "cloudflare:workers";
import { type AuditRecord, isCall, isError, namesRecord } from "../../base/audit-record.ts";
import { logError } from "../../base/log.ts";
import { type AuditStore, WRITE_MARKS } from "../stores/audit.ts";
import type { DraftTable, Row } from "../stores/drafts/table.ts";
import type { DraftSummary } from "../stores/drafts/types.ts";
import { groupWrites, singleEntry, writeEntry, writeKey } from "./entries.ts";
import { isUnidentified, matchesQuery } from "./matches.ts";
import { addTotals, mergeActivity, noActivity } from "./merge.ts";
import type { Activity, ActivityQuery, Entry } from "./types.ts";

/** How many objects one object asks. The free plan allows 50 requests in one invocation. */
const FAN_OUT = 40;
const MINUTE_MS = 60_000;
const DAY_MS = 86_400_000;
const MAX_MARKS = 20;
// An agent can repeat a commit without end, so an entry keeps only its first and last records.
const KEPT_RECORDS = 6;

export type Users = {
  getByName(userId: string): { activity: { search(userIds: string[], query: ActivityQuery): Promise<Activity> } };
};

interface Write {
  records: AuditRecord[];
  draft?: DraftSummary;
}

/** The time that holds all of a write's records, or nothing where the period already does. */
function missingRange({ records, draft }: Write, since: number, until: number): [number, number] | undefined {
  if (draft) {
    const [first, last] = [draft.createdAt - MINUTE_MS, draft.changedAt + MINUTE_MS];
    return first < since || draft.changedAt >= until ? [first, last] : undefined;
  }
  const { time, approvalId } = records[0] as AuditRecord;
  const has = (name: string) => records.some(({ event }) => event === name);
  if (!approvalId && records.some(isCall) && (has("write_sending") || records.some(isError))) return undefined;
  const margin = approvalId ? DAY_MS : MINUTE_MS;
  return [Date.parse(time) - margin, Date.parse(time) + margin];
}

/** Searches one user's trail, or has the objects of many users search theirs. */
export class ActivitySearch extends RpcTarget {
  readonly #audit: AuditStore;
  readonly #drafts: DraftTable;
  readonly #users: Users;

  constructor(audit: AuditStore, drafts: DraftTable, users: Users) {
    super();
    this.#audit = audit;
    this.#drafts = drafts;
    this.#users = users;
  }

  /**
   * Call this on the object of the first of `userIds`. It splits the others into groups, and asks the first of each
   * group in the same way, so that no invocation makes more than `FAN_OUT` requests however many users there are.
   */
  async search(userIds: string[], query: ActivityQuery): Promise<Activity> {
    const others = userIds.slice(1);
    const size = Math.ceil(others.length / FAN_OUT);
    const groups = [...Map.groupBy(others, (_, index) => Math.floor(index / size)).values()];
    const answers = groups.map(async (group) => {
      try {
        return await this.#users.getByName(group[0] as string).activity.search(group, query);
      } catch (error) {
        logError(error);
        return { ...noActivity(), unread: group.length };
      }
    });
    return mergeActivity([this.#searchOwn(query), ...(await Promise.all(answers))]);
  }

  #withDrafts(groups: Map<string, AuditRecord[]>): Map<string, Write> {
    const plans = new Map<string, Row[]>();
    const rowOf = ({ approvalId, planStep }: AuditRecord) => {
      if (!approvalId) return undefined;
      if (!planStep) return this.#drafts.row(approvalId);
      if (!plans.has(approvalId)) plans.set(approvalId, this.#drafts.steps(approvalId));
      return plans.get(approvalId)?.[planStep - 1];
    };
    return new Map(
      Array.from(groups, ([key, records]) => {
        const row = rowOf(records[0] as AuditRecord);
        return [key, { records, draft: row && this.#drafts.summary(row) }];
      }),
    );
  }

  /** Adds the records that lie outside the period, such as Monday's draft of a write that was sent on Tuesday. */
  #complete(writes: Map<string, Write>, since: number, until: number): void {
    let [first, last] = [Number.POSITIVE_INFINITY, 0];
    const ids = new Set<string>();
    for (const write of writes.values()) {
      const range = missingRange(write, since, until);
      if (!range) continue;
      [first, last] = [Math.min(first, range[0]), Math.max(last, range[1])];
      const { approvalId, correlationId = "" } = write.records[0] as AuditRecord;
      ids.add(approvalId ?? correlationId);
    }
    if (ids.size === 0) return;
    const range = { since: new Date(first).toISOString(), until: new Date(last).toISOString() };
    const { records } = this.#audit.list(
      range,
      Number.POSITIVE_INFINITY,
      ids.size > MAX_MARKS ? WRITE_MARKS : [...ids],
    );
    for (const [key, found] of Map.groupBy(records, writeKey)) {
      const write = writes.get(key ?? "");
      if (!write) continue;
      const known = new Set(write.records.map((record) => JSON.stringify(record)));
      write.records = write.records.concat(found.filter((record) => !known.has(JSON.stringify(record))));
    }
  }

  #entries(records: AuditRecord[], query: ActivityQuery): Entry[] {
    const { since, until } = query;
    const grouped = groupWrites(records);
    const writes = this.#withDrafts(grouped.writes);
    this.#complete(writes, Date.parse(since), Date.parse(until));

    // Look-ups, and the calls that only plan or commit other entries, are shown to those who ask for them.
    const showsEverything = Boolean(query.event || query.correlationId || query.tool);
    const batches = new Set(records.map(({ event, correlationId }) => event === "draft_committed" && correlationId));
    const isDetail = ({ event, decision, correlationId = "" }: AuditRecord) =>
      event === "look_up" || decision === "drafted" || (event === "tool_call" && batches.has(correlationId));
    const period = { since, until, includeRepeats: showsEverything };
    const others = query.record ? [] : grouped.others;
    return [
      ...[...writes.values()].flatMap((write) => writeEntry(write.records, write.draft, period) ?? []),
      ...others.filter((record) => showsEverything || !isDetail(record) || isError(record)).map(singleEntry),
    ];
  }

  #searchOwn(query: ActivityQuery): Activity {
    const { since, until, record, before = until } = query;
    const marks = record || query.only === "writes" || query.only === "unidentified" ? WRITE_MARKS : [];
    const page = this.#audit.list({ since, until }, Number.POSITIVE_INFINITY, marks);
    const tenantNames = page.records.length > 0 ? this.#audit.tenantNames() : undefined;
    const result: Activity = { ...noActivity(), searchedFrom: page.until };
    for (const entry of this.#entries(page.records, { ...query, since: page.until ?? since })) {
      const { facts, records, kind, state, time } = entry;
      if (facts.tenant) facts.tenantName ??= tenantNames?.get(facts.tenant);
      if (!matchesQuery(entry, query)) continue;
      if (record && !namesRecord(facts, record)) {
        if (isUnidentified(entry)) result.unidentified++;
        continue;
      }
      const index = Math.floor((Date.parse(time) - Date.parse(since)) / query.intervalMs);
      result.intervals[index] = addTotals(result.intervals[index], {
        entries: 1,
        writes: Number(kind === "write" && state === "sent"),
        errors: Number(entry.isError),
        timed: Number(facts.durationMs !== undefined),
        totalMs: facts.durationMs ?? 0,
      });
      if (records.length > 2 * KEPT_RECORDS) records.splice(KEPT_RECORDS, records.length - 2 * KEPT_RECORDS);
      if (time < before) result.entries.push(entry);
    }
    return result;
  }
}
