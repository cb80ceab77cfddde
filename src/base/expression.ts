import { LRUCache } from "lru-cache";
import { UnsupportedError } from "./expression/errors.ts";
import { Interpreter } from "./expression/interpreter.ts";
import type { Mistakes } from "./expression/mistakes.ts";
import { parse } from "./expression/parser.ts";
import type { Node } from "./expression/syntax.ts";

export { isBlank, isTruthy } from "./expression/values.ts";

const MAX_EXPRESSION_LENGTH = 2000;

const trees = new LRUCache<string, Node>({ max: 500 });

function parseCached(expression: string): Node {
  const cached = trees.get(expression);
  if (cached) return cached;
  const tree = parse(expression);
  trees.set(expression, tree);
  return tree;
}

/** The error that makes `expression` invalid whatever the data, or undefined where it is valid. */
export function validateExpression(expression: string): Error | undefined {
  if (expression.length > MAX_EXPRESSION_LENGTH)
    return new UnsupportedError(`it is longer than ${MAX_EXPRESSION_LENGTH} characters`);
  try {
    parseCached(expression);
    return undefined;
  } catch (error) {
    return error as Error;
  }
}

/** Why `expression` is not valid JMESPath, or undefined where it is. */
export const expressionProblem = (expression: string): string | undefined => validateExpression(expression)?.message;

/**
 * Evaluates JMESPath, for `select` and for every expression in configuration. `variables` are read as `$name`, and
 * `mistakes` collects what deserves a warning.
 */
export function evaluate(
  expression: string,
  data: unknown,
  variables: Record<string, unknown> = {},
  mistakes?: Mistakes,
): unknown {
  return new Interpreter(data, mistakes).run(parseCached(expression), variables);
}

/** Evaluates a configured expression over a reply of any shape. Where the expression cannot apply, the result is null. */
export function evaluateOrNull(
  expression: string,
  data: unknown,
  variables?: Record<string, unknown>,
  mistakes?: Mistakes,
): unknown {
  try {
    return evaluate(expression, data, variables, mistakes);
  } catch {
    return null;
  }
}
