import { nearest } from "../nearest.ts";
import { type ExpressionError, UnsupportedError } from "./errors.ts";
import { FUNCTIONS } from "./functions.ts";
import { syntaxError, type Token, tokenize } from "./lexer.ts";
import type { ArithmeticOperator, ComparisonOperator, ItemSelector, Node, Slice } from "./syntax.ts";

/** How tightly each kind of operator binds, loosest first. */
const POWER = {
  pipe: 1,
  conditional: 2,
  or: 3,
  and: 4,
  comparison: 5,
  sum: 6,
  product: 7,
  flatten: 9,
  wildcard: 20,
  filter: 21,
  dot: 40,
  index: 55,
};

const COMPARISONS = ["==", "!=", "<", "<=", ">", ">="];

const POWER_OF_TOKEN: Record<string, number> = {
  "|": POWER.pipe,
  "?": POWER.conditional,
  "||": POWER.or,
  "&&": POWER.and,
  ...Object.fromEntries(COMPARISONS.map((operator) => [operator, POWER.comparison])),
  ...Object.fromEntries(["+", "-"].map((operator) => [operator, POWER.sum])),
  ...Object.fromEntries(["*", "×", "/", "//", "%"].map((operator) => [operator, POWER.product])),
  "[]": POWER.flatten,
  "[?": POWER.filter,
  ".": POWER.dot,
  "[": POWER.index,
};

const LOGICAL_TYPES = { "|": "pipe", "||": "or", "&&": "and" } as const;
const CURRENT: Node = { type: "current" };
const ZERO: Node = { type: "literal", value: 0 };

/** A precedence-climbing (Pratt) parser for JMESPath Community. A `start` is where a node begins in the source. */
class Parser {
  readonly #source: string;
  readonly #tokens: Token[];
  #position = 0;

  constructor(source: string) {
    this.#source = source;
    this.#tokens = tokenize(source);
  }

  parse(): Node {
    const tree = this.#expression();
    this.#expect("end");
    return tree;
  }

