import { isExactNumber, isNumeric, isRecord } from "../json.ts";
import { Budget, LARGE_OBJECT_KEYS } from "./budget.ts";
import { Calculator, readNumber } from "./decimal.ts";
import { ExpressionError } from "./errors.ts";
import { callFunction } from "./functions.ts";
import type { Mistakes } from "./mistakes.ts";
import type { Node, NodeOf, Slice } from "./syntax.ts";
import { compare, describe, isEqual, isTruthy, type Sortable, shorten } from "./values.ts";

/** The variables of one `let`, or those that the caller gave. */
interface Scope {
  variables: Record<string, unknown>;
  outer?: Scope;
}

const HOLDS_FOR_ORDER = { "<": [-1], "<=": [-1, 0], ">": [1], ">=": [0, 1] };

/** As in Python: negative positions count from the end, and a negative step goes backwards. */
function slice<Item>(items: Item[], { start, stop, step = 1 }: Slice): Item[] {
  if (step === 0) throw new ExpressionError("the step of a slice cannot be 0");
  const [lowest, highest] = step > 0 ? [0, items.length] : [-1, items.length - 1];
  const clamp = (index: number) => Math.min(Math.max(index < 0 ? index + items.length : index, lowest), highest);
  const from = start === undefined ? (step > 0 ? lowest : highest) : clamp(start);
  const to = stop === undefined ? (step > 0 ? highest : lowest) : clamp(stop);
  const picked: Item[] = [];
  for (let index = from; step > 0 ? index < to : index > to; index += step) picked.push(items[index] as Item);
  return picked;
}

/** Whether a node only points into the data, so that its result cannot be larger than the data. */
function isPath(node: Node): boolean {
  if (node.type === "child") return isPath(node.left) && isPath(node.right);
  return node.type === "field" || node.type === "current";
}

/** Evaluates one expression over one value. */
export class Interpreter {
  readonly #budget = new Budget();
  readonly #calculator = new Calculator(this.#budget);
  readonly #root: unknown;
  readonly #mistakes: Mistakes | undefined;
  /** Finding out whether an object is empty lists all its keys, so the answer for a large one is kept. */
  #largeObjects?: Set<object>;

  constructor(root: unknown, mistakes?: Mistakes) {
    this.#root = root ?? null;
    this.#mistakes = mistakes;
  }

  run(tree: Node, variables: Record<string, unknown>): unknown {
    const result = this.#visit(tree, this.#root, { variables });
    if (!isPath(tree)) this.#budget.spendOnWhole(result);
    return result;
  }

  #visit(node: Node, value: unknown, scope: Scope): unknown {
    this.#budget.spend(1);
    switch (node.type) {
      case "current":
        return value ?? null;
      case "root":
        return this.#root;
      case "literal":
        return node.value;
      case "field": {
        const found = isRecord(value) && Object.hasOwn(value, node.name);
        this.#mistakes?.noteField(node, value, found);
        return found ? (value[node.name] ?? null) : null;
      }
      case "variable":
        return this.#variable(node.name, scope);
      case "child": {
        const parent = this.#visit(node.left, value, scope);
        return parent === null ? null : this.#visit(node.right, parent, scope);
      }
      case "pipe":
        return this.#visit(node.right, this.#visit(node.left, value, scope), scope);
      case "or":
      case "and": {
        const left = this.#visit(node.left, value, scope);
        const decides = this.#isTruthy(left) === (node.type === "or");
        if (decides) return left;
        if (node.type === "or" && isPath(node.right)) this.#mistakes?.noteAlternative(node.left);
        return this.#visit(node.right, value, scope);
      }
      case "not":
        return !this.#holds(node.operand, value, scope);
      case "conditional":
        return this.#visit(this.#holds(node.condition, value, scope) ? node.ifTrue : node.ifFalse, value, scope);
      case "comparison":
        return this.#compare(node, this.#visit(node.left, value, scope), this.#visit(node.right, value, scope));
      case "arithmetic":
        return this.#calculate(node, this.#visit(node.left, value, scope), this.#visit(node.right, value, scope));
      case "index": {
        const list = this.#visit(node.left, value, scope);
        if (Array.isArray(list)) return list.at(node.index) ?? null;
        this.#mistakes?.noteWrongContainer(node.text, list, "a list");
        return null;
      }
      case "projection":
        return this.#project(node, this.#visit(node.left, value, scope), scope);
      case "list":
        return node.items.map((item) => this.#visit(item, value, scope));
      case "object":
        return this.#object(node.entries, value, scope);
      case "call": {
        const args = node.args.map((argument) => this.#visit(argument, value, scope));
        const context = {
          budget: this.#budget,
          calculator: this.#calculator,
          mistakes: this.#mistakes,
          text: node.text,
        };
        return callFunction(node.name, args, context);
      }
      case "reference":
        return (item: unknown) => this.#visit(node.body, item, scope);
      case "let":
        return this.#visit(node.body, value, { variables: this.#object(node.bindings, value, scope), outer: scope });
    }
  }

  #variable(name: string, scope: Scope | undefined): unknown {
    if (!scope) throw new ExpressionError(`there is no variable $${name}`);
    if (Object.hasOwn(scope.variables, name)) return scope.variables[name] ?? null;
    this.#budget.spend(0.25);
    return this.#variable(name, scope.outer);
  }

