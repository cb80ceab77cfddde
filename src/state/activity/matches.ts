import { containsText, isAboutPeople, namesOperation, recordIdsOf } from "../../base/audit-record.ts";
import type { ActivityQuery, Entry } from "./types.ts";

const EXACT_COLUMNS = ["event", "server", "tool", "service", "decision", "correlationId", "approvalId"] as const;

function involves({ facts, verdicts }: Entry, { userId, name }: NonNullable<ActivityQuery["person"]>): boolean {
  if (facts.userId === userId) return true;
  if (name !== undefined && isAboutPeople(facts) && facts.subject === name) return true;
  return verdicts.some((verdict) => (verdict.userId ? verdict.userId === userId : verdict.name === name));
}

/** A write that may have changed something, and names no record. */
export const isUnidentified = ({ kind, sentAt, state, facts }: Entry): boolean =>
  kind === "write" &&
  sentAt !== undefined &&
  (state === "sent" || state === "sending" || state === "outcome_unknown") &&
  recordIdsOf(facts).length === 0;

/** Whether an entry passes every filter but `record`, which the search applies itself. */
export function matchesQuery(entry: Entry, query: ActivityQuery): boolean {
  const { facts, records, kind } = entry;
  const { only, person, tenant, operation, outcome } = query;
  if (only === "writes" && kind !== "write" && kind !== "plan") return false;
  if (only === "unidentified" && !isUnidentified(entry)) return false;
  if (only === "errors" && !entry.isError) return false;
  if (only === "people" && !isAboutPeople(facts)) return false;
  if (person && !involves(entry, person)) return false;
  if (tenant && facts.tenant !== tenant && !containsText(facts.tenantName, tenant)) return false;
  if (operation && !namesOperation(facts, operation)) return false;
  if (outcome && facts.outcome !== outcome) return false;
  return EXACT_COLUMNS.every((column) => !query[column] || records.some((record) => record[column] === query[column]));
}
