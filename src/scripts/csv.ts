import type { RequestContext } from "../audit/invocation.ts";
import { Failure } from "../base/failure.ts";
import { isRecord, own, textOf } from "../base/json.ts";
import { createLink, newHandle, type UsedTenant } from "../call/files/links.ts";
import { rightsHash } from "../policy/scripts.ts";
import { userState } from "../state/env.ts";
import { scriptError } from "./arguments.ts";

const MAX_COLUMNS = 1000;
const MAX_CELLS = 2_000_000;
const MAX_NAME_LENGTH = 200;

// Spreadsheets also read the full-width signs as the start of a formula, and some skip leading spaces.
const LOOKS_LIKE_FORMULA = /^(?:[\t\r]|\s*[=+\-@＝＋－＠])/;

// An amount from `toFixed`, or from an API that sends decimals as text. With a quote, a sum would pass over it.
const NEGATIVE_NUMBER = /^-\d[\d,]*(\.\d+)?%?$/;

// Some spreadsheets also split at a semicolon or a tab.
const NEEDS_QUOTES = /[",;\t\r\n]/;

const isFormula = (text: string) => LOOKS_LIKE_FORMULA.test(text) && !NEGATIVE_NUMBER.test(text);

function cellText(value: unknown): string {
  if (value === null || value === undefined) return "";
  const text = typeof value === "string" && isFormula(value) ? `'${value}` : textOf(value);
  return NEEDS_QUOTES.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

/** Arrays are lines as they stand. Objects get a first line of every key, in the order of first appearance. */
function linesOf(rows: unknown): unknown[][] {
  if (Array.isArray(rows) && rows.every(Array.isArray)) return rows;
  if (!Array.isArray(rows) || !rows.every(isRecord))
    throw scriptError("csv takes a file name and an array of objects, or of arrays.");
  const columns = [...new Set(rows.flatMap(Object.keys))];
  if (columns.length > MAX_COLUMNS || columns.length * rows.length > MAX_CELLS)
    throw new Failure("too_large", `A CSV file may have ${MAX_COLUMNS} columns and ${MAX_CELLS} cells.`);
  return [columns, ...rows.map((row) => columns.map((column) => own(row, column)))];
}

function csvText(rows: unknown): string {
  const lines = linesOf(rows).map((line) => `${line.map(cellText).join(",")}\r\n`);
  // Without the byte order mark, spreadsheets read the file in the local code page.
  return `\uFEFF${lines.join("")}`;
}

function fileName(given: unknown): string {
  if (typeof given !== "string" || given.trim() === "") throw scriptError("csv takes a file name first.");
  const stem = given.replace(/\.csv$/i, "").replace(/[/\\\p{C}]/gu, "_");
  return `${stem.slice(0, MAX_NAME_LENGTH).toWellFormed()}.csv`;
}

/** Keeps the rows among the caller's files, and returns a link that works as long as their rights last. */
export async function storeCsv(context: RequestContext, name: unknown, rows: unknown, tenants: UsedTenant[]) {
  const label = { name: fileName(name), mediaType: "text/csv" };
  const content = new Blob([csvText(rows)]);
  const handle = newHandle();
  const { files } = userState(context.gateway.env, context.caller.userId);
  const receipt = await files.receive(handle, content.stream(), label, { maxBytes: content.size, exact: content.size });
  if (typeof receipt === "string")
    throw new Failure("too_large", "There is no room to keep another file. Try again when older ones have expired.");
  return createLink(context, { stored: handle, fromScript: { rights: await rightsHash(context), tenants } });
}
