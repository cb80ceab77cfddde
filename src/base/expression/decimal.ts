import Big from "big.js";
import { type ExactNumber, exactNumber, isExactNumber, type Numeric, parseNumber } from "../json.ts";
import type { Budget } from "./budget.ts";
import { ExpressionError, TooCostlyError } from "./errors.ts";
import type { ArithmeticOperator } from "./syntax.ts";

/** A quotient that does not end is shown with this many significant digits, and at least this many decimal places. */
const QUOTIENT_DIGITS = 20;
const QUOTIENT_PLACES = 2;
const MAX_DIGITS = 1000;
const MAX_DENOMINATOR_DIGITS = 60;
const STEPS_PER_OPERATION = 6;

// Our own constructor, because the precision and rounding of a division are set on it.
const Decimal = Big();
Decimal.RM = Big.roundDown;
const ZERO = new Decimal(0);
const ONE = new Decimal(1);

type Fraction = readonly [numerator: Big, denominator: Big];

/** The exact value behind each rounded quotient. Later arithmetic uses it, so that 1 / 3 * 3 is 1. */
const unrounded = new WeakMap<ExactNumber, Fraction>();

/** How many digits the number has when it is written without an exponent. */
const width = ({ c: digits, e: exponent }: Big) => Math.max(digits.length, exponent + 1) - Math.min(exponent, 0);

function toDecimal(value: Numeric): Big {
  const decimal = new Decimal(typeof value === "number" ? value : value.rawJSON);
  if (width(decimal) > MAX_DIGITS) throw new TooCostlyError(`a number has more than ${MAX_DIGITS} digits`);
  return decimal;
}

const toFraction = (value: Numeric): Fraction =>
  (isExactNumber(value) && unrounded.get(value)) || [toDecimal(value), ONE];

const toNumeric = (value: Big): Numeric => (value.eq(ZERO) ? 0 : parseNumber(value.toFixed()));

/** The result where doubles give it exactly, which is most of the time and far quicker. */
function integerResult(operator: ArithmeticOperator, a: number, b: number): number | undefined {
  if (!Number.isSafeInteger(a) || !Number.isSafeInteger(b)) return undefined;
  let result = Number.NaN;
  if (operator === "+") result = a + b;
  else if (operator === "-") result = a - b;
  else if (operator === "*") result = a * b;
  else if (operator === "%") result = a % b;
  else if (operator === "//") result = Math.floor(a / b);
  else if (a % b === 0) result = a / b;
  // Adding zero turns -0 into 0.
  return Number.isSafeInteger(result) ? result + 0 : undefined;
}

/** Exact decimal arithmetic that pays for its digits from a budget. */
export class Calculator {
  readonly #budget: Budget;

  constructor(budget: Budget) {
    this.#budget = budget;
  }

  calculate(operator: ArithmeticOperator, left: Numeric, right: Numeric): Numeric {
    const quick =
      typeof left === "number" && typeof right === "number" ? integerResult(operator, left, right) : undefined;
    return quick ?? this.#evaluate(this.#combine(operator, toFraction(left), toFraction(right)));
  }

