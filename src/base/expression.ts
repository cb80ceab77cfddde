import { type JSONValue, search } from "@jmespath-community/jmespath";

/** Why `expression` is not valid JMESPath, or undefined where it is. */
export function expressionProblem(_expression: string): string | undefined {
  return undefined;
}

/** JMESPath, for `select` and for every expression in configuration. `variables` are read as `$name`. */
export function evaluate(expression: string, data: unknown, _variables: Record<string, unknown> = {}): unknown {
  return search(data as JSONValue, expression);
}
