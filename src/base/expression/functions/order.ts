import { ExpressionError } from "../errors.ts";
import { compare, describe, type Reference, type Sortable, shorten, typeOf } from "../values.ts";
import { ARRAY, type CallContext, EXPRESSION, type FunctionTable, type Parameter } from "./definition.ts";

const SORTABLE_LIST: Parameter = ["number[]", "string[]"];

/** The key of each item. The keys must be all numbers or all text. */
function sortKeys({ text }: CallContext, items: unknown[], keyOf: Reference): Sortable[] {
  const keys = items.map((item) => keyOf(item));
  const type = typeOf(keys[0]);
  const wrong = keys.findIndex((key) => typeOf(key) !== type || (type !== "number" && type !== "string"));
  if (wrong < 0) return keys as Sortable[];
  throw new ExpressionError(
    `${shorten(text, 80)} needs keys that are all numbers or all text`,
    `${describe(keys[wrong])} in row ${wrong + 1}. Filter such rows out first`,
  );
}

/** A stable sort of `items` by the key at the same index. */
function sortByKeys({ budget, mistakes, text }: CallContext, items: unknown[], keys: Sortable[]): unknown[] {
  const rows = keys.map((key, index) => ({ key, item: items[index] }));
  budget.spend(rows.length);
  rows.sort((a, b) => {
    budget.spend(0.5);
    return compare(a.key, b.key, budget);
  });
  mistakes?.checkSorted(
    text,
    rows.map(({ key }) => key),
  );
  return rows.map(({ item }) => item);
}

/** The first item with the largest key, or for a `direction` of -1 the smallest. */
function extreme({ budget, mistakes, text }: CallContext, items: unknown[], keys: Sortable[], direction: 1 | -1) {
  budget.spend(keys.length);
  let best = 0;
  keys.forEach((key, index) => {
    if (compare(key, keys[best] as Sortable, budget) === direction) best = index;
  });
  mistakes?.checkExtreme(text, keys, keys[best], direction);
  return items[best] ?? null;
}

export const ORDER_FUNCTIONS: FunctionTable = {
  sort: { required: [SORTABLE_LIST], run: (context, items: Sortable[]) => sortByKeys(context, items, items) },
  max: { required: [SORTABLE_LIST], run: (context, items: Sortable[]) => extreme(context, items, items, 1) },
  min: { required: [SORTABLE_LIST], run: (context, items: Sortable[]) => extreme(context, items, items, -1) },
  sort_by: {
    required: [ARRAY, EXPRESSION],
    run: (context, items: unknown[], keyOf: Reference) => sortByKeys(context, items, sortKeys(context, items, keyOf)),
  },
  max_by: {
    required: [ARRAY, EXPRESSION],
    run: (context, items: unknown[], keyOf: Reference) => extreme(context, items, sortKeys(context, items, keyOf), 1),
  },
  min_by: {
    required: [ARRAY, EXPRESSION],
    run: (context, items: unknown[], keyOf: Reference) => extreme(context, items, sortKeys(context, items, keyOf), -1),
  },
};
