export type ArithmeticOperator = "+" | "-" | "*" | "/" | "//" | "%";
export type ComparisonOperator = "==" | "!=" | "<" | "<=" | ">" | ">=";

/** A parsed expression. `text` is the part of the source that a message about the node quotes. */
export type Node =
  | { type: "current" }
  | { type: "root" }
  | { type: "literal"; value: unknown }
  | { type: "field"; name: string; quoted: boolean }
  | { type: "variable"; name: string }
  /** `a.b`. Unlike a pipe, it stops where its left side is null. */
  | { type: "child"; left: Node; right: Node }
  | { type: "pipe" | "or" | "and"; left: Node; right: Node }
  | { type: "not"; operand: Node }
  | { type: "conditional"; condition: Node; ifTrue: Node; ifFalse: Node }
  | { type: "comparison"; operator: ComparisonOperator; left: Node; right: Node; text: string }
  | { type: "arithmetic"; operator: ArithmeticOperator; left: Node; right: Node; text: string }
  | { type: "index"; left: Node; index: number; text: string }
  /** Evaluates `right` for each item that `items` picks from `left`, and leaves out the nulls. */
  | { type: "projection"; left: Node; items: ItemSelector; right: Node; text: string }
  | { type: "list"; items: Node[] }
  | { type: "object"; entries: [string, Node][] }
  | { type: "call"; name: string; args: Node[]; text: string }
  /** `&a`: an expression that a function evaluates for each item. */
  | { type: "reference"; body: Node }
  | { type: "let"; bindings: [string, Node][]; body: Node };

export interface Slice {
  type: "slice";
  start?: number;
  stop?: number;
  step?: number;
}

/** `[*]`, `[]`, `*`, `[?condition]` or `[start:stop:step]`. */
export type ItemSelector = { type: "all" | "flatten" | "values" } | { type: "filter"; condition: Node } | Slice;

export type NodeOf<Type extends Node["type"]> = Extract<Node, { type: Type }>;
