// V8 compiles a function when it is first called, which is half the CPU of an isolate's first request. Cloudflare allows
// that request 10 ms, and the Worker's start a whole second. V8 compiles a function expression in parentheses together
// with the code around it, so this file puts the functions that requests use into that form. It also has their regular
// expressions compiled.
import { type Comment, type FunctionDeclaration, type Node, type Property, parse } from "acorn";
import { simple } from "acorn-walk";
import { transform } from "esbuild";

export const EAGER_FUNCTIONS_FILE = import.meta.filename;

/** The modules that a tool call runs. Pages, scripts and rarely used libraries are left to be compiled when needed. */
const EAGER_MODULES = [
  /^ src\/(?!web\/|scripts\/|config\/(?!merge|origins)|upstream\/mcp\/)/,
  /\/workers-oauth-provider\/|\/lru-cache\/|\/porter2\//,
  /\/zod\/v4\/core\/(core|parse|schemas|memoizer|util)\.js$/,
];

/** Replaces the code from `start` to `end`. */
interface Edit {
  start: number;
  end: number;
  text: string;
}

const insert = (position: number, text: string): Edit => ({ start: position, end: position, text });

function edited(code: string, { start, end }: Pick<Node, "start" | "end">, edits: Edit[]): string {
  let position = start;
  const pieces = edits
    .toSorted((a, b) => a.start - b.start || a.end - b.end)
    .map((edit) => {
      const piece = code.slice(position, edit.start) + edit.text;
      position = edit.end;
      return piece;
    });
  return pieces.join("") + code.slice(position, end);
}

const keywordOf = ({ async, generator }: { async: boolean; generator: boolean }) =>
  `${async ? "async " : ""}function${generator ? "*" : ""}`;

/** Turns `name(…) {…}` in an object into `name: (function (…) {…})`. A method that may use `super` must stay one. */
function methodEdits(code: string, { start, key, value, computed }: Property): Edit[] {
  if (value.type !== "FunctionExpression" || computed || /\bsuper\b/.test(code.slice(value.start, value.end)))
    return [];
  const text = `${code.slice(key.start, key.end)}: (${keywordOf(value)}`;
  return [{ start, end: value.start, text }, insert(value.end, ")")];
}

/** The edits that put every function inside a statement in parentheses, but for accessors and the methods of classes. */
function parenthesesIn(code: string, statement: Node): Edit[] {
  const functions = new Set<Node>();
  const edits: Edit[] = [];
  // The walk reaches a function before the property or method that holds it.
  simple(statement, {
    ArrowFunctionExpression: (node) => functions.add(node),
    FunctionExpression: (node) => functions.add(node),
    MethodDefinition: ({ value }) => functions.delete(value),
    Property(node) {
      if (node.type !== "Property" || (!node.method && node.kind === "init")) return;
      functions.delete(node.value);
      if (node.method) edits.push(...methodEdits(code, node as Property));
    },
  });
  return [...edits, ...[...functions].flatMap(({ start, end }) => [insert(start, "("), insert(end, ")")])];
}

function asVariable(code: string, declaration: FunctionDeclaration): string {
  const { id, end } = declaration;
  const rest = edited(code, { start: id.end, end }, parenthesesIn(code, declaration));
  return `var ${id.name} = (${keywordOf(declaration)}${rest});\n`;
}

/**
 * Source code that runs each regular expression, so that V8 compiles it. V8 uses the result for every equal one. It makes
 * bytecode on the first run, machine code on the second, and other machine code for text outside Latin-1.
 */
const warmUpSource = (patterns: Set<string>) =>
  `\nfor (const pattern of [${[...patterns].join()}]) for (const text of ["", "", "\\u3042"]) pattern.test(text);`;

/** Rewrites a bundle that still has esbuild's comment with each module's path, and then removes its whitespace. */
export async function withEagerFunctions(code: string): Promise<string> {
  const comments: Comment[] = [];
  const program = parse(code, { ecmaVersion: "latest", sourceType: "module", onComment: comments });
  const modulePaths = comments.filter(
    ({ type, start }) => type === "Line" && (start === 0 || code[start - 1] === "\n"),
  );
  const variables: string[] = [];
  const edits: Edit[] = [];
  const patterns = new Set<string>();
  for (const statement of program.body) {
    const path = modulePaths.findLast(({ start }) => start < statement.start)?.value ?? "";
    if (!EAGER_MODULES.some((pattern) => pattern.test(path))) continue;
    simple(statement, { Literal: ({ regex, start, end }) => regex && patterns.add(code.slice(start, end)) });
    if (statement.type === "FunctionDeclaration") {
      // A declared function can be called before its place in the file, so its variable goes to the top.
      variables.push(asVariable(code, statement));
      edits.push({ start: statement.start, end: statement.end, text: "" });
    } else edits.push(...parenthesesIn(code, statement));
  }
  const rewritten = variables.join("") + edited(code, { start: 0, end: code.length }, edits) + warmUpSource(patterns);
  return (await transform(rewritten, { minifyWhitespace: true, lineLimit: 200, logLevel: "silent" })).code;
}
