import type { Operation, Parameter, Schema } from "./operation.ts";

export interface OperationTool {
  description: string;
  inputSchema: Schema;
  /** The schema of the result's `data`. */
  data?: Schema;
}

const OURS = ["body", "select", "pages", "cursor", "tenant", "accept"];
const MAX_KEY_LENGTH = 56;

const known = new WeakMap<Operation, Map<string, Parameter>>();

/** The parameters that an agent sets, by argument names that every client accepts and that none of ours takes. */
export function toolArguments(operation: Operation): Map<string, Parameter> {
  const cached = known.get(operation);
  if (cached) return cached;
  const names = new Map<string, Parameter>();
  const open = operation.parameters.filter(({ supplied }) => !supplied);
  const keyOf = ({ name }: Parameter) =>
    name
      .replace(/[<>]=?/g, (sign) => ({ "<": "_lt", "<=": "_lte", ">": "_gt", ">=": "_gte" })[sign] ?? "")
      .replace(/^[^\w.-]+|[^\w.-]+$/g, "")
      .replace(/[^\w.-]+/g, "_")
      .slice(0, MAX_KEY_LENGTH) || "value";
  // A name that needs no change keeps it, wherever it stands in the document.
  for (const parameter of open.toSorted((a, b) => Number(keyOf(a) !== a.name) - Number(keyOf(b) !== b.name))) {
    const isTaken = (key: string) => OURS.includes(key) || names.has(key);
    const wanted = keyOf(parameter);
    const stem = isTaken(wanted) ? `${parameter.in}_${wanted}`.slice(0, MAX_KEY_LENGTH) : wanted;
    let key = stem;
    for (let number = 2; isTaken(key); number++) key = `${stem}_${number}`;
    names.set(key, parameter);
  }
  known.set(operation, names);
  return names;
}
