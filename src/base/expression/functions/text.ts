import { type Numeric, textOf, toDouble } from "../../json.ts";
import type { Budget } from "../budget.ts";
import { ExpressionError } from "../errors.ts";
import { describe } from "../values.ts";
import { ANY, type CallContext, type FunctionDefinition, type FunctionTable, NUMBER, STRING } from "./definition.ts";

// Lengths and positions count code points, so that no function splits a character such as 𠮷.
const SURROGATE = /[\ud800-\udfff]/;
const WHITESPACE = /[\s\x85]/;

/** The text in a form that can be indexed by code point. */
function characters(text: string, budget: Budget): string | string[] {
  if (!SURROGATE.test(text)) return text;
  budget.spend(text.length / 4);
  return [...text];
}

export const characterCount = (text: string, budget: Budget): number => characters(text, budget).length;

/** At worst, a search compares much of `wanted` at every position. */
export function spendOnSearch(budget: Budget, text: string, wanted: string): void {
  budget.spendOnCharacters((text.length * wanted.length) / 16);
}

function toInteger(value: Numeric): number {
  const integer = toDouble(value);
  if (!Number.isInteger(integer))
    throw new ExpressionError("a position or a count must be a whole number", describe(value));
  return integer;
}

function toCount(value: Numeric): number {
  const count = toInteger(value);
  if (count < 0) throw new ExpressionError("a count must not be negative", describe(value));
  return count;
}

const find = (method: "indexOf" | "lastIndexOf"): FunctionDefinition => ({
  required: [STRING, STRING],
  optional: [NUMBER, NUMBER],
  run({ budget }, text: string, wanted: string, start: Numeric = 0, end: Numeric = text.length) {
    spendOnSearch(budget, text, wanted);
    const from = Math.max(toInteger(start), 0);
    const range = characters(text, budget).slice(from, toInteger(end));
    const searched = typeof range === "string" ? range : range.join("");
    const offset = wanted === "" ? -1 : searched[method](wanted);
    return offset < 0 ? null : from + characterCount(searched.slice(0, offset), budget);
  },
});

const pad = (side: "left" | "right"): FunctionDefinition => ({
  required: [STRING, NUMBER],
  optional: [STRING],
  run({ budget }, text: string, width: Numeric, filler: string = " ") {
    if (characterCount(filler, budget) > 1) throw new ExpressionError(`pad_${side}() pads with a single character`);
    const missing = Math.max(toCount(width) - characterCount(text, budget), 0);
    budget.spendOnCharacters(missing);
    const padding = (filler || " ").repeat(missing);
    return side === "left" ? padding + text : text + padding;
  },
});

const trim = (side: "left" | "right" | "both"): FunctionDefinition => ({
  required: [STRING],
  optional: [STRING],
  run({ budget }, text: string, unwanted: string = "") {
    budget.spend(unwanted.length);
    const unwantedSet = new Set(unwanted);
    const all = characters(text, budget);
    const isUnwanted = (character = "") => {
      budget.spend(1);
      return unwanted ? unwantedSet.has(character) : WHITESPACE.test(character);
    };
    let [start, end] = [0, all.length];
    while (side !== "right" && start < end && isUnwanted(all[start])) start++;
    while (side !== "left" && start < end && isUnwanted(all[end - 1])) end--;
    const kept = all.slice(start, end);
    return typeof kept === "string" ? kept : kept.join("");
  },
});

/** Splits at the first `limit` separators, or at all of them. */
function split({ budget }: CallContext, text: string, separator: string, limit?: Numeric): string[] {
  spendOnSearch(budget, text, separator);
  const pieces = separator === "" ? [...text] : text.split(separator);
  budget.spend(pieces.length / 2);
  const count = limit === undefined ? pieces.length : toCount(limit);
  return count < pieces.length ? [...pieces.slice(0, count), pieces.slice(count).join(separator)] : pieces;
}

function join({ budget }: CallContext, separator: string, pieces: string[]): string {
  budget.spendOnCharacters(pieces.reduce((total, piece) => total + piece.length + separator.length, 0));
  return pieces.join(separator);
}

export const TEXT_FUNCTIONS: FunctionTable = {
  lower: { required: [STRING], run: (_, text: string) => text.toLowerCase() },
  upper: { required: [STRING], run: (_, text: string) => text.toUpperCase() },
  starts_with: { required: [STRING, STRING], run: (_, text: string, prefix: string) => text.startsWith(prefix) },
  ends_with: { required: [STRING, STRING], run: (_, text: string, suffix: string) => text.endsWith(suffix) },
  find_first: find("indexOf"),
  find_last: find("lastIndexOf"),
  pad_left: pad("left"),
  pad_right: pad("right"),
  trim: trim("both"),
  trim_left: trim("left"),
  trim_right: trim("right"),
  split: { required: [STRING, STRING], optional: [NUMBER], run: split },
  join: { required: [STRING, ["string[]"]], run: join },
  replace: {
    required: [STRING, STRING, STRING],
    optional: [NUMBER],
    run: (context, text: string, old: string, replacement: string, limit?: Numeric) =>
      join(context, replacement, split(context, text, old, limit)),
  },
  to_string: {
    required: [ANY],
    paysOwnCost: true,
    run({ budget }, value: unknown) {
      budget.spendOnWhole(value);
      return textOf(value);
    },
  },
};
