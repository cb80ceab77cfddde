import type { Issue } from "../../base/failure.ts";
import {
  canonicalJson,
  compareNumbers,
  isExactNumber,
  isNumeric,
  isRecord,
  type Numeric,
  parseNumber,
  textOf,
  toDouble,
} from "../../base/json.ts";
import { nearest } from "../../base/nearest.ts";
import { matches } from "../../base/pattern.ts";
import type { Schema, SchemaType } from "../../catalog/operation.ts";
import type { Relaxable } from "../../config/requests.ts";
import { fitsFormat } from "./formats.ts";

const NUMBER = /^-?(0|[1-9]\d{0,40})(\.\d{1,40})?$/;
const MAX_SHOWN = 50;

export type Problem = Omit<Issue, "path"> & { kind: Relaxable };

export function typeOf(value: unknown): SchemaType {
  if (isNumeric(value)) return /^-?\d+$/.test(textOf(value)) ? "integer" : "number";
  return value === null ? "null" : Array.isArray(value) ? "array" : (typeof value as SchemaType);
}

export const hasType = (value: unknown, types: SchemaType[]): boolean =>
  types.includes(typeOf(value)) || (isNumeric(value) && types.includes("number"));

/** The two values that models write for an argument that they have no use for. */
export const isNullOrEmpty = (value: unknown): value is null | "" => value === null || value === "";

/** The same scalar in other types, such as `7` for `"7"`. */
export function equivalentScalars(value: unknown): unknown[] {
  if (isExactNumber(value) || Number.isSafeInteger(value)) return [textOf(value)];
  if (value === "true" || value === "false") return [value === "true"];
  return typeof value === "string" && NUMBER.test(value) ? [parseNumber(value)] : [];
}

export const shown = (value: unknown): unknown =>
  isRecord(value) || Array.isArray(value) ? typeOf(value) : typeof value === "string" ? value.slice(0, 100) : value;

export const isAmong = (values: unknown[], value: unknown): boolean =>
  values.includes(value) ||
  (typeof value === "object" && values.some((each) => canonicalJson(each) === canonicalJson(value)));

export function notAmong(values: unknown[], value: unknown): Problem {
  const expected =
    values.length > MAX_SHOWN ? [...values.slice(0, MAX_SHOWN), `… ${values.length - MAX_SHOWN} more`] : values;
  const near =
    typeof value === "string"
      ? nearest(
          value,
          values.filter((each) => typeof each === "string"),
        )
      : undefined;
  return { kind: "enum", code: "enum", expected, got: shown(value), nearest: near };
}

export function sizeProblems(size: number, [low, high]: [keyof Schema, keyof Schema], schema: Schema): Problem[] {
  const broken = [size < Number(schema[low]) && low, size > Number(schema[high]) && high].filter(
    (key) => key !== false,
  );
  return broken.map((code) => ({ kind: "bounds", code, expected: schema[code], got: size }));
}

const BOUNDS = { minimum: [0, 1], maximum: [-1, 0], exclusiveMinimum: [1], exclusiveMaximum: [-1] };

function numberProblems(schema: Schema, value: Numeric): Problem[] {
  const problems: Problem[] = [];
  for (const code of Object.keys(BOUNDS) as (keyof typeof BOUNDS)[]) {
    const bound = schema[code];
    if (bound !== undefined && !BOUNDS[code].includes(compareNumbers(value, bound)))
      problems.push({ kind: "bounds", code, expected: bound, got: value });
  }
  const steps = schema.multipleOf ? toDouble(value) / schema.multipleOf : 0;
  if (Math.abs(steps - Math.round(steps)) > 1e-9 * Math.max(1, Math.abs(steps) / 1e4))
    problems.push({ kind: "bounds", code: "multipleOf", expected: schema.multipleOf, got: value });
  return problems;
}

export function scalarProblems(schema: Schema, value: unknown): Problem[] {
  const problems = isNumeric(value) ? numberProblems(schema, value) : [];
  if (typeof value === "string") {
    if (schema.minLength !== undefined || schema.maxLength !== undefined)
      problems.push(
        ...sizeProblems(
          value.replace(/[\ud800-\udbff][\udc00-\udfff]/g, "_").length,
          ["minLength", "maxLength"],
          schema,
        ),
      );
    if (schema.pattern && problems.length === 0 && !matches(schema.pattern, value))
      problems.push({ kind: "pattern", code: "pattern", expected: schema.pattern, got: shown(value) });
  }
  if (schema.format && !fitsFormat(schema.format, value))
    problems.push({ kind: "format", code: "format", expected: schema.format, got: shown(value) });
  return problems;
}
