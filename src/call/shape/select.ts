import { type ExpressionError, TooCostlyError, UnsupportedError } from "../../base/expression/errors.ts";
import { type DataFacts, Mistakes } from "../../base/expression/mistakes.ts";
import { evaluate, isBlank, validateExpression } from "../../base/expression.ts";
import { Failure } from "../../base/failure.ts";
import { isRecord } from "../../base/json.ts";
import type { Call } from "../../policy/call.ts";

const MAX_LISTED_PATHS = 60;

export interface SelectOptions extends DataFacts {
  /** Returns advice on what to use instead of `select`. It is called only where `select` cannot do the job. */
  advice?: () => string;
}

export interface Selection {
  data: unknown;
  /** Likely mistakes in the expression. An expression that rightly finds nothing has none. */
  warnings: string[];
  /** The result holds no value but null, as in `[]` or `[{"id": null}]`. */
  matchedNothing: boolean;
  /** The result itself is null, `[]` or `{}`. */
  empty: boolean;
}

const refusal = (path: string, expected: string, message: string) =>
  new Failure("schema_validation", message, { issues: [{ path, code: path, expected }] });

const withAdvice = (message: string, advice: string | undefined) => (advice ? `${message} ${advice}` : message);

/** Refuses a bad `select`, `pages` or `cursor` before anything is sent. `advice` is as in `SelectOptions`. */
export function checkShaping({ request: { select, pages = 1, cursor }, route }: Call, advice?: () => string): void {
  const error = select ? validateExpression(select) : undefined;
  if (error) {
    const message = `Nothing was sent: \`select\` is not valid JMESPath: ${error.message}.`;
    const nextStep = (error instanceof UnsupportedError && advice?.()) || "An example: items[].{id: id, name: name}";
    throw refusal("select", "JMESPath", `${message} ${nextStep}`);
  }
  if (route.effect === "write" && (cursor || pages > 1))
    throw refusal(
      cursor ? "cursor" : "pages",
      "none on a write",
      "Nothing was sent: a write has no pages to go on with. Leave out `pages` and `cursor`.",
    );
}

/** Lists the paths that an expression could use, the shallowest first. */
function listPaths(data: unknown): string {
  const paths: string[] = [];
  const queue = [{ value: data, path: "" }];
  for (const { value, path } of queue) {
    if (paths.length >= MAX_LISTED_PATHS) break;
    if (Array.isArray(value) && isRecord(value[0])) queue.push({ value: value[0], path: `${path}[]` });
    else if (isRecord(value))
      queue.push(
        ...Object.entries(value)
          .slice(0, MAX_LISTED_PATHS)
          .map(([key, item]) => ({ value: item, path: path ? `${path}.${key}` : key })),
      );
    else paths.push(Array.isArray(value) ? `${path}[]` : path);
  }
  return paths.join(", ").slice(0, 1200) || "no keys";
}

/** An object whose fields are all null counts as nothing, because that is what missing fields give. */
function isNothing(value: unknown): boolean {
  if (Array.isArray(value)) return value.every(isNothing);
  return isRecord(value) ? Object.values(value).every((item) => item === null) : value === null;
}

function warningsFor(mistakes: Mistakes, data: unknown, matchedNothing: boolean): string[] {
  const found = mistakes.list();
  // Where nothing matched, the list of paths says more than the name of a field that resembles none of them.
  const named = matchedNothing ? found.filter(({ isVague }) => !isVague) : found;
  const warnings = named.map(({ message }) => `\`select\` ${message}`);
  if (matchedNothing && found.length > 0)
    warnings.push(`\`select\` matched nothing. The reply has: ${listPaths(data)}`);
  else if (found.some(({ isVague }) => isVague)) warnings.push(`The reply has: ${listPaths(data)}`);
  return warnings;
}

/** Evaluates an agent's expression over a reply, and watches for likely mistakes in it. */
export function applySelect(expression: string, data: unknown, { advice, ...facts }: SelectOptions = {}): Selection {
  const mistakes = new Mistakes(data, facts);
  try {
    const selected = evaluate(expression, data, {}, mistakes);
    const matchedNothing = isNothing(selected);
    const warnings = warningsFor(mistakes, data, matchedNothing);
    return { data: selected, warnings, matchedNothing, empty: matchedNothing && isBlank(selected) };
  } catch (error) {
    if (error instanceof TooCostlyError || error instanceof RangeError)
      throw new Failure(
        "too_large",
        withAdvice("`select` takes too much work on this reply. Simplify it, or fetch less.", advice?.()),
      );
    const [cause] = mistakes.list().filter(({ isVague }) => !isVague);
    const { message, got } = error as ExpressionError;
    const problem = `${message.slice(0, 200)}${got ? `, and got ${got}` : ""}.${cause ? ` It ${cause.message}` : ""}`;
    throw refusal(
      "select",
      "an expression that fits the reply",
      `\`select\` cannot be applied: ${problem} The reply has: ${listPaths(data)}`,
    );
  }
}
