import { type compile, type JSONValue, TreeInterpreter } from "@jmespath-community/jmespath";
import { compareNumbers, isExactNumber, isNumeric, isRecord, own, textOf } from "../json.ts";
import { FUNCTIONS } from "./functions.ts";

export type Node = ReturnType<typeof compile>;
type Visited = ReturnType<(typeof TreeInterpreter)["visit"]>;

const MAX_STEPS = 3_000_000;
const CHARACTERS_A_STEP = 8;
const SHALLOW_FUNCTIONS = new Set(["length", "not_null", "to_array", "type", "lookup"]);

export class TooCostly extends Error {}

const ORDERS: Record<string, number[]> = { EQ: [0], NE: [-1, 1], GT: [1], GTE: [0, 1], LT: [-1], LTE: [-1, 0] };

// The library exports only an instance.
const Base = TreeInterpreter.constructor as new () => typeof TreeInterpreter;

/** The library's interpreter with a budget, variables from outside, and numbers of any length. */
export class Interpreter extends Base {
  #steps = 0;
  #variables: Record<string, unknown> = {};

  constructor() {
    super();
    for (const [name, { types, run }] of Object.entries(FUNCTIONS)) {
      const signature = types.map((allowed) => ({ types: allowed }));
      this.runtime.registerFunction(name, (args) => run(...(args as never[])) as JSONValue, signature);
    }
  }

  run(tree: Node, data: unknown, variables: Record<string, unknown>): unknown {
    this.#steps = 0;
    this.#variables = variables;
    const result = this.search(tree, data as JSONValue);
    // `[@, @]` doubles a result without copying it, so its true size shows only when it is walked.
    if (tree.type !== "Field" && tree.type !== "Current") this.#weigh(result);
    return result;
  }

  #spend(steps: number): void {
    this.#steps += steps;
    if (this.#steps > MAX_STEPS) throw new TooCostly("it takes too many steps");
  }

  #weigh(value: unknown): void {
    this.#spend(typeof value === "string" ? 1 + value.length / CHARACTERS_A_STEP : 1);
    if (typeof value === "object" && value !== null) for (const item of Object.values(value)) this.#weigh(item);
  }

  #let(node: Extract<Node, { type: "LetExpression" }>, value: Visited): Visited {
    const outer = this.#variables;
    const bound = node.bindings.map(({ variable, reference }) => [variable, this.visit(reference, value)]);
    this.#variables = { ...outer, ...Object.fromEntries(bound) };
    const result = this.visit(node.expression, value);
    this.#variables = outer;
    return result;
  }

  #compare(node: Extract<Node, { type: "Comparator" }>, value: Visited): Visited {
    const [left, right] = [this.visit(node.left, value), this.visit(node.right, value)];
    const order = ORDERS[node.name] ?? [];
    if (isNumeric(left) && isNumeric(right)) return order.includes(compareNumbers(left, right));
    // Dates are text, and a filter on them that silently matched nothing would pass for an answer.
    const asText = [left, right].every((side) => typeof side === "string" || isExactNumber(side));
    if (asText) return order.includes(Number(textOf(left) > textOf(right)) - Number(textOf(left) < textOf(right)));
    if (typeof left === "object" && typeof right === "object") this.#weigh(left);
    const literal = (side: Visited) => ({ type: "Literal", value: side as JSONValue }) as const;
    return super.visit({ ...node, left: literal(left), right: literal(right) }, value);
  }

  #call({ name, children }: Extract<Node, { type: "Function" }>, value: Visited): Visited {
    const args = children.map((child) => this.visit(child, value));
    const size = (at: number) => (args[at] as { length?: number } | null)?.length ?? 0;
    if (name === "to_string" || name === "tree_text") this.#weigh(args);
    else if (name === "lookup") this.#spend(1);
    else if (!SHALLOW_FUNCTIONS.has(name) || typeof args[0] === "string")
      for (const arg of args) this.#spend(isRecord(arg) ? Object.keys(arg).length : 1 + size(args.indexOf(arg)) / 4);
    if (name === "pad_left" || name === "pad_right") this.#spend(Math.abs(Number(args[1])) / CHARACTERS_A_STEP || 0);
    if (name === "replace") this.#spend((size(0) / (size(1) || 1)) * (size(2) / CHARACTERS_A_STEP));
    if (name === "join") this.#weigh(args[1]);
    if (name === "join") this.#spend((size(0) * size(1)) / CHARACTERS_A_STEP);
    if (name === "contains" && Array.isArray(args[0]) && isExactNumber(args[1]))
      return args[0].some((item) => textOf(item) === textOf(args[1]));
    const result = this.runtime.callFunction(name, args);
    if (name === "sum" && Math.abs(result as number) > Number.MAX_SAFE_INTEGER)
      throw new Error("the total is too large to be exact");
    return result;
  }

  override visit(node: Node, value: Visited): Visited {
    this.#spend(1);
    switch (node.type) {
      case "Field":
        return isRecord(value) ? ((own(value as Record<string, JSONValue>, node.name) ?? null) as Visited) : null;
      case "Variable":
        if (!Object.hasOwn(this.#variables, node.name)) throw new Error(`there is no variable $${node.name}`);
        return (this.#variables[node.name] ?? null) as Visited;
      case "LetExpression":
        return this.#let(node, value);
      case "Comparator":
        return this.#compare(node, value);
      case "Function":
        return this.#call(node, value);
      case "Flatten": {
        const lists = this.visit(node.child, value);
        if (!Array.isArray(lists)) return null;
        for (const list of lists) this.#spend(Array.isArray(list) ? list.length : 1);
        return lists.flat() as Visited;
      }
      case "Slice":
        this.#spend((value as { length?: number } | null)?.length ?? 0);
        return super.visit(node, value);
      default:
        return super.visit(node, value);
    }
  }
}
