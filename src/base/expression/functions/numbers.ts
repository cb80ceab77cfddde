import { compareNumbers, isNumeric, type Numeric } from "../../json.ts";
import { type Calculator, readNumber } from "../decimal.ts";
import { describe, isBlank } from "../values.ts";
import { ANY, type FunctionTable, NUMBER } from "./definition.ts";

const negate = (calculator: Calculator, value: Numeric) => calculator.calculate("-", 0, value);
const floor = (calculator: Calculator, value: Numeric) => calculator.calculate("//", value, 1);

export const NUMBER_FUNCTIONS: FunctionTable = {
  abs: {
    required: [NUMBER],
    run: ({ calculator }, value: Numeric) => (compareNumbers(value, 0) < 0 ? negate(calculator, value) : value),
  },
  floor: { required: [NUMBER], run: ({ calculator }, value: Numeric) => floor(calculator, value) },
  ceil: {
    required: [NUMBER],
    run: ({ calculator }, value: Numeric) => negate(calculator, calculator.calculate("//", value, -1)),
  },
  sum: {
    required: [["number[]"]],
    run({ calculator, mistakes, text }, values: Numeric[]) {
      // Some rows without a value are usual. Where none has one, the upstream may have left the field out.
      if (values.length === 0) mistakes?.checkNoRowDropped(text, values, "so its 0 is a sum of nothing");
      return calculator.sum(values);
    },
  },
  avg: {
    required: [["number[]"]],
    run({ calculator, mistakes, text }, values: Numeric[]) {
      if (values.length === 0) return null;
      mistakes?.checkNoRowDropped(text, values, "so the average is over the others only");
      return calculator.calculate("/", calculator.sum(values), values.length);
    },
  },
  to_number: {
    required: [ANY],
    run({ budget, mistakes, text }, value: unknown) {
      if (isNumeric(value)) return value;
      budget.spend(4);
      const number = typeof value === "string" ? readNumber(value) : null;
      if (number === null && !isBlank(typeof value === "string" ? value.trim() : value))
        mistakes?.reportLostValue(
          text,
          () =>
            `cannot read ${describe(value)} and gives null, which a total or a filter leaves out. Remove separators and units first, as in to_number(replace(amount, ',', '')).`,
        );
      return number;
    },
  },
};
