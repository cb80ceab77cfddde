import type { Issue } from "../../base/failure.ts";

/** The result of a schema check. `value` is the input after coercion, and `coercions` counts the changes. */
export interface Checked {
  value: unknown;
  issues: Issue[];
  coercions: number;
}

const depthOf = (path: string) => path.split(/[.[]/).length;

/**
 * How far a value is from one branch of a union, so that errors describe the branch that was probably meant. A branch
 * of another type is farthest, then one that a tag field (an enum with one value) rules out.
 */
export function distance({ issues }: Checked, path: string): number {
  const cost = ({ path: at, code, expected }: Issue) => {
    const depth = depthOf(at) - depthOf(path);
    if (depth === 0 && code === "type") return 1000;
    if (depth === 1 && code === "enum" && (expected as unknown[]).length === 1) return 100;
    if (depth > 1) return 1;
    return code === "undeclared" ? 3 : 2;
  };
  return issues.reduce((sum, issue) => sum + cost(issue), 0);
}
