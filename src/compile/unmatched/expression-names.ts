// Finds the names in a valid JMESPath expression, so that the build can look them up in a document.

const QUOTED = String.raw`"(?:[^"\\]|\\.)*"`;
const NAME = String.raw`(?:[A-Za-z_]\w*|${QUOTED})`;
const INDEX = String.raw`\[(?:-?\d+|\*)?\]`;
const STEPS = String.raw`(?:\.${NAME}|${INDEX})*`;
const PLAIN_PATH = new RegExp(`^(?:${NAME}|${INDEX})${STEPS}$`);
// A literal, or a variable or name with the steps after it and the sign that makes it a function or a key.
const TERM = new RegExp(String.raw`'(?:[^'\\]|\\.)*'|\x60[^\x60]*\x60|(\$?${NAME}${STEPS})\s*([(:])?`, "g");

const keysIn = (path: string): string[] =>
  Array.from(path.matchAll(new RegExp(NAME, "g")), ([name]) => (name.startsWith('"') ? JSON.parse(name) : name));

/** The keys of an expression that is only a path, such as `data.items[-1].id`. */
export const plainPathOf = (expression: string): string[] | undefined =>
  PLAIN_PATH.test(expression.trim()) ? keysIn(expression) : undefined;

/** The paths that an expression reads from its input. Variables, and keys that it makes itself, are left out. */
export function pathsIn(expression: string): string[][] {
  const terms = Array.from(expression.matchAll(TERM), ([, path = "$", sign]) => ({ path, sign }));
  const ownKeys = new Set(terms.flatMap(({ path, sign }) => (sign === ":" ? keysIn(path) : [])));
  return terms
    .filter(({ path, sign }) => !sign && !path.startsWith("$") && path !== "let" && path !== "in")
    .map(({ path }) => keysIn(path))
    .filter((keys) => !keys.some((key) => ownKeys.has(key)));
}
