import { evaluateOrNull, isTruthy } from "../../base/expression.ts";
import type { Issue } from "../../base/failure.ts";
import { isNumeric, textOf, toDouble } from "../../base/json.ts";
import { valueAt } from "../../base/paths.ts";
import { keysOfPlace } from "../../catalog/places.ts";
import type { CheckDigit, ParameterRule } from "../../config/requests.ts";
import type { Call, Input } from "../../policy/call.ts";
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

/** Pins, defaults, clamps and converts, before the document's own schemas are checked. */
export function applyRules({ operation, input: given }: Call, issues: Issue[], warnings: string[]): Input {
  return Object.entries(operation.rules ?? {}).reduce((input, [place, rule]) => {
    const value = valueAt(given, keysOfPlace(place)) ?? undefined;
    if (value !== undefined && (rule.hidden || textOf(rule.pin ?? value) !== textOf(value)))
      issues.push({ path: place, code: "fixed", expected: "no value: the gateway decides this one" });
    const chosen = rule.pin ?? value ?? rule.default;
    if (chosen === undefined || (place.startsWith("body.") && given.body === undefined && !operation.body?.required))
      return input;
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

/** The rules that need valid values. */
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
