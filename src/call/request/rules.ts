import { evaluateOrNull, isTruthy } from "../../base/expression.ts";
import type { Issue } from "../../base/failure.ts";
import { isNumeric, isRecord, textOf, toDouble } from "../../base/json.ts";
import { valueAt, withValueAt } from "../../base/paths.ts";
import { keysOfPlace } from "../../catalog/places.ts";
import type { CheckDigit, ParameterRule } from "../../config/requests.ts";
import type { Call, Input } from "../../policy/call.ts";
import { isNullOrEmpty } from "../schema/scalars.ts";
import { FIXED_VALUE } from "./aliases.ts";
import { withPlace } from "./from-values.ts";

const FULL_WIDTH_OFFSET = 0xfee0;

function inWidth(width: "full" | "half", value: unknown): unknown {
  if (Array.isArray(value)) return value.map((item) => inWidth(width, item));
  if (typeof value !== "string") return value;
  const shifted = (by: number) => (character: string) => String.fromCharCode(character.charCodeAt(0) + by);
  if (width === "half") return value.replace(/[！-～]/g, shifted(-FULL_WIDTH_OFFSET)).replaceAll("\u3000", " ");
  const kana = value.replace(/[\uff61-\uff9f]+/g, (run) => run.normalize("NFKC"));
  return kana.replace(/[!-~]/g, shifted(FULL_WIDTH_OFFSET)).replaceAll(" ", "\u3000");
}

function clamped(place: string, { min, max }: ParameterRule, value: unknown, warnings: string[]): unknown {
  const number =
    isNumeric(value) || (typeof value === "string" && /^-?\d+$/.test(value)) ? toDouble(value) : Number.NaN;
  const limit = max !== undefined && number > max ? max : min !== undefined && number < min ? min : undefined;
  if (limit === undefined) return value;
  warnings.push(
    `${place} was ${limit === max ? "lowered" : "raised"} from ${textOf(value)} to ${limit}, its limit here.`,
  );
  return limit;
}

function withoutValueAt<T>(value: T, keys: string[]): T {
  const parentKeys = keys.slice(0, -1);
  const fields = Object.entries(valueAt(value, parentKeys) as object).filter(([name]) => name !== keys.at(-1));
  return withValueAt(value, parentKeys, Object.fromEntries(fields));
}

/** The place of a value on the way to `keys` that is not an object. Writing at `keys` would replace that value. */
function nonObjectParent(input: Input, keys: string[]): string | undefined {
  const parents = keys.slice(1).map((_, index) => keys.slice(0, index + 1));
  return parents.find((parent) => !isRecord(valueAt(input, parent) ?? {}))?.join(".");
}

/** Pins, defaults, clamps and converts, before the document's own schemas are checked. */
export function applyRules({ operation, input: given }: Call, issues: Issue[], warnings: string[]): Input {
  return Object.entries(operation.rules ?? {}).reduce((input, [place, rule]) => {
    const keys = keysOfPlace(place);
    const value = valueAt(given, keys);
    const isFixed = rule.hidden || rule.pin !== undefined;
    const isGiven = value !== undefined && !isNullOrEmpty(value);
    if (isFixed && isGiven && (rule.hidden || textOf(rule.pin) !== textOf(value)))
      issues.push({ path: place, code: "fixed", expected: FIXED_VALUE });

    // A null that is still here is one that the schema admits, so a default does not replace it.
    const chosen = rule.pin ?? (value === undefined || rule.hidden ? rule.default : value);
    if (chosen === undefined) return value === undefined ? input : withoutValueAt(input, keys);
    if (keys[0] === "body" && given.body === undefined && !operation.body?.required) return input;
    const parent = nonObjectParent(given, keys);
    if (parent) {
      if (rule.pin !== undefined) issues.push({ path: parent, code: "type", expected: "object" });
      return input;
    }
    const converts = rule.width && !(rule.widthUnless && isTruthy(evaluateOrNull(rule.widthUnless, given)));
    const result = clamped(place, rule, rule.width && converts ? inWidth(rule.width, chosen) : chosen, warnings);
    return result === value ? input : withPlace(input, place, result);
  }, given);
}

function hasCheckDigit({ at, weights, modulus, zeroAs }: CheckDigit, text: string): boolean {
  if (!/^\d{2,}$/.test(text)) return false;
  const digits = [...text].map(Number);
  const check = at === "first" ? digits.shift() : digits.pop();
  const sum = digits
    .reverse()
    .reduce((total, digit, place) => total + digit * (weights[place % weights.length] ?? 0), 0);
  return check === (sum % modulus === 0 ? zeroAs : modulus - (sum % modulus));
}

/** Checks the rules that run after schema validation: check digits, `atLeastOne` and `checks`. */
export function ruleIssues({ operation, settings }: Call, input: Input): Issue[] {
  const digits = Object.entries(operation.rules ?? {}).flatMap(([place, { checkDigit }]) => {
    const values = checkDigit
      ? [valueAt(input, keysOfPlace(place)) ?? []].flat().flatMap((value) => textOf(value).split(","))
      : [];
    const wrong = values.filter((text) => checkDigit && !hasCheckDigit(checkDigit, text));
    return wrong.map((got) => ({
      path: place,
      code: "check_digit",
      expected: "a number whose check digit is right; look for a typo",
      got,
    }));
  });
  const declared = (settings.atLeastOne ?? []).filter((name) =>
    operation.parameters.some((each) => each.name === name),
  );
  const given = (name: string) => textOf(input.query[name] ?? "").trim() !== "";
  const lacking =
    declared.length > 0 && !declared.some(given) ? [{ path: "query", code: "at_least_one", expected: declared }] : [];
  const failed = (settings.checks ?? []).filter(({ that }) => !isTruthy(evaluateOrNull(that, input)));
  return [
    ...digits,
    ...lacking,
    ...failed.map(({ otherwise }) => ({ path: "arguments", code: "check", expected: otherwise })),
  ];
}
