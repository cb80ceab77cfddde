import type { Route } from "../catalog/format.ts";

/** The literal segments of a path, without generic ones such as `api` or a version. */
export const namedSegments = ({ path }: Pick<Route, "path">): string[] =>
  path
    .split("/")
    .map((segment) => segment.replace(/\{[^}]*\}|\.json$/g, " ").trim())
    .filter((segment) => !/^(api|apis|rest|v?[\d.-]*|v\d\w*)$/i.test(segment));

/** Groups operations by tag, in the document's order. One without a tag goes under the first word of its path. */
export function groupByTag<T extends { route: Route }>(operations: T[]): Map<string, T[]> {
  const groups = new Map<string, T[]>();
  for (const operation of operations) {
    const { route } = operation;
    for (const tag of route.tags.length > 0 ? route.tags : [namedSegments(route)[0] ?? "other"]) {
      if (!groups.has(tag)) groups.set(tag, []);
      groups.get(tag)?.push(operation);
    }
  }
  return groups;
}
