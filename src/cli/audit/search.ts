import { type AuditFilter, type AuditPage, type AuditRecord, SEARCHES } from "../../base/audit-record.ts";
import { dayRange, formatTime } from "../../base/time-zone.ts";
import { UserError } from "../../base/user-error.ts";
import { admin, listUsers, type RunningGateway, type User } from "../admin.ts";
import { mergeNewestFirst } from "./merge.ts";

export type SearchOptions = Omit<AuditFilter, "writes"> & { user?: string; day?: string; writes?: boolean };

interface TrailSettings {
  timeZone: string;
  /** In seconds. */
  auditRetention: number;
}

async function settingsOf(gateway: RunningGateway): Promise<TrailSettings> {
  const status = await admin<Partial<TrailSettings>>(gateway, "GET", "/status");
  // An older gateway ignores the filters that it does not know, and would return every record.
  if (!status.timeZone)
    throw new UserError("The gateway runs an older monban, which lacks this filter. Deploy it again first.");
  return status as TrailSettings;
}

function retentionWarning({ timeZone, auditRetention }: TrailSettings, since: string | undefined): string[] {
  const oldest = Date.now() - auditRetention * 1000;
  if (!since || Date.parse(since) >= oldest) return [];
  return [`This may not be complete: records from before ${formatTime(oldest, timeZone)} are past their retention.`];
}

function unidentifiedWarning(count: number): string[] {
  if (count === 0) return [];
  const writes = count === 1 ? "1 write in this period names" : `${count} writes in this period name`;
  return [`This may not be complete: ${writes} no record. Use --writes in place of --record to see every write.`];
}

/** The directory forgets the name of someone who deletes their data, but their records still bear it. */
async function withRecordedNames(gateway: RunningGateway, users: User[]): Promise<User[]> {
  const result: User[] = [];
  for (const user of users) {
    const page = user.deleted && (await admin<AuditPage>(gateway, "GET", `/users/${user.userId}/audit`));
    result.push({ ...user, name: page?.records[0]?.user ?? user.name });
  }
  return result;
}

/** The matching records of every user, newest first. Once they are read, `warnings` says what they may lack. */
export async function searchTrail(gateway: RunningGateway, { user, day, writes, ...given }: SearchOptions) {
  const listed = await listUsers(gateway);
  const everyone = user || given.person ? await withRecordedNames(gateway, listed) : listed;
  const named = (wanted: string) => everyone.filter(({ userId, name }) => wanted === name || wanted === userId);
  for (const wanted of [user, given.person])
    if (wanted && named(wanted).length === 0)
      throw new UserError(`Nobody is named ${wanted} now. "npx --no monban people list" shows the present names.`);

  const filter: AuditFilter = writes || given.record ? { ...given, writes: "true" } : given;
  const people = given.person ? named(given.person) : [];
  if (people.length > 0) filter.personIds = people.map(({ userId }) => userId).join(",");
  // Older records know an approver only by name, so a name that is nobody else's is searched for too.
  const name = people[0]?.name;
  if (name && named(name).length === 1) filter.person = name;
  const settings = day || SEARCHES.some((key) => filter[key]) ? await settingsOf(gateway) : undefined;
  if (day && settings) {
    const { start, end } = dayRange(day, settings.timeZone);
    Object.assign(filter, { since: new Date(start).toISOString(), until: new Date(end).toISOString() });
  }

  let unidentified = 0;
  async function* recordsOf(userId: string): AsyncGenerator<AuditRecord> {
    for (let query: AuditFilter | undefined = filter; query; ) {
      const page: AuditPage = await admin(gateway, "GET", `/users/${userId}/audit?${new URLSearchParams(query)}`);
      unidentified += page.unidentified ?? 0;
      yield* page.records;
      query = page.until ? { ...filter, until: page.until } : undefined;
    }
  }
  return {
    records: mergeNewestFirst((user ? named(user) : everyone).map(({ userId }) => recordsOf(userId))),
    warnings: () => [
      ...(settings ? retentionWarning(settings, filter.since) : []),
      ...unidentifiedWarning(unidentified),
    ],
  };
}
