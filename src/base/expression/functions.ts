import { ExpressionError } from "./errors.ts";
import { COLLECTION_FUNCTIONS } from "./functions/collections.ts";
import type { CallContext, FunctionDefinition, FunctionTable, Parameter } from "./functions/definition.ts";
import { EXTENSION_FUNCTIONS } from "./functions/extensions.ts";
import { NUMBER_FUNCTIONS } from "./functions/numbers.ts";
import { ORDER_FUNCTIONS } from "./functions/order.ts";
import { TEXT_FUNCTIONS } from "./functions/text.ts";
import { describe, typeOf } from "./values.ts";

export const FUNCTIONS: FunctionTable = {
  ...COLLECTION_FUNCTIONS,
  ...NUMBER_FUNCTIONS,
  ...ORDER_FUNCTIONS,
  ...TEXT_FUNCTIONS,
  ...EXTENSION_FUNCTIONS,
};

function accepts(parameter: Parameter, value: unknown): boolean {
  const type = typeOf(value);
  return parameter.some((allowed) => {
    if (!allowed.endsWith("[]")) return allowed === type || allowed === "any";
    const itemType = allowed.slice(0, -2);
    return Array.isArray(value) && value.every((item) => typeOf(item) === itemType);
  });
}

/** Names what is wrong with an argument: for a list, its first item that does not fit. */
function describeMismatch(parameter: Parameter, value: unknown): string {
  if (!Array.isArray(value) || !parameter.some((allowed) => allowed.endsWith("[]"))) return describe(value);
  const [first] = value;
  if (!accepts(parameter, [first])) return `a list with ${describe(first)}`;
  return `a list with ${describe(first)} and ${describe(value.find((item) => typeOf(item) !== typeOf(first)))}`;
}

function checkArguments(name: string, { required, optional = [], rest }: FunctionDefinition, args: unknown[]): void {
  const [min, max] = [required.length, required.length + optional.length];
  if (args.length < min || (!rest && args.length > max)) {
    const count = rest ? `${min} or more` : min === max ? `${min}` : `${min} to ${max}`;
    throw new ExpressionError(`${name}() takes ${count} argument${count === "1" ? "" : "s"}, and got ${args.length}`);
  }
  args.forEach((value, index) => {
    const parameter = required[index] ?? optional[index - min] ?? rest ?? [];
    if (accepts(parameter, value)) return;
    const wanted = parameter.join(" or ").replace("expression", "&expression");
    throw new ExpressionError(`${name}() needs ${wanted} as argument ${index + 1}`, describeMismatch(parameter, value));
  });
}

export function callFunction(name: string, args: unknown[], context: CallContext): unknown {
  const definition = FUNCTIONS[name] as FunctionDefinition;
  checkArguments(name, definition, args);
  if (definition.paysOwnCost) return definition.run(context, ...(args as never[]));
  for (const value of args) context.budget.spendOnTopLevel(value);
  const result = definition.run(context, ...(args as never[]));
  context.budget.spendOnTopLevel(result);
  return result;
}
