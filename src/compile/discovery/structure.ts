import type { Route } from "../../catalog/format.ts";
import type { Action } from "../../catalog/search-index.ts";
import { termsOf } from "../../discovery/search/words.ts";
import { namedSegments } from "../../discovery/tag-groups.ts";
import type { CompiledOperation } from "../compilation.ts";

const isValue = (segment: string) => segment.startsWith("{");
const segmentsOf = ({ path }: Route) => path.split("/").filter(Boolean);
const shapeOf = (segments: string[]) => segments.map((segment) => (isValue(segment) ? "{}" : segment)).join("/");

export function actionOf({ route, operation }: CompiledOperation): Action {
  const words = `${route.summary} ${route.id ?? ""}`;
  if (route.effect === "read") {
    if (/^search|検索/i.test(route.summary) || namedSegments(route).includes("search")) return "search";
    if (/^list|一覧/i.test(route.summary) || Array.isArray(operation.reply)) return "list";
    const last = segmentsOf(route).at(-1) ?? "";
    return /\blist/i.test(words) || (/[^su]s$/.test(last.replace(/\.json$/, "")) && !/^get an? /i.test(words))
      ? "list"
      : "get";
  }
  // Many APIs send everything by POST, so the summary's own verb comes before the method.
  if (route.method === "DELETE" || /^(delete|remove)|削除$/i.test(route.summary)) return "delete";
  if (route.method === "PATCH" || /^(update|edit|modify)|更新$/i.test(route.summary)) return "update";
  return route.method === "PUT" ? "put" : "create";
}

/** Rates each route from 0 to 9. People most often mean a resource with many paths under it, and a short path. */
export function prominenceOf(routes: Route[]): number[] {
  const pathsUnder = new Map<string, number>();
  const paths = routes.map(segmentsOf);
  for (const segments of paths)
    for (let length = 1; length <= segments.length; length++) {
      const prefix = shapeOf(segments.slice(0, length));
      pathsUnder.set(prefix, (pathsUnder.get(prefix) ?? 0) + 1);
    }
  const scores = paths.map((segments, at) => {
    const firstValue = segments.findIndex(isValue);
    const family = pathsUnder.get(shapeOf(segments.slice(0, firstValue < 0 ? 1 : firstValue))) ?? 1;
    const own =
      pathsUnder.get(shapeOf(segments.slice(0, segments.findLastIndex((segment) => !isValue(segment)) + 1))) ?? 1;
    return Math.log(family) * 0.5 + Math.log(own) * 0.5 - namedSegments(routes[at] as Route).length * 0.7;
  });
  const lowest = Math.min(...scores);
  const range = Math.max(...scores) - lowest || 1;
  return scores.map((score) => Math.round((9 * (score - lowest)) / range));
}

/** For each operation, the reads that find the ids in its path: a search for the resource, and its list. */
export function idLookUpsOf(operations: CompiledOperation[]): number[][] {
  const actions = operations.map(actionOf);
  const reads = new Map<string, number>();
  const searches: { at: number; finds: Set<string> }[] = [];
  for (const [at, { route, operation }] of operations.entries()) {
    if (route.effect !== "read" || route.deprecated) continue;
    reads.set(shapeOf(segmentsOf(route)), at);
    if (actions[at] !== "search" || route.path.includes("{")) continue;
    const subject = termsOf(
      namedSegments(route)
        .filter((segment) => segment !== "search")
        .join(" "),
    );
    // A search with no subject in its path finds whatever its `type` argument offers.
    const offered = operation.parameters.flatMap(({ schema }) => schema.enum ?? schema.items?.enum ?? []);
    searches.push({ at, finds: new Set(subject.length > 0 ? subject.slice(-1) : termsOf(offered.join(" "))) });
  }
  return operations.map(({ route, operation }, at) => {
    const segments = segmentsOf(route);
    const found = segments.flatMap((segment, position) => {
      if (!isValue(segment) || isValue(segments[position - 1] ?? "{")) return [];
      const resource = termsOf(segments[position - 1] ?? "").at(-1) ?? "";
      const lists = [segments.slice(0, position), ["me", segments[position - 1] ?? ""]].map((path) =>
        reads.get(shapeOf(path)),
      );
      // People who ask about a user most often mean themselves, so the read of the current user counts too.
      const self = resource === "user" ? (reads.get("me") ?? reads.get("users/me") ?? reads.get("user")) : undefined;
      return [searches.find(({ finds }) => finds.has(resource))?.at, lists[0] ?? lists[1], self];
    });
    const takesIds = operation.parameters.some(
      (each) => each.required && each.in === "query" && /^(id|uri)s?$/.test(each.name),
    );
    if (takesIds) found.push(searches.find(({ finds }) => finds.size > 1)?.at);
    return [...new Set(found)].filter((lookUp) => lookUp !== undefined && lookUp !== at) as number[];
  });
}
