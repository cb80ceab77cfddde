import { type InputSignature, TYPE_ANY, TYPE_NULL, TYPE_OBJECT, TYPE_STRING } from "@jmespath-community/jmespath";
import { isRecord, own, textOf } from "../json.ts";
import { matches } from "../pattern.ts";

interface Extension {
  types: InputSignature["types"][];
  run(...args: never[]): unknown;
}

const KANJI_DIGITS = "〇一二三四五六七八九";
const KANJI_UNITS: Record<string, number> = { 十: 10, 百: 100, 千: 1000 };

function kanjiNumber(numeral: string): string {
  let total = 0;
  let digits = 0;
  for (const character of numeral) {
    const unit = KANJI_UNITS[character];
    if (unit) total += (digits || 1) * unit;
    digits = unit ? 0 : digits * 10 + KANJI_DIGITS.indexOf(character);
  }
  return String(total + digits);
}

interface TreeLayout {
  tag?: string;
  children?: string;
  skip?: string[];
  lines?: string[];
  spaced?: string[];
}

function treeText(tree: unknown, layout: TreeLayout): string {
  const { tag = "tag", children = "children", skip = [], lines = [], spaced = [] } = layout;
  function write(node: unknown): string {
    if (Array.isArray(node)) return node.map(write).join("");
    if (!isRecord(node)) return node === null || node === undefined ? "" : textOf(node);
    const name = textOf(own(node, tag));
    if (skip.includes(name)) return "";
    const text = write(own(node, children));
    if (lines.includes(name)) return `\n${text}\n`;
    return spaced.includes(name) && text ? `${text} ` : text;
  }
  const trimmed = write(tree)
    .split("\n")
    .map((line) => line.trim());
  return trimmed.filter(Boolean).join("\n");
}

const TEXT = [TYPE_STRING, TYPE_NULL];
const DAY_MS = 86_400_000;

/** What monban adds to JMESPath. */
export const FUNCTIONS: Record<string, Extension> = {
  lookup: {
    types: [[TYPE_OBJECT, TYPE_NULL], [TYPE_ANY]],
    run: (table: Record<string, unknown> | null, key: unknown) => own(table ?? {}, textOf(key)) ?? null,
  },
  matches: {
    types: [TEXT, [TYPE_STRING]],
    run: (text: string | null, pattern: string) => text !== null && matches(pattern, text),
  },
  digits: {
    types: [TEXT],
    run: (text: string | null) =>
      text?.normalize("NFKC").replace(/[〇一二三四五六七八九十百千]+/g, kanjiNumber) ?? null,
  },
  normalize: { types: [TEXT], run: (text: string | null) => text?.normalize("NFKC").toLowerCase() ?? "" },
  days_between: {
    types: [[TYPE_STRING], [TYPE_STRING]],
    run: (from: string, to: string) => (Date.parse(to) - Date.parse(from)) / DAY_MS,
  },
  tree_text: { types: [[TYPE_ANY], [TYPE_OBJECT]], run: treeText },
};
