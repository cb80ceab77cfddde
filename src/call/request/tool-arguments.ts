import { Failure, type Issue } from "../../base/failure.ts";
import { own } from "../../base/json.ts";
import { nearest } from "../../base/nearest.ts";
import { valueAt } from "../../base/paths.ts";
import type { Operation, Parameter } from "../../catalog/operation.ts";
import { toolArguments } from "../../catalog/operation-tool.ts";
import { keysOfPlace, placeOf } from "../../catalog/places.ts";
import type { Input } from "../../policy/call.ts";
import { NO_INPUT, withPlace } from "./from-values.ts";
import { invalid } from "./validate.ts";

const GATEWAY_ARGUMENTS = ["body", "accept", "select", "pages", "cursor", "tenant"];

// A null outside the path is passed on, because the gate decides whether it may mean "left out".
const isGiven = (parameter: Parameter, value: unknown) =>
  value !== undefined && (value !== null || parameter.in !== "path");

/** A per-operation tool's arguments under their declared names. */
export function operationInput(operation: Operation, args: Record<string, unknown>): Input {
  const names = toolArguments(operation);
  const known = [...names.keys(), ...GATEWAY_ARGUMENTS];
  const issues: Issue[] = Object.keys(args)
    .filter((key) => !known.includes(key))
    .map((key) => ({ path: key, code: "undeclared", nearest: nearest(key, known) }));
  if (issues.length > 0) throw invalid(issues);
  const base = { ...NO_INPUT, headers: args.accept ? { accept: args.accept } : {}, body: args.body };
  return [...names].reduce<Input>(
    (input, [key, parameter]) =>
      isGiven(parameter, own(args, key)) ? withPlace(input, placeOf(parameter), args[key]) : input,
    base,
  );
}

/** The inverse of `operationInput`: a request's values as the tool's arguments. */
export function operationArguments(operation: Operation, input: Partial<Input>): Record<string, unknown> {
  if (operation.mcp) return { ...(input.body as object) };
  const named = [...toolArguments(operation)].map(([key, parameter]) => [
    key,
    valueAt(input, keysOfPlace(placeOf(parameter))),
  ]);
  return { ...Object.fromEntries(named), body: input.body, accept: input.headers?.accept };
}

/** The same failure, with each issue at the argument that the tool has for its place. */
export function inToolTerms(operation: Operation, failure: Failure): Failure {
  const { issues } = failure.details;
  if (!issues) return failure;
  const renamed = (text: string) =>
    [...toolArguments(operation)].reduce((all, [key, parameter]) => all.replaceAll(placeOf(parameter), key), text);
  return new Failure(failure.type, renamed(failure.message), {
    ...failure.details,
    issues: issues.map((issue) => ({ ...issue, path: renamed(issue.path) })),
  });
}
