import { parseJson } from "../json.ts";
import { ExpressionError } from "./errors.ts";

export interface Token {
  /** `name`, `quoted`, `variable`, `number`, `literal`, `end`, or for an operator the operator itself. */
  type: string;
  /** A name without its quotes or `$`, or the value of a number or literal. */
  value?: unknown;
  start: number;
  end: number;
}

const SPACE = /\s*/y;
const TOKEN =
  /\$?[A-Za-z_]\w*|-?\d+(?:\.\d+)?|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|`(?:[^`\\]|\\.)*`|\[[?\]]|[<>=!]=|&&|\|\||\/\/|[-+*/%<>=!&|?:.,@$()[\]{}−×÷]/sy;
const OPERATOR_ALIASES: Record<string, string> = { "−": "-", "÷": "/" };

export function syntaxError(problem: string, position: number): ExpressionError {
  return new ExpressionError(`at character ${position + 1}, ${problem}`);
}

function readJson(text: string, position: number): unknown {
  try {
    return parseJson(text);
  } catch {
    throw syntaxError(`${text.slice(0, 40)} is not JSON. Text goes in single quotes, as in 'sale'`, position);
  }
}

function classify(text: string, position: number): Pick<Token, "type" | "value"> {
  const inner = text.slice(1, -1);
  if (text.startsWith('"')) return { type: "quoted", value: readJson(text, position) };
  if (text.startsWith("'")) return { type: "literal", value: inner.replace(/\\([\\'])/g, "$1") };
  if (text.startsWith("`")) return { type: "literal", value: readJson(inner.replaceAll("\\`", "`").trim(), position) };
  if (/^[A-Za-z_]/.test(text)) return { type: "name", value: text };
  if (/^\$./.test(text)) return { type: "variable", value: text.slice(1) };
  if (/\d/.test(text)) return { type: "number", value: Number(text) };
  return { type: OPERATOR_ALIASES[text] ?? text };
}

function unreadable(source: string, position: number): ExpressionError {
  const [character = ""] = source.slice(position);
  if ("\"'`".includes(character)) return syntaxError(`the quote ${character} is never closed`, position);
  const problem = `${character} is not allowed here. Text goes in single quotes, and an unusual field name in double quotes`;
  return syntaxError(problem, position);
}

/** Splits an expression into tokens. The last one is always `end`. */
export function tokenize(source: string): Token[] {
  const tokens: Token[] = [];
  for (let position = 0; ; position = TOKEN.lastIndex) {
    SPACE.lastIndex = position;
    SPACE.test(source);
    const start = SPACE.lastIndex;
    if (start === source.length) return [...tokens, { type: "end", start, end: start }];
    TOKEN.lastIndex = start;
    const text = TOKEN.exec(source)?.[0];
    if (text === undefined) throw unreadable(source, start);
    tokens.push({ ...classify(text, start), start, end: start + text.length });
  }
}
