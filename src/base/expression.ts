import { compile } from "@jmespath-community/jmespath";
import { LRUCache } from "lru-cache";
import { Interpreter, type Node } from "./expression/interpreter.ts";
import { exactNumber } from "./json.ts";

const MAX_EXPRESSION_LENGTH = 2000;

interface Parsed {
  tree: Node;
  /** Literals too long for the library's lexer, which would round them. */
  integers: Record<string, unknown>;
}

const parsed = new LRUCache<string, Parsed>({ max: 500 });
let shared: Interpreter | undefined;

function interpreter(): Interpreter {
  shared ??= new Interpreter();
  return shared;
}

function parse(expression: string): Parsed {
  const known = parsed.get(expression);
  if (known) return known;
  const integers: Parsed["integers"] = {};
  const text = expression.replace(/`\s*(-?[1-9]\d{15,})\s*`/g, (literal, digits: string, at: number) => {
    if (Number.isSafeInteger(Number(digits))) return literal;
    integers[`integer_${at}`] = exactNumber(digits);
    return `$integer_${at}`;
  });
  const result = { tree: compile(text), integers };
  parsed.set(expression, result);
  return result;
}

function unknownFunction(node: unknown): string | undefined {
  if (typeof node !== "object" || node === null) return undefined;
  const { type, name } = node as { type?: string; name: string };
  if (type === "Literal") return undefined;
  if (type === "Function" && !interpreter().runtime.isRegistered(name)) return name;
  return Object.values(node).map(unknownFunction).find(Boolean);
}

/** Why `expression` is not valid JMESPath, or undefined where it is. */
export function expressionProblem(expression: string): string | undefined {
  if (expression.length > MAX_EXPRESSION_LENGTH) return `it is longer than ${MAX_EXPRESSION_LENGTH} characters`;
  try {
    const name = unknownFunction(parse(expression).tree);
    return name && `there is no function ${name}()`;
  } catch (error) {
    return (error as Error).message;
  }
}

/** JMESPath, for `select` and for every expression in configuration. `variables` are read as `$name`. */
export function evaluate(expression: string, data: unknown, variables: Record<string, unknown> = {}): unknown {
  const { tree, integers } = parse(expression);
  return interpreter().run(tree, data ?? null, { ...variables, ...integers });
}

/** For a configured expression over a reply of any shape: where it cannot apply, it finds nothing. */
export function evaluateOrNull(expression: string, data: unknown, variables?: Record<string, unknown>): unknown {
  try {
    return evaluate(expression, data, variables);
  } catch {
    return null;
  }
}

/** JMESPath's idea of nothing. */
export function isBlank(value: unknown): boolean {
  return (
    value === undefined || value === null || value === "" || (typeof value === "object" && !Object.keys(value).length)
  );
}

export const isTruthy = (value: unknown): boolean => value !== false && !isBlank(value);
