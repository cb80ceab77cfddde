import { TooCostly } from "../../base/expression/interpreter.ts";
import { evaluate, expressionProblem, isBlank } from "../../base/expression.ts";
import { Failure } from "../../base/failure.ts";
import { isRecord } from "../../base/json.ts";
import type { Call } from "../../policy/call.ts";

const MAX_KEYS = 60;

const refusal = (path: string, expected: string, message: string) =>
  new Failure("schema_validation", message, { issues: [{ path, code: path, expected }] });

/** Refuses a bad `select`, `pages` or `cursor` before anything is sent. */
export function checkShaping({ request: { select, pages = 1, cursor }, route }: Call): void {
  const problem = select ? expressionProblem(select) : undefined;
  if (problem)
    throw refusal(
      "select",
      "JMESPath",
      `Nothing was sent: \`select\` is not valid JMESPath: ${problem}. An example: items[].{id: id, name: name}`,
    );
  if (route.effect === "write" && (cursor || pages > 1))
    throw refusal(
      cursor ? "cursor" : "pages",
      "none on a write",
      "Nothing was sent: a write has no pages to go on with. Leave out `pages` and `cursor`.",
    );
}

/** The paths that an expression could use, nearest the top first. */
function keysIn(data: unknown): string {
  const paths: string[] = [];
  const queue = [{ value: data, path: "" }];
  for (const { value, path } of queue) {
    if (paths.length >= MAX_KEYS) break;
    if (Array.isArray(value) && isRecord(value[0])) queue.push({ value: value[0], path: `${path}[]` });
    else if (isRecord(value))
      queue.push(
        ...Object.entries(value)
          .slice(0, MAX_KEYS)
          .map(([key, item]) => ({ value: item, path: path ? `${path}.${key}` : key })),
      );
    else paths.push(Array.isArray(value) ? `${path}[]` : path);
  }
  return paths.join(", ").slice(0, 1200) || "no keys";
}

/** A hash of missing fields is as empty as no row at all. */
function isNothing(value: unknown): boolean {
  if (Array.isArray(value)) return value.every(isNothing);
  return isRecord(value) ? Object.values(value).every((item) => item === null) : value === null;
}

export function applySelect(expression: string, data: unknown): { data: unknown; warning?: string; empty: boolean } {
  try {
    const selected = evaluate(expression, data);
    if (!isNothing(selected)) return { data: selected, empty: false };
    return {
      data: selected,
      empty: isBlank(selected),
      warning: `\`select\` matched nothing. The reply has: ${keysIn(data)}`,
    };
  } catch (error) {
    if (error instanceof TooCostly || error instanceof RangeError)
      throw new Failure("too_large", "`select` takes too much work on this reply. Simplify it, or fetch less.");
    throw refusal(
      "select",
      "an expression that fits the reply",
      `\`select\` cannot be applied: ${(error as Error).message.slice(0, 200)}. The reply has: ${keysIn(data)}`,
    );
  }
}
