import type { Route, RouteTable } from "./format.ts";

export interface Match {
  route: Route;
  /** The path values, percent-decoded except for the escapes of `%`, `,`, `;` and `=`, which styles use. */
  values: Record<string, string>;
}

interface Node {
  literals: Map<string, Node>;
  /** Segments with values. `pieces` is the literal text around the values; the longest text comes first. */
  templates: { pieces: string[]; node: Node }[];
  /** By method; null where the document has an operation that is not offered. */
  routes: Map<string, Route | null>;
}

const VALUE = /\{([^{}]*)\}/g;
const newNode = (): Node => ({ literals: new Map(), templates: [], routes: new Map() });
const tries = new WeakMap<RouteTable, Node>();
const decoder = new TextDecoder("utf-8", { fatal: false, ignoreBOM: true });

const decodeEscapeRun = (run: string) =>
  decoder.decode(Uint8Array.from(run.slice(1).split("%"), (hex) => Number.parseInt(hex, 16)));

/** Percent-decodes text. Unlike `decodeURIComponent`, it does not throw on bytes that are not UTF-8. */
export const decodeEscapes = (text: string): string =>
  !text.includes("%") ? text : text.replace(/(?:%[\da-f]{2})+/gi, decodeEscapeRun);

// An upstream may decode before it routes, so `%3Acancel` must match what `:cancel` does.
const decodeForMatching = (text: string) => text.replace(/(?:%(?!2[5c]|3[bd])[\da-f]{2})+/gi, decodeEscapeRun);

function childFor(node: Node, segment: string): Node {
  if (!segment.includes("{")) {
    const literal = decodeEscapes(segment);
    const child = node.literals.get(literal) ?? newNode();
    node.literals.set(literal, child);
    return child;
  }
  const pieces = segment.split(/\{[^{}]*\}/);
  const known = node.templates.find((each) => each.pieces.join("{}") === pieces.join("{}"));
  if (known) return known.node;
  const added = { pieces, node: newNode() };
  node.templates.push(added);
  node.templates.sort((a, b) => b.pieces.join("").length - a.pieces.join("").length);
  return added.node;
}

function trieOf(table: RouteTable): Node {
  const known = tries.get(table);
  if (known) return known;
  const root = newNode();
  const end = (path: string) => path.split("/").reduce(childFor, root);
  for (const { method, path } of table.closed ?? []) end(path).routes.set(method, null);
  for (const route of table.routes) end(route.path).routes.set(route.method, route);
  tries.set(table, root);
  return root;
}

/** Extracts the values of one segment. It matches from the right, so in `{name}.{ext}` the name may have dots. */
function valuesIn(segment: string, pieces: string[]): string[] | undefined {
  const [first = "", last = ""] = [pieces[0], pieces.at(-1)];
  if (!segment.startsWith(first) || !segment.endsWith(last)) return undefined;
  let rest = segment.slice(first.length, segment.length - last.length);
  const values: string[] = [];
  for (const piece of pieces.slice(1, -1).reverse()) {
    const at = rest.lastIndexOf(piece, rest.length - piece.length - 1);
    if (at < 1) return undefined;
    values.unshift(rest.slice(at + piece.length));
    rest = rest.slice(0, at);
  }
  return rest === "" ? undefined : [rest, ...values];
}

function find(node: Node, method: string, segments: string[], values: string[]): [Route | null, string[]] | undefined {
  const [segment, ...rest] = segments;
  if (segment === undefined) {
    const route = node.routes.get(method);
    return route === undefined ? undefined : [route, values];
  }
  const literal = node.literals.get(decodeEscapes(segment));
  const exact = literal && find(literal, method, rest, values);
  if (exact) return exact;
  for (const { pieces, node: child } of node.templates) {
    const more = valuesIn(decodeForMatching(segment), pieces);
    const found = more && find(child, method, rest, [...values, ...more]);
    if (found) return found;
  }
  return undefined;
}

export const pathNames = (template: string): string[] => Array.from(template.matchAll(VALUE), ([, name = ""]) => name);

export const fillPath = (template: string, fill: (name: string) => string): string =>
  template.replace(VALUE, (_, name: string) => fill(name));

/** Finds the route for a path. A literal segment beats a template even if its operation is excluded. */
export function matchRoute(table: RouteTable, method: string, path: string): Match | undefined {
  const [route, values = []] = find(trieOf(table), method, path.split("/"), []) ?? [];
  if (!route) return undefined;
  return { route, values: Object.fromEntries(pathNames(route.path).map((name, at) => [name, values[at] ?? ""])) };
}
