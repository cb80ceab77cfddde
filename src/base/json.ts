import Big from "big.js";

/** A number that a double cannot hold, kept as its digits. `JSON.stringify` writes them back unchanged. */
export interface ExactNumber {
  readonly rawJSON: string;
}

const RawJson = JSON as unknown as {
  rawJSON(text: string): ExactNumber;
  isRawJSON(value: unknown): value is ExactNumber;
};

export const exactNumber = RawJson.rawJSON;
export const isExactNumber = RawJson.isRawJSON;

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !isExactNumber(value);
}

/** Reads an own property only, so that an untrusted name such as `constructor` finds nothing. */
export function own<T>(table: Readonly<Record<string, T>> | undefined, name: string): T | undefined {
  return table && Object.hasOwn(table, name) ? table[name] : undefined;
}

// A reviver makes parsing several times slower, so it is used only for text that may hold a number of over 15 digits,
// the most that a double always keeps. The two patterns are separate and use no counts such as {16}, because V8 scans
// for such patterns much faster. simd/json.wat must find at least what these two find.
const MANY_DIGITS = new RegExp("[\\d.]".repeat(16));
const LARGE_EXPONENT = /\d[eE][+-]?\d\d\d/;
// Hashes and ids inside strings match the patterns above too, so this slower one confirms that the match is a number.
const LONG_NUMBER = /(?:^|[:,[])\s*-?(?:[\d.]{16}|[\d.]{1,15}[eE][+-]?\d{3})/;
const mayLoseDigits = (text: string) => (MANY_DIGITS.test(text) || LARGE_EXPONENT.test(text)) && LONG_NUMBER.test(text);

function significantDigits(text: string): string {
  return text.replace(/e.*|[-.]/gi, "").replace(/^0+|(?<!0)0+$/g, "");
}

/** Reads the text of a JSON number without losing a digit. */
export function parseNumber(text: string): number | ExactNumber {
  const value = Number(text);
  if (!mayLoseDigits(text)) return value;
  const unsafeInteger = /^-?\d+$/.test(text) && !Number.isSafeInteger(value);
  return unsafeInteger || significantDigits(String(value)) !== significantDigits(text) ? exactNumber(text) : value;
}

function keepDigits(_key: string, value: unknown, context?: { source?: string }): unknown {
  return typeof value === "number" && context?.source ? parseNumber(context.source) : value;
}

/** `JSON.parse` that keeps every digit. Exact numbers do not survive `structuredClone` or RPC: pass text there. */
export function parseJson(text: string): unknown {
  return mayLoseDigits(text) ? JSON.parse(text, keepDigits) : JSON.parse(text);
}

export type Numeric = number | ExactNumber;

export const isNumeric = (value: unknown): value is Numeric => typeof value === "number" || isExactNumber(value);

/** Returns a string unchanged, and any other value as JSON. */
export const textOf = (value: unknown): string => (typeof value === "string" ? value : (JSON.stringify(value) ?? ""));

/** The nearest double to a number of any length, or to its text; NaN for anything else. */
export const toDouble = (value: unknown): number => Number(textOf(value) || Number.NaN);

/** -1, 0 or 1, taking every digit into account. */
export function compareNumbers(a: Numeric, b: Numeric): number {
  if (typeof a === "number" && typeof b === "number") return Number(a > b) - Number(a < b);
  // A bound read from YAML can be infinite, which a decimal cannot hold.
  if (typeof a === "number" && !Number.isFinite(a)) return Math.sign(a);
  if (typeof b === "number" && !Number.isFinite(b)) return -Math.sign(b);
  return new Big(textOf(a)).cmp(textOf(b));
}

/** Serializes with sorted keys, so that equal values give equal text. */
export function canonicalJson(value: unknown): string {
  const sorted = (_key: string, item: unknown) =>
    isRecord(item) ? Object.fromEntries(Object.entries(item).sort(([a], [b]) => (a < b ? -1 : 1))) : item;
  return JSON.stringify(value, sorted) ?? "";
}

export function mapValues<A, B>(table: Record<string, A>, change: (value: A, key: string) => B): Record<string, B> {
  return Object.fromEntries(Object.entries(table).map(([key, value]) => [key, change(value, key)]));
}

/** Copies an object without the keys whose value is undefined. */
export function defined<T extends object>(value: T): T {
  return Object.fromEntries(Object.entries(value).filter(([, item]) => item !== undefined)) as T;
}

export function nestsDeeperThan(value: unknown, levels: number): boolean {
  if (!isRecord(value) && !Array.isArray(value)) return false;
  return levels === 0 || Object.values(value).some((item) => nestsDeeperThan(item, levels - 1));
}
