import type { Issue } from "../../base/failure.ts";

/** `value` is the given one with its slips mended; `slips` counts them. */
export interface Checked {
  value: unknown;
  issues: Issue[];
  slips: number;
}

const depthOf = (path: string) => path.split(/[.[]/).length;

/** Lower is closer. A branch of another type, or one that a tag field rules out, is no near miss. */
export function distance({ issues }: Checked, path: string): number {
  const cost = ({ path: at, code, expected }: Issue) => {
    const depth = depthOf(at) - depthOf(path);
    if (depth === 0 && code === "type") return 1000;
    return depth === 1 && code === "enum" && (expected as unknown[]).length === 1
      ? 100
      : depth <= 1 && code === "undeclared"
        ? 3
        : depth <= 1
          ? 2
          : 1;
  };
  return issues.reduce((sum, issue) => sum + cost(issue), 0);
}
