import { stringify } from "csv-stringify/sync";
import type { AuditRecord } from "../../base/audit-record.ts";

// Scripts read columns by position, so a new one goes last.
const COLUMNS = [
  ...["time", "event", "userId", "user", "client", "server", "tenant", "tool", "service", "operation", "operationId"],
  ...["decision", "outcome", "correlationId", "toolUseId", "approvalId", "approver", "upstreamRequestId", "subject"],
  ...["durationMs", "fields", "purpose", "planStep"],
  ...["effect", "pathValues", "recordId", "approverId", "tenantName", "tenantUnchecked", "summary", "reason"],
];

const CSV = {
  columns: COLUMNS,
  escape_formulas: true,
  cast: { boolean: String },
  record_delimiter: "windows",
  quoted_match: /[\r\n;\t]/,
} as const;

export const FORMATS = {
  jsonl: { head: "", line: (record: AuditRecord) => `${JSON.stringify(record)}\n` },
  // Without the byte order mark, spreadsheets read the file in the local code page.
  csv: {
    head: stringify([], { ...CSV, header: true, bom: true }),
    line: (record: AuditRecord) => stringify([record], CSV),
  },
};
