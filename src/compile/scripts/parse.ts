// Reads a script's file, and finds what can be known of it without running it.
import { readFileSync } from "node:fs";
import { type AnyNode, type CallExpression, type Node, type Pattern, type Program, parse } from "acorn";
import { simple as walk } from "acorn-walk";
import { UserError } from "../../base/user-error.ts";
import { decodeFile } from "../config/layer.ts";

// The gateway refuses longer code.
const MAX_LENGTH = 100_000;
const VERBS = ["get", "post", "put", "patch", "delete"];

/** A call of `api` whose path is written out. */
export interface WrittenCall {
  line: number;
  /** Several where the options are computed, and may hold `method`. */
  methods: string[];
  /** The path's text. It has several pieces where values are put in between them. */
  pieces: string[];
  service?: string;
}

export interface ParsedScript {
  file: string;
  code: string;
  calls: WrittenCall[];
  /** The fields of `input` that it reads by name. */
  inputs: { name: string; line: number }[];
}

const lineOf = ({ loc }: Node) => loc?.start.line ?? 1;
const isName = (node: AnyNode | null | undefined, name: string) => node?.type === "Identifier" && node.name === name;
const textOf = (node?: AnyNode) =>
  node?.type === "Literal" && typeof node.value === "string" ? node.value : undefined;
const keyOf = (key: AnyNode, computed: boolean) => (!computed && key.type === "Identifier" ? key.name : textOf(key));

function readCode(file: string): string {
  let bytes: Buffer;
  try {
    bytes = readFileSync(file);
  } catch (error) {
    throw new UserError(`${file} cannot be read (${(error as NodeJS.ErrnoException).code}). Correct its path.`);
  }
  const code = decodeFile(bytes, file);
  if (code.trim() === "") throw new UserError(`${file} is empty. Write the script in it.`);
  if (code.length > MAX_LENGTH) throw new UserError(`${file} has over ${MAX_LENGTH} characters. Shorten it.`);
  return code;
}

function parseBody(file: string, code: string): Program {
  const asFunctionBody = { allowReturnOutsideFunction: true, allowAwaitOutsideFunction: true, allowHashBang: false };
  try {
    return parse(code, { ecmaVersion: 2025, locations: true, ...asFunctionBody });
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    const { line } = (error as SyntaxError & { loc: { line: number } }).loc;
    const problem = error.message.replace(/ \(\d+:\d+\)$/, "");
    throw new UserError(`${file}:${line}: ${problem}. A script is the body of an async JavaScript function.`);
  }
}

function writtenCall(node: CallExpression): WrittenCall | undefined {
  const { callee } = node;
  const [path, options] = node.arguments;
  if (callee.type !== "MemberExpression" || !isName(callee.object, "api")) return undefined;
  const verb = keyOf(callee.property, callee.computed) ?? "";
  const isList = verb === "all" || verb === "rows";
  const pieces = path?.type === "TemplateLiteral" ? path.quasis.map(({ value }) => value.cooked) : [textOf(path)];
  if (!(isList || VERBS.includes(verb)) || !pieces.every((piece) => typeof piece === "string")) return undefined;

  const fields = options?.type === "ObjectExpression" ? options.properties : [];
  const option = (name: string) =>
    fields.flatMap((field) =>
      field.type === "Property" && keyOf(field.key, field.computed) === name ? [field.value] : [],
    )[0];
  const isComputed = (options && options.type !== "ObjectExpression") || fields.some(({ type }) => type !== "Property");
  const method = isList ? textOf(option("method")) : verb;
  const methods = method ? [method.toUpperCase()] : isComputed || option("method") ? ["GET", "POST"] : ["GET"];
  return { line: lineOf(node), methods, pieces, service: textOf(option("service")) };
}

/** Throws a `UserError` that names the line of a syntax error. */
export function parseScript(file: string): ParsedScript {
  const code = readCode(file);
  const calls: WrittenCall[] = [];
  const inputs: ParsedScript["inputs"] = [];
  const variables = new Set<string>();
  function noteInput(key: AnyNode, computed: boolean) {
    const name = keyOf(key, computed);
    if (name !== undefined) inputs.push({ name, line: lineOf(key) });
  }
  walk(parseBody(file, code), {
    Pattern(node: Pattern) {
      if (node.type === "Identifier") variables.add(node.name);
    },
    CallExpression(node) {
      const call = writtenCall(node);
      if (call) calls.push(call);
    },
    MemberExpression({ object, property, computed }) {
      if (isName(object, "input")) noteInput(property, computed);
    },
    VariableDeclarator({ id, init }) {
      if (id.type !== "ObjectPattern" || !isName(init, "input")) return;
      for (const field of id.properties) if (field.type === "Property") noteInput(field.key, field.computed);
    },
  });
  // Where the script has a variable of its own by one of these names, a use of the name may mean that variable.
  return { file, code, calls: variables.has("api") ? [] : calls, inputs: variables.has("input") ? [] : inputs };
}