  #peek(ahead = 0): Token {
    return this.#tokens[Math.min(this.#position + ahead, this.#tokens.length - 1)] as Token;
  }

  #next(): Token {
    const token = this.#peek();
    this.#position++;
    return token;
  }

  #accept(type: string): boolean {
    const found = this.#peek().type === type;
    if (found) this.#position++;
    return found;
  }

  #expect(...types: string[]): Token {
    if (!types.includes(this.#peek().type)) throw this.#unexpected(this.#peek());
    return this.#next();
  }

  #unexpected({ type, start, end }: Token): ExpressionError {
    const text = this.#source.slice(start, end).slice(0, 40);
    if (type === "end") return syntaxError("the expression ends too soon", start);
    if (type === "number") return syntaxError(`a number needs backticks, as in \`${text}\``, start);
    if (type === "=") return syntaxError("write == to compare", start);
    return syntaxError(`${text} is not expected`, start);
  }

  #textFrom(start: number): string {
    return this.#source.slice(start, this.#peek(-1).end);
  }

  /** Reads on for as long as operators bind more tightly than `power`. */
  #expression(power = 0): Node {
    const { start } = this.#peek();
    let node = this.#operand();
    while ((POWER_OF_TOKEN[this.#peek().type] ?? 0) > power) node = this.#operator(node, start);
    return node;
  }

  #operand(): Node {
    const { type, start } = this.#peek();
    if (type === "[]" || type === "[?" || this.#atIndex()) return this.#operator(CURRENT, start);
    const token = this.#next();
    const name = token.value as string;
    switch (type) {
      case "name":
        if (name === "let" && this.#peek().type === "variable") return this.#let();
        return this.#accept("(") ? this.#call(name, start) : { type: "field", name, quoted: false };
      case "quoted":
        return { type: "field", name, quoted: true };
      case "variable":
        return { type: "variable", name };
      case "literal":
        return { type: "literal", value: token.value };
      case "@":
        return CURRENT;
      case "$":
        return { type: "root" };
      case "&":
        return { type: "reference", body: this.#expression() };
      case "!":
        return { type: "not", operand: this.#expression(POWER.product) };
      case "+":
      case "-":
        return this.#arithmetic(ZERO, type, POWER.product, start);
      case "*":
        return this.#projection(CURRENT, { type: "values" }, POWER.wildcard, start);
      case "[":
        return this.#list();
      case "{":
        return this.#object();
      case "(": {
        const inner = this.#expression();
        this.#expect(")");
        return inner;
      }
      default:
        throw this.#unexpected(token);
    }
  }

  #operator(left: Node, start: number): Node {
    const { type } = this.#next();
    const power = POWER_OF_TOKEN[type] ?? 0;
    switch (type) {
      case ".":
        if (this.#accept("*")) return this.#projection(left, { type: "values" }, POWER.filter, start);
        return { type: "child", left, right: this.#afterDot(power) };
      case "[":
        return this.#index(left, start);
      case "[]":
        return this.#projection(left, { type: "flatten" }, power, start);
      case "[?": {
        const condition = this.#expression();
        this.#expect("]");
        return this.#projection(left, { type: "filter", condition }, power, start);
      }
      case "?": {
        const ifTrue = this.#expression();
        this.#expect(":");
        return { type: "conditional", condition: left, ifTrue, ifFalse: this.#expression() };
      }
      case "|":
      case "||":
      case "&&":
        return { type: LOGICAL_TYPES[type], left, right: this.#expression(power) };
      default: {
        if (!COMPARISONS.includes(type)) return this.#arithmetic(left, type, power, start);
        const right = this.#expression(power);
        return { type: "comparison", operator: type as ComparisonOperator, left, right, text: this.#textFrom(start) };
      }
    }
  }

  #arithmetic(left: Node, symbol: string, power: number, start: number): Node {
    const right = this.#expression(power);
    const operator = (symbol === "×" ? "*" : symbol) as ArithmeticOperator;
    return { type: "arithmetic", operator, left, right, text: this.#textFrom(start) };
  }

  #afterDot(power: number): Node {
    if (this.#accept("[")) return this.#list();
    if (this.#accept("{")) return this.#object();
    const token = this.#peek();
    if (token.type === "number")
      throw syntaxError("write [0] for an index, or double quotes around a field name that is a number", token.start);
    if (token.type === "(") throw syntaxError("write map(&(a + b), rows) to calculate for each row", token.start);
    if (!["name", "quoted", "*"].includes(token.type)) throw this.#unexpected(token);
    return this.#expression(power);
  }

  #projection(left: Node, items: ItemSelector, power: number, start: number): Node {
    const text = this.#textFrom(start);
    let right = CURRENT;
    if (this.#accept(".")) right = this.#afterDot(power);
    else if (["[", "[?"].includes(this.#peek().type)) right = this.#expression(power);
    // `rows[].price * quantity` multiplies within each row. Multiplying the whole list could only fail.
    while (items.type === "flatten" && this.#accept("*")) right = this.#arithmetic(right, "*", POWER.product, start);
    return { type: "projection", left, items, right, text };
  }

  /** Whether the next `[` opens an index, a slice or `[*]`, and not a list. */
  #atIndex(): boolean {
    if (this.#peek().type !== "[") return false;
    const { type } = this.#peek(1);
    return type === "number" || type === ":" || (type === "*" && this.#peek(2).type === "]");
  }

  #index(left: Node, start: number): Node {
    if (this.#accept("*")) {
      this.#expect("]");
      return this.#projection(left, { type: "all" }, POWER.wildcard, start);
    }
    const first = this.#optionalInteger();
    if (first !== undefined && this.#accept("]"))
      return { type: "index", left, index: first, text: this.#textFrom(start) };
    this.#expect(":");
    const slice: Slice = { type: "slice", start: first, stop: this.#optionalInteger() };
    if (this.#accept(":")) slice.step = this.#optionalInteger();
    this.#expect("]");
    return this.#projection(left, slice, POWER.wildcard, start);
  }

  #optionalInteger(): number | undefined {
    const { type, value } = this.#peek();
    return type === "number" && Number.isInteger(value) ? (this.#next().value as number) : undefined;
  }

  /** Reads items until `acceptEnd` holds. The commas between them are optional. */
  #sequence<Item>(acceptEnd: () => boolean, readItem: () => Item): Item[] {
    const items: Item[] = [];
    while (!acceptEnd()) {
      items.push(readItem());
      this.#accept(",");
    }
    return items;
  }

  #expressionsUntil(closer: string): Node[] {
    return this.#sequence(
      () => this.#accept(closer),
      () => this.#expression(),
    );
  }

  /** `key: value` in an object, or `$name = value` in a `let`. */
  #namedExpression(nameTypes: string[], separator: string): [string, Node] {
    const name = this.#expect(...nameTypes).value as string;
    this.#expect(separator);
    return [name, this.#expression()];
  }

  #list(): Node {
    return { type: "list", items: this.#expressionsUntil("]") };
  }

  #object(): Node {
    const entries = this.#sequence(
      () => this.#accept("}"),
      () => this.#namedExpression(["name", "quoted"], ":"),
    );
    return { type: "object", entries };
  }

  #let(): Node {
    const bindings = this.#sequence(
      () => this.#peek().value === "in" && this.#accept("name"),
      () => this.#namedExpression(["variable"], "="),
    );
    return { type: "let", bindings, body: this.#expression() };
  }

  #call(name: string, start: number): Node {
    if (!Object.hasOwn(FUNCTIONS, name)) {
      const suggestion = nearest(name, Object.keys(FUNCTIONS));
      throw new UnsupportedError(
        `there is no function ${name}()${suggestion ? `; the nearest is ${suggestion}()` : ""}`,
      );
    }
    const args = this.#expressionsUntil(")");
    return { type: "call", name, args, text: this.#textFrom(start) };
  }
}

export const parse = (source: string): Node => new Parser(source).parse();
