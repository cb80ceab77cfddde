import type { RequestContext } from "../../audit/invocation.ts";
import { isRecord, own } from "../../base/json.ts";
import type { Target } from "../../catalog/catalog.ts";
import { REPLIES_PER_FILE } from "../../catalog/discovery.ts";
import type { Shape } from "../../catalog/operation.ts";
import { estimateTokens } from "../../catalog/prose.ts";

const COMMENT = / \/\/ .*/s;

/** The fields of an operation's reply with their types, without those that configuration withholds. */
export async function loadReplyOutline(
  { gateway }: RequestContext,
  target: Target,
  routeIndex: number,
): Promise<Shape | undefined> {
  const key = gateway.manifest.discovery.replies[target.service.name]?.[Math.floor(routeIndex / REPLIES_PER_FILE)];
  return (key && (await gateway.catalog.load(key))[routeIndex % REPLIES_PER_FILE]) || undefined;
}

const itemOf = (shape: Shape | undefined): Shape | undefined => (Array.isArray(shape) ? itemOf(shape[0]) : shape);

/** The nested field at `keys`. A list on the way stands for its items. */
export function replyFieldAt(outline: Shape | undefined, keys: string[]): Shape | undefined {
  return keys.reduce((shape, key) => {
    const object = itemOf(shape);
    return isRecord(object) ? (own(object, key) ?? own(object, `${key}?`)) : undefined;
  }, outline);
}

/**
 * An outline for `part`, whose keys are the fields' own names so that a program can look them up. `alwaysPresent` lists
 * the paths of the fields that have no `?` in the outline.
 */
export function replyPart(outline: Shape): { value: Shape; alwaysPresent?: string[] } {
  const alwaysPresent: string[] = [];
  function withoutMarks(shape: Shape, prefix: string): Shape {
    if (Array.isArray(shape)) return shape.map((item) => withoutMarks(item, prefix)) as Shape;
    if (typeof shape === "string") return shape;
    const fields = Object.entries(shape).map(([key, field]) => {
      const name = key.replace(/\?$/, "");
      if (name === key && name !== "…") alwaysPresent.push(prefix + name);
      return [name, withoutMarks(field, `${prefix}${name}.`)];
    });
    return Object.fromEntries(fields);
  }
  const value = withoutMarks(outline, "");
  return alwaysPresent.length > 0 ? { value, alwaysPresent } : { value };
}

/** The objects of an outline, nearest the top first. */
function objectsIn(outline: Shape): Record<string, Shape>[] {
  const objects = [itemOf(outline)].filter(isRecord) as Record<string, Shape>[];
  for (const object of objects) objects.push(...(Object.values(object).map(itemOf).filter(isRecord) as typeof objects));
  return objects;
}

function render(shape: Shape, opened: Map<object, number>): string {
  if (Array.isArray(shape)) return `[${render(shape[0] ?? "any", opened)}]`;
  if (typeof shape === "string") return shape.replace(COMMENT, "");
  const fields = Object.entries(shape);
  const shown = fields.slice(0, opened.get(shape) ?? 0).map(([name, field]) => `${name}:${render(field, opened)}`);
  return `{${[...shown, ...(shown.length < fields.length ? ["…"] : [])].join(" ")}}`;
}

/** An outline on one line, such as `{items:[{id:integer note?:string}]}`, with as many objects open as fit `tokens`. */
export function replyLine(outline: Shape, tokens: number): string {
  // How many fields are shown of each object.
  const opened = new Map<object, number>();
  let remaining = tokens;
  const objects = objectsIn(outline);
  const topLevel = [objects[0], ...Object.values(objects[0] ?? {}).map(itemOf)];
  for (const [index, object] of objects.entries()) {
    const costs = Object.entries(object).map(([name, field]) => estimateTokens(`${name}:${render(field, opened)} `));
    const isShown =
      index === 0 ||
      [...opened].some(([parent, count]) => Object.values(parent).slice(0, count).map(itemOf).includes(object));
    const fitsWhole = costs.reduce((sum, cost) => sum + cost, 0) <= remaining;
    // The reply and the objects directly in it, such as its rows, are cut short rather than left closed.
    if (!isShown || (!fitsWhole && !topLevel.includes(object))) continue;
    let count = 0;
    for (const cost of costs) {
      if (cost > remaining) break;
      remaining -= cost;
      count++;
    }
    opened.set(object, count);
  }
  return render(outline, opened);
}
