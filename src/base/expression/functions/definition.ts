import type { Budget } from "../budget.ts";
import type { Calculator } from "../decimal.ts";
import type { Mistakes } from "../mistakes.ts";
import type { ValueType } from "../values.ts";

export interface CallContext {
  budget: Budget;
  calculator: Calculator;
  /** Present only where someone will read the warnings. */
  mistakes?: Mistakes;
  /** The call as it was written. */
  text: string;
}

/** The types that an argument may have. `number[]` is a list that holds only numbers. */
export type Parameter = readonly (ValueType | "number[]" | "string[]" | "array[]" | "any")[];

export interface FunctionDefinition {
  required: Parameter[];
  optional?: Parameter[];
  /** The type of any number of further arguments. */
  rest?: Parameter;
  /**
   * Every call pays for the top level of its arguments and its result, unless this is set. A function pays by itself for
   * any work beyond that, and does so first if the result can be much larger than the arguments.
   */
  paysOwnCost?: boolean;
  run(context: CallContext, ...args: never[]): unknown;
}

export type FunctionTable = Record<string, FunctionDefinition>;

export const ANY: Parameter = ["any"];
export const NUMBER: Parameter = ["number"];
export const STRING: Parameter = ["string"];
export const ARRAY: Parameter = ["array"];
export const OBJECT: Parameter = ["object"];
export const EXPRESSION: Parameter = ["expression"];
