import { isRecord, own, textOf } from "../../json.ts";
import { matches } from "../../pattern.ts";
import { hasTwoReadings, timeOf } from "../dates.ts";
import { describe } from "../values.ts";
import { ANY, type CallContext, type FunctionTable, OBJECT, type Parameter, STRING } from "./definition.ts";

const TEXT_OR_NULL: Parameter = ["string", "null"];
const DAY_MS = 86_400_000;
const KANJI_DIGITS = "〇一二三四五六七八九";
const KANJI_UNITS: Record<string, number> = { 十: 10, 百: 100, 千: 1000 };
const STEPS_TO_COMPILE_CHARACTER = 50;

function kanjiNumber(numeral: string): string {
  // Digit by digit, as in 二〇二六: there is nothing to add up, and the number may be of any length.
  if (!/[十百千]/.test(numeral))
    return Array.from(numeral, (character) => KANJI_DIGITS.indexOf(character))
      .join("")
      .replace(/^0+(?=\d)/, "");
  let total = 0;
  let digits = 0;
  for (const character of numeral) {
    const unit = KANJI_UNITS[character];
    if (unit) total += (digits || 1) * unit;
    digits = unit ? 0 : digits * 10 + KANJI_DIGITS.indexOf(character);
  }
  return String(total + digits);
}

function digits({ budget }: CallContext, text: string | null): string | null {
  if (text === null) return null;
  budget.spend(text.length / 2);
  return text.normalize("NFKC").replace(/[〇一二三四五六七八九十百千]+/g, kanjiNumber);
}

interface TreeLayout {
  tag?: string;
  children?: string;
  skip?: string[];
  lines?: string[];
  spaced?: string[];
}

function treeText({ budget }: CallContext, tree: unknown, layout: TreeLayout): string {
  budget.spendOnWhole([tree, layout]);
  const { tag = "tag", children = "children" } = layout;
  const tagSet = (tags: string[] | undefined) => new Set([tags ?? []].flat());
  const [skip, lines, spaced] = [tagSet(layout.skip), tagSet(layout.lines), tagSet(layout.spaced)];
  function write(node: unknown): string {
    if (Array.isArray(node)) return node.reduce((text: string, child) => text + write(child), "");
    if (!isRecord(node)) return node === null || node === undefined ? "" : textOf(node);
    const name = textOf(own(node, tag));
    if (skip.has(name)) return "";
    const text = write(own(node, children));
    if (lines.has(name)) return `\n${text}\n`;
    return spaced.has(name) && text ? `${text} ` : text;
  }
  const trimmed = write(tree)
    .split("\n")
    .map((line) => line.trim());
  return trimmed.filter(Boolean).join("\n");
}

/** The size of a pattern once it is compiled, roughly: a count such as `{100}` makes copies of what it repeats. */
function patternSize(pattern: string): number {
  let size = pattern.length;
  for (const [, min, max] of pattern.matchAll(/\{(\d+)(?:,(\d*))?\}/g)) size += Number(max || min);
  return size;
}

function matchesPattern({ budget }: CallContext, text: string | null, pattern: string): boolean {
  if (text === null) return false;
  const size = patternSize(pattern);
  budget.spendOnce(pattern, size * STEPS_TO_COMPILE_CHARACTER);
  budget.spend(text.length * (0.5 + size / 16));
  return matches(pattern, text);
}

function daysBetween({ budget, mistakes, text }: CallContext, from: string, to: string): number | null {
  budget.spend(8);
  const days = (timeOf(to) - timeOf(from)) / DAY_MS;
  const unclear = mistakes && !Number.isNaN(days) && [from, to].find(hasTwoReadings);
  if (unclear)
    mistakes.report(
      text,
      () => `reads ${describe(unclear)} with the month first. If the day is first, reorder it with split().`,
    );
  if (!Number.isNaN(days)) return days;
  const unreadable = Number.isNaN(timeOf(from)) ? from : to;
  if (unreadable !== "") mistakes?.report(text, () => `cannot read ${describe(unreadable)} as a date, and gives null.`);
  return null;
}

/** What monban adds to JMESPath. */
export const EXTENSION_FUNCTIONS: FunctionTable = {
  lookup: {
    required: [["object", "null"], ANY],
    paysOwnCost: true,
    run({ budget }, table: Record<string, unknown> | null, key: unknown) {
      budget.spendOnWhole(key);
      return own(table ?? {}, textOf(key)) ?? null;
    },
  },
  matches: { required: [TEXT_OR_NULL, STRING], run: matchesPattern },
  digits: { required: [TEXT_OR_NULL], run: digits },
  normalize: {
    required: [TEXT_OR_NULL],
    run: (_, text: string | null) => text?.normalize("NFKC").toLowerCase() ?? "",
  },
  days_between: { required: [STRING, STRING], run: daysBetween },
  tree_text: { required: [ANY, OBJECT], paysOwnCost: true, run: treeText },
};
