import { compareNumbers, isExactNumber, isNumeric, isRecord, type Numeric } from "../json.ts";
import type { Budget } from "./budget.ts";

export type ValueType = "null" | "boolean" | "number" | "string" | "array" | "object" | "expression";

/** What `&a` evaluates to. */
export type Reference = (item: unknown) => unknown;

export type Sortable = Numeric | string;

export function typeOf(value: unknown): ValueType {
  if (value === null || value === undefined) return "null";
  if (Array.isArray(value)) return "array";
  if (isNumeric(value)) return "number";
  return typeof value === "function" ? "expression" : (typeof value as ValueType);
}

/** A value as a message names it. Text is quoted and kept short, because it comes from the upstream. */
export function describe(value: unknown): string {
  const type = typeOf(value);
  if (typeof value === "string") return `the text ${JSON.stringify(shorten(value, 30))}`;
  if (type === "number") return `the number ${shorten(JSON.stringify(value), 30)}`;
  if (type === "array") return "a list";
  return type === "object" || type === "expression" ? `an ${type}` : String(value ?? null);
}

export const shorten = (text: string, length: number): string =>
  text.length > length ? `${text.slice(0, length).toWellFormed()}…` : text;

/** Orders text by code point. JavaScript's `<` uses UTF-16 units, which puts 𠮷 before full-width letters. */
function compareText(a: string, b: string, budget: Budget): number {
  const length = Math.min(a.length, b.length);
  let index = 0;
  while (index < length && a.charCodeAt(index) === b.charCodeAt(index)) index++;
  budget.spendOnCharacters(index);
  return Math.sign((a.codePointAt(index) ?? -1) - (b.codePointAt(index) ?? -1));
}

/** -1, 0 or 1, for two numbers or two texts. */
export function compare(a: Sortable, b: Sortable, budget: Budget): number {
  if (typeof a === "string") return compareText(a, b as string, budget);
  if (typeof a !== "number" || typeof b !== "number") {
    budget.spendOnWhole(a);
    budget.spendOnWhole(b);
  }
  return compareNumbers(a, b as Numeric);
}

export function isEqual(a: unknown, b: unknown, budget: Budget): boolean {
  if (isNumeric(a) && isNumeric(b)) return compare(a, b, budget) === 0;
  // Many clients can only write a long id as text, so that text counts as the id.
  const [left, right] = [isExactNumber(a) ? a.rawJSON : (a ?? null), isExactNumber(b) ? b.rawJSON : (b ?? null)];
  if (typeof left === "string" && typeof right === "string" && left.length === right.length)
    budget.spendOnCharacters(left.length);
  if (left === right) return true;
  const isEqualItem = (first: unknown, second: unknown) => {
    budget.spend(1);
    return isEqual(first, second, budget);
  };
  if (Array.isArray(a) && Array.isArray(b))
    return a.length === b.length && a.every((item, index) => isEqualItem(item, b[index]));
  if (!isRecord(a) || !isRecord(b)) return false;
  const [keys, otherKeys] = [Object.keys(a), Object.keys(b)];
  budget.spendOnKeys(keys.length);
  budget.spendOnKeys(otherKeys.length);
  return keys.length === otherKeys.length && keys.every((key) => Object.hasOwn(b, key) && isEqualItem(a[key], b[key]));
}

/** Whether a value is null, or is empty text, an empty list or an empty object. */
export function isBlank(value: unknown): boolean {
  if (Array.isArray(value)) return value.length === 0;
  return isRecord(value) ? Object.keys(value).length === 0 : value === undefined || value === null || value === "";
}

/** JMESPath's truth: everything but `false` and blank values. Zero is true. */
export const isTruthy = (value: unknown): boolean => value !== false && !isBlank(value);
