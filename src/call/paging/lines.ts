// The rows of CSV and JSON lines.
import { mediaTypeOf, type ReplyHeaders } from "../../upstream/decode/reply-headers.ts";

// A line break or a separator inside quotes does not end a CSV record or cell (RFC 4180, section 2).
const CSV_RECORD = /(?:"[^"]*"|[^\r\n])+/g;
const CSV_CELL = /(?:^|[,;\t])((?:"[^"]*"|[^,;\t])*)/g;
const NUMBER_OR_DATE = /^[-+¥$]?\d[\d.,/:TZ +-]*$/;
const COLUMN_NAME = /(^|[\s_])(id|name|date|code|title|type|status)$|(コード|名|名称|番号|日付)$/i;
const PERIOD = /^(19|20)\d\d([-/]\d\d?)?$/;
const SAMPLE_ROWS = 20;

const cellsOf = (record: string) => Array.from(record.matchAll(CSV_CELL), ([, cell = ""]) => cell.replaceAll('"', ""));
const hasDigit = (cell: string) => /\d/.test(cell);
const withoutNumbers = (cell: string) => cell.replace(/\d+/g, "0");

/** Whether the first record names the columns, judged by how it differs from the rest. Undefined where nothing shows. */
function isHeader(first: string, rest: string[]): boolean | undefined {
  const cells = cellsOf(first);
  const sample = rest.slice(0, SAMPLE_ROWS).map(cellsOf);
  const isLikeRows = (cell: string, column: number) =>
    hasDigit(cell) && sample.some((row) => withoutNumbers(row[column] ?? "") === withoutNumbers(cell));
  const headsNumbers = (cell: string, column: number) =>
    cell !== "" && !hasDigit(cell) && sample.length > 0 && sample.every((row) => hasDigit(row[column] ?? ""));
  // Statistics name their columns after years or months.
  const namesPeriod = (cell: string, column: number) =>
    PERIOD.test(cell) && sample.length > 0 && !sample.some((row) => PERIOD.test(row[column] ?? ""));
  if (cells.filter(namesPeriod).length > 1) return true;
  const namesColumns = cells.some((cell) => COLUMN_NAME.test(cell));
  const hasValues = cells.some((cell, column) => NUMBER_OR_DATE.test(cell) || isLikeRows(cell, column));
  if (hasValues) return namesColumns && cells.some(headsNumbers);
  return namesColumns || cells.some(headsNumbers) || undefined;
}

/** `header` is empty where the text has none. */
export function linesOf(text: string, headers: ReplyHeaders) {
  const mediaType = mediaTypeOf(headers);
  if (/ndjson|jsonl/.test(mediaType)) return { keys: [], items: text.match(/[^\r\n]+/g) ?? [], header: "" };
  if (!/csv|tab-separated/.test(mediaType)) return undefined;
  const [first = "", ...rest] = text.match(CSV_RECORD) ?? [];
  const stated = /header="?(present|absent)/i.exec(headers.get("content-type") ?? "")?.[1]?.toLowerCase();
  const hasHeader = stated ? stated === "present" : isHeader(first, rest);
  if (hasHeader === false) return { keys: [], items: [first, ...rest], header: "" };
  return { keys: [], items: rest, header: first, headerMayBeRow: hasHeader === undefined };
}
