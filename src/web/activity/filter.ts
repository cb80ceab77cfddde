import { type AuditFilter, FILTERED, SEARCHES } from "../../base/audit-record.ts";

/** The filter that a query string asks for. A time that cannot be read is undefined, so that a caller can refuse it. */
export function filterFrom(query: Record<string, string | undefined>): AuditFilter | undefined {
  const filter: AuditFilter = {};
  for (const column of [...FILTERED, ...SEARCHES, "personIds" as const])
    filter[column] = query[column]?.trim() || undefined;
  for (const bound of ["since", "until"] as const) {
    if (!query[bound]) continue;
    const time = new Date(query[bound]).toJSON();
    if (!time) return undefined;
    filter[bound] = time;
  }
  return filter;
}
