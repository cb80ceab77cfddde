import type { Route } from "./format.ts";
import type { Operation, Parameter, Schema } from "./operation.ts";

export interface OperationTool {
  description: string;
  inputSchema: Schema;
  /** The schema of the result's `data`. */
  data?: Schema;
}

const RESERVED_ARGUMENTS = ["body", "select", "pages", "cursor", "tenant", "accept"];
const MAX_KEY_LENGTH = 56;

const argumentCache = new WeakMap<Operation, Map<string, Parameter>>();

/** Maps argument names to the parameters that an agent sets. Each name is valid in every client, and unique. */
export function toolArguments(operation: Operation): Map<string, Parameter> {
  const cached = argumentCache.get(operation);
  if (cached) return cached;
  const names = new Map<string, Parameter>();
  const settable = operation.parameters.filter(({ supplied }) => !supplied);
  const keyOf = ({ name }: Parameter) =>
    name
      .replace(/[<>]=?/g, (sign) => ({ "<": "_lt", "<=": "_lte", ">": "_gt", ">=": "_gte" })[sign] ?? "")
      .replace(/^[^\w.-]+|[^\w.-]+$/g, "")
      .replace(/[^\w.-]+/g, "_")
      .slice(0, MAX_KEY_LENGTH) || "value";
  // Parameters whose names are already valid go first, so that a sanitized name never displaces one.
  for (const parameter of settable.toSorted((a, b) => Number(keyOf(a) !== a.name) - Number(keyOf(b) !== b.name))) {
    const isTaken = (key: string) => RESERVED_ARGUMENTS.includes(key) || names.has(key);
    const wanted = keyOf(parameter);
    const stem = isTaken(wanted) ? `${parameter.in}_${wanted}`.slice(0, MAX_KEY_LENGTH) : wanted;
    let key = stem;
    for (let number = 2; isTaken(key); number++) key = `${stem}_${number}`;
    names.set(key, parameter);
  }
  argumentCache.set(operation, names);
  return names;
}

/**
 * The gateway's switches for this operation's tool. They came after the first release, so a parameter that already has
 * such a name keeps it: `taken` lists those.
 */
export function writeSwitches({ method, writes }: Route, operation: Operation) {
  const wanted = [
    ...(writes === "approve" ? (["duplicate"] as const) : []),
    ...(method === "PUT" && operation.settings?.approval?.record ? (["merge"] as const) : []),
  ];
  const isTaken = (name: string) => toolArguments(operation).has(name);
  return { offered: wanted.filter((name) => !isTaken(name)), taken: wanted.filter(isTaken) };
}
