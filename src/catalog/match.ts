import type { Route, RouteTable } from "./format.ts";

export interface Match {
  route: Route;
  /** Each path value as the caller wrote it, still percent-encoded. */
  values: Record<string, string>;
}

export function matchRoute(table: RouteTable, method: string, path: string): Match | undefined {
  const given = path.split("/");
  for (const route of table.routes) {
    const wanted = route.path.split("/");
    if (route.method !== method || wanted.length !== given.length) continue;
    if (!wanted.every((segment, i) => segment === given[i] || segment.startsWith("{"))) continue;
    const values = wanted.flatMap((segment, i) => (segment.startsWith("{") ? [[segment.slice(1, -1), given[i]]] : []));
    return { route, values: Object.fromEntries(values) };
  }
  return undefined;
}
