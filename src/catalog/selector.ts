import { own } from "../base/json.ts";
import type { Route } from "./format.ts";

type Selectable = Pick<Route, "method" | "path" | "id" | "tags">;

/** Matches a glob in which `*` is any text. It uses no regular expression, because one could backtrack. */
export function matchesGlob(glob: string, text: string): boolean {
  const [first = "", ...pieces] = glob.split("*");
  const last = pieces.pop();
  if (last === undefined) return glob === text;
  if (!text.startsWith(first)) return false;
  let position = first.length;
  for (const piece of pieces) {
    const found = text.indexOf(piece, position);
    if (found < 0) return false;
    position = found + piece.length;
  }
  return text.length - last.length >= position && text.endsWith(last);
}

export interface Narrowing {
  tags?: string[];
  operations?: string[] | Record<string, string[]>;
}

/** Whether a server's or a role's `tags` and `operations` include this operation. With neither set, all are included. */
export function covers({ tags, operations }: Narrowing, service: string, route: Selectable): boolean {
  const selectors = Array.isArray(operations) ? operations : own(operations, service);
  if (!tags && !selectors) return true;
  return route.tags.some((tag) => tags?.includes(tag)) || (selectors ?? []).some((each) => selects(each, route));
}

/** Whether a selector matches an operation. Selectors are an id, `GET /items/{id}`, `DELETE *`, `/admin/*` or `tag:Items`. */
export function selects(selector: string, route: Selectable): boolean {
  if (selector === "*") return true;
  if (selector.startsWith("tag:")) return route.tags.some((tag) => matchesGlob(selector.slice(4).trim(), tag));
  if (selector.startsWith("/")) return matchesGlob(selector, route.path);
  const [, method, path] = /^([A-Za-z]+|\*) +([/*].*)$/.exec(selector) ?? [];
  if (method && path) return matchesGlob(method.toUpperCase(), route.method) && matchesGlob(path, route.path);
  return route.id !== undefined && matchesGlob(selector, route.id);
}