  #object(entries: [string, Node][], value: unknown, scope: Scope): Record<string, unknown> {
    return Object.fromEntries(entries.map(([key, node]) => [key, this.#visit(node, value, scope)]));
  }

  #holds(condition: Node, value: unknown, scope: Scope): boolean {
    return this.#isTruthy(this.#visit(condition, value, scope));
  }

  #isTruthy(value: unknown): boolean {
    if (value === "false")
      this.#mistakes?.reportMiscompared(
        "a condition",
        () => `is the text "false", and so holds. Compare it: x == 'true'.`,
      );
    if (!isRecord(value)) return isTruthy(value);
    if (this.#largeObjects?.has(value)) return true;
    const size = Object.keys(value).length;
    this.#budget.spendOnKeys(size);
    if (size > LARGE_OBJECT_KEYS) {
      this.#largeObjects ??= new Set();
      this.#largeObjects.add(value);
    }
    return size > 0;
  }

  #compare({ operator, text }: NodeOf<"comparison">, left: unknown, right: unknown): boolean | null {
    if (operator === "==" || operator === "!=") {
      const equal = isEqual(left, right, this.#budget);
      if (!equal) this.#mistakes?.checkUnequal(text, left, right);
      return equal === (operator === "==");
    }
    const [a, b] = [this.#asOperand(left, right), this.#asOperand(right, left)];
    // JMESPath orders only numbers. Dates are text, though, and a filter on them that matched nothing would mislead.
    const areText = typeof a === "string" && typeof b === "string";
    if (!areText && !(isNumeric(a) && isNumeric(b))) {
      this.#mistakes?.noteUnordered(text, left, right);
      return null;
    }
    const orders = HOLDS_FOR_ORDER[operator];
    const holds = orders.includes(compare(a as Sortable, b as Sortable, this.#budget));
    if (areText) this.#mistakes?.checkTextComparison(text, a, b, (order) => orders.includes(order) === holds);
    return holds;
  }

  /** Beside a long id, text is read as a number, because many clients can write such an id in no other way. */
  #asOperand(value: unknown, other: unknown): unknown {
    if (typeof value !== "string" || !isExactNumber(other)) return value;
    this.#budget.spendOnTopLevel(value);
    return readNumber(value);
  }

  #calculate({ operator, text }: NodeOf<"arithmetic">, left: unknown, right: unknown): unknown {
    if (isNumeric(left) && isNumeric(right)) return this.#calculator.calculate(operator, left, right);
    throw new ExpressionError(`${shorten(text, 80)} needs numbers`, describe(isNumeric(left) ? right : left));
  }

  #project(node: NodeOf<"projection">, source: unknown, scope: Scope): unknown {
    if (node.items.type === "slice" && typeof source === "string") {
      this.#budget.spend(source.length / 2);
      return this.#visit(node.right, slice([...source], node.items).join(""), scope);
    }
    const items = this.#pickItems(node, source, scope);
    if (!items) {
      this.#mistakes?.noteWrongContainer(node.text, source, node.items.type === "values" ? "an object" : "a list");
      return null;
    }
    if (node.items.type === "filter") this.#mistakes?.checkFilter(node.text, node.items.condition);
    const results: unknown[] = [];
    for (const item of items) {
      const result = this.#visit(node.right, item, scope);
      if (result !== null) results.push(result);
    }
    if (results.length < items.length) this.#mistakes?.noteDroppedRows(results, items.length - results.length);
    return results;
  }

  /** Undefined where `source` is not the kind of value that the projection goes through. */
  #pickItems({ items }: NodeOf<"projection">, source: unknown, scope: Scope): unknown[] | undefined {
    if (items.type === "values") {
      if (!isRecord(source)) return undefined;
      this.#budget.spendOnTopLevel(source);
      return Object.values(source);
    }
    if (!Array.isArray(source)) return undefined;
    if (items.type === "filter") return source.filter((item) => this.#holds(items.condition, item, scope));
    if (items.type === "slice") return slice(source, items);
    if (items.type === "all") return source;
    for (const item of source) this.#budget.spend(Array.isArray(item) ? 1 + item.length : 1);
    return source.flat();
  }
}