  sum(values: Numeric[]): Numeric {
    this.#budget.spend(values.length / 2);
    let integers = 0;
    const others: Numeric[] = [];
    for (const value of values) {
      const total = typeof value === "number" ? integerResult("+", integers, value) : undefined;
      if (total === undefined) others.push(value);
      else integers = total;
    }
    if (others.length === 0) return integers;
    others.push(integers);
    const exact = this.#sumFractions(others);
    return exact
      ? this.#evaluate(exact)
      : toNumeric(others.reduce((total, value) => this.#plus(total, toDecimal(value)), ZERO));
  }

  /** Undefined where the values are quotients of so many divisors that their common denominator is too long. */
  #sumFractions(values: Numeric[]): Fraction | undefined {
    const byDenominator = new Map<string, Fraction>();
    for (const value of values) {
      const [numerator, denominator] = toFraction(value);
      const key = denominator === ONE ? "1" : denominator.toString();
      byDenominator.set(key, [this.#plus(byDenominator.get(key)?.[0] ?? ZERO, numerator), denominator]);
    }
    let total: Fraction = [ZERO, ONE];
    for (const fraction of byDenominator.values()) {
      total = this.#combine("+", total, fraction);
      if (width(total[1]) > MAX_DENOMINATOR_DIGITS) return undefined;
    }
    return total;
  }

  #combine(operator: ArithmeticOperator, [a, aDenominator]: Fraction, [b, bDenominator]: Fraction): Fraction {
    const denominator = this.#times(aDenominator, bDenominator);
    if (operator === "*") return [this.#times(a, b), denominator];
    // Both numerators over the common denominator.
    const [left, right] = [this.#times(a, bDenominator), this.#times(b, aDenominator)];
    if (operator === "+") return [this.#plus(left, right), denominator];
    if (operator === "-") return [this.#plus(left, right.neg()), denominator];
    if (right.eq(ZERO)) throw new ExpressionError("it divides by zero");
    if (operator === "/") return [left, right];
    const truncated = this.#divide(left, right, 0);
    const remainder = this.#plus(left, this.#times(truncated, right).neg());
    if (operator === "%") return [remainder, denominator];
    const isNegativeWithRemainder = !remainder.eq(ZERO) && left.s !== right.s;
    return [isNegativeWithRemainder ? truncated.minus(ONE) : truncated, ONE];
  }

  /** The fraction as a number: exact where its decimals end, and otherwise rounded to the nearest. */
  #evaluate(fraction: Fraction): Numeric {
    const [numerator, denominator] = fraction;
    if (denominator === ONE) return toNumeric(numerator);
    // A quotient that ends does so within this many digits: each digit of a divisor holds at most four factors of 2.
    const digits = Math.max(numerator.c.length + 4 * denominator.c.length, QUOTIENT_DIGITS) + 1;
    const places = Math.max(digits - (numerator.e - denominator.e), QUOTIENT_PLACES + 1);
    const quotient = this.#divide(numerator, denominator, places);
    if (this.#times(quotient, denominator).eq(numerator)) return toNumeric(quotient);
    const shownDigits = Math.max(QUOTIENT_DIGITS, quotient.e + 1 + QUOTIENT_PLACES);
    const rounded = exactNumber(quotient.prec(shownDigits, Big.roundHalfUp).toFixed());
    if (width(denominator) <= MAX_DENOMINATOR_DIGITS && width(numerator) <= MAX_DIGITS)
      unrounded.set(rounded, fraction);
    return rounded;
  }

  #plus(a: Big, b: Big): Big {
    this.#budget.spend(STEPS_PER_OPERATION + (width(a) + width(b)) / 4);
    return a.plus(b);
  }

  #times(a: Big, b: Big): Big {
    if (a === ONE || b === ONE) return a === ONE ? b : a;
    this.#budget.spend(STEPS_PER_OPERATION + (width(a) * width(b)) / 8);
    return a.times(b);
  }

  #divide(a: Big, b: Big, places: number): Big {
    const digits = Math.max(a.e - b.e + places, 1);
    this.#budget.spend(STEPS_PER_OPERATION + (digits * (b.c.length + 1)) / 2);
    Decimal.DP = places;
    return a.div(b);
  }
}

const NUMBER_TEXT = /^([+-]?)(?=\.?\d)(\d*)(?:\.(\d*))?([eE][+-]?\d+)?$/;

/** Reads decimal text such as `007`, `+1.50` or `1e3` without losing a digit. Null for any other text. */
export function readNumber(text: string): Numeric | null {
  const match = NUMBER_TEXT.exec(text.trim());
  if (!match) return null;
  const [, sign, whole = "", decimals, exponent = ""] = match;
  const json = `${sign === "-" ? "-" : ""}${whole.replace(/^0+/, "") || "0"}${decimals ? `.${decimals}` : ""}${exponent}`;
  return parseNumber(json) || 0;
}
