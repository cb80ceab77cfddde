import { LineCounter, parseDocument, visit } from "yaml";
import { exactNumber, isRecord, nestsDeeperThan, parseJson } from "../../base/json.ts";
import { UserError } from "../../base/user-error.ts";
import { decodeFile, findYamlLine } from "../config/layer.ts";
import { jsonLineOf, trackOrigins } from "./source-lines.ts";
import { joinRepeatedPaths, keepNumberText, markUnreadable, overriddenKeys } from "./yaml-repairs.ts";

export type Json = Record<string, unknown>;

const MAX_LEVELS = 200;
const MAX_VALUES = 5_000_000;
const MAX_RECOVERED = 50;
const MAX_EXAMPLES = 3;
const ERRORS_WITHIN_ONE_VALUE = ["BAD_DQ_ESCAPE", "BAD_SCALAR_START", "MULTIPLE_DOCS"];

export const recordOf = (value: unknown): Json => (isRecord(value) ? value : {});
export const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
export const stringOf = (value: unknown): string | undefined =>
  typeof value === "string" && value.trim() !== "" ? value : undefined;

function parseYaml(text: string, name: string, warn: (message: string) => void): unknown {
  const lineCounter = new LineCounter();
  const document = parseDocument(text, {
    lineCounter,
    merge: true,
    uniqueKeys: false,
    intAsBigInt: true,
    prettyErrors: false,
  });
  const problems = document.errors.map(({ pos, message }) => `${name}:${lineCounter.linePos(pos[0]).line}: ${message}`);
  if (problems.length > MAX_RECOVERED) throw new UserError(`${problems[0]}. This is neither YAML nor JSON.`);
  for (const problem of problems) warn(`${problem}. What follows there may be misread. Correct it.`);
  for (const [at, { code, pos }] of document.errors.entries())
    if (!ERRORS_WITHIN_ONE_VALUE.includes(code)) markUnreadable(document, pos[0], problems[at] ?? "");
  const overridden = overriddenKeys(document).map(
    ({ key, offset }) => `${key} (${name}:${lineCounter.linePos(offset).line})`,
  );
  if (overridden.length > 0) {
    const more = overridden.length > MAX_EXAMPLES ? `; and ${overridden.length - MAX_EXAMPLES} more` : "";
    warn(
      `A key is written twice, so its first value is ignored: ${overridden.slice(0, MAX_EXAMPLES).join("; ")}${more}. Remove one.`,
    );
  }
  joinRepeatedPaths(document);
  keepNumberText(document);
  let aliases = 0;
  visit(document, { Alias: () => void aliases++ });
  let remaining = MAX_VALUES;
  // Aliases share one object. Copy it, or an overlay that changes one use would change them all.
  function copy(value: unknown, level: number): unknown {
    if (level > MAX_LEVELS || --remaining < 0) throw new RangeError();
    if (typeof value === "bigint")
      return Number.isSafeInteger(Number(value)) ? Number(value) : exactNumber(String(value));
    if (value instanceof Date) return value.toISOString().replace("T00:00:00.000Z", "");
    if (Array.isArray(value)) return value.map((item) => copy(item, level + 1));
    if (!isRecord(value)) return value;
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, copy(item, level + 1)]));
  }
  const data = copy(document.toJS({ maxAliasCount: 10_000 + aliases * 100 }), 0);
  trackOrigins(data, { name, lineOf: (path) => findYamlLine(document, lineCounter, path).line });
  return data;
}

function parseText(text: string, name: string, warn: (message: string) => void): unknown {
  if (/^\s*</.test(text))
    throw new UserError(`${name} is an HTML or XML page. Give the OpenAPI file itself, often at /openapi.json.`);
  if (!/^\s*\{\s*"/.test(text)) return parseYaml(text, name, warn);
  try {
    const data = parseJson(text);
    trackOrigins(data, { name, lineOf: (path) => jsonLineOf(text, path) });
    return data;
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    throw new UserError(`${name} is not valid JSON: ${error.message}. Correct it, or download it again.`);
  }
}

/** A JSON or YAML file as plain data. */
export function parseData(bytes: Uint8Array, name: string, warn: (message: string) => void): unknown {
  try {
    const data = parseText(decodeFile(bytes, name), name, warn);
    if (nestsDeeperThan(data, MAX_LEVELS)) throw new RangeError();
    return data;
  } catch (error) {
    if (error instanceof RangeError)
      throw new UserError(
        `${name} nests over ${MAX_LEVELS} levels, or its aliases loop or expand too far. Use $ref instead.`,
      );
    if (error instanceof UserError) throw error;
    throw new UserError(`${name} cannot be read as YAML: ${(error as Error).message}. Check its aliases.`);
  }
}
