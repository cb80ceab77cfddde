import { textOf } from "../../json.ts";
import { ExpressionError } from "../errors.ts";
import { describe, isEqual, type Reference, shorten, typeOf } from "../values.ts";
import { ANY, ARRAY, type CallContext, EXPRESSION, type FunctionTable, OBJECT } from "./definition.ts";
import { characterCount, spendOnSearch } from "./text.ts";

// Adding a key to a large object takes several times as long as evaluating a node.
const STEPS_PER_NEW_KEY = 4;

function length({ budget, mistakes, text }: CallContext, value: string | object): number {
  if (Array.isArray(value)) {
    mistakes?.checkNoRowDropped(text, value, "so it does not count them");
    return value.length;
  }
  budget.spendOnTopLevel(value);
  if (typeof value === "string") {
    mistakes?.noteCharactersCounted(text, value);
    return characterCount(value, budget);
  }
  mistakes?.noteFieldsCounted(text, value);
  return Object.keys(value).length;
}

function contains({ budget, mistakes, text }: CallContext, subject: string | unknown[], wanted: unknown) {
  if (Array.isArray(subject)) {
    if (subject.some((item) => isEqual(item, wanted, budget))) return true;
    if (mistakes) for (const item of subject) mistakes.checkUnequal(text, item, wanted);
    return false;
  }
  if (typeof wanted === "string") {
    spendOnSearch(budget, subject, wanted);
    return subject.includes(wanted);
  }
  if (wanted !== null)
    mistakes?.report(text, () => `looks for ${describe(wanted)} in text, which never matches. Use to_string().`);
  return null;
}

function groupBy({ budget, text }: CallContext, items: unknown[], keyOf: Reference): object {
  const groups = Map.groupBy(items, (item, index) => {
    const key = keyOf(item);
    if (!["string", "number", "boolean"].includes(typeOf(key)))
      throw new ExpressionError(
        `${shorten(text, 80)} needs keys that are text, numbers or booleans`,
        `${describe(key)} in row ${index + 1}. Use &to_string(KEY) to give such rows a group`,
      );
    budget.spendOnWhole(key);
    return textOf(key);
  });
  budget.spend(groups.size * STEPS_PER_NEW_KEY);
  return Object.fromEntries(groups);
}

function fromItems({ budget, mistakes, text }: CallContext, pairs: unknown[][]): object {
  const entries = new Map<string, unknown>();
  for (const pair of pairs) {
    const [key, value] = pair;
    if (pair.length !== 2 || typeof key !== "string")
      throw new ExpressionError("from_items() needs pairs of a text key and a value");
    budget.spend(STEPS_PER_NEW_KEY);
    budget.spendOnCharacters(key.length);
    if (mistakes && entries.has(key) && !isEqual(entries.get(key), value, budget))
      mistakes.report(text, () => `has ${describe(key)} as a key twice and keeps only the last. group_by() keeps all.`);
    entries.set(key, value);
  }
  return Object.fromEntries(entries);
}

function zip({ budget, mistakes, text }: CallContext, ...lists: unknown[][]): unknown[][] {
  const count = Math.min(...lists.map((list) => list.length));
  budget.spend(count * lists.length);
  for (const list of lists) mistakes?.checkNoRowDropped(text, list, "so the lists may not line up");
  if (lists.some((list) => list.length > count))
    mistakes?.report(text, () => `got lists of different lengths, and dropped every item after the first ${count}.`);
  return Array.from({ length: count }, (_, index) => lists.map((list) => list[index]));
}

function merge({ budget }: CallContext, ...objects: (object | null)[]): object {
  const entries = objects.flatMap((object) => Object.entries(object ?? {}));
  budget.spend(entries.length);
  return Object.fromEntries(entries);
}

function reverse({ budget }: CallContext, value: string | unknown[]): unknown {
  if (Array.isArray(value)) return value.toReversed();
  budget.spend(value.length / 2);
  return [...value].reverse().join("");
}

export const COLLECTION_FUNCTIONS: FunctionTable = {
  length: { required: [["string", "array", "object"]], paysOwnCost: true, run: length },
  contains: { required: [["string", "array"], ANY], run: contains },
  reverse: { required: [["string", "array"]], run: reverse },
  map: {
    required: [EXPRESSION, ARRAY],
    run: (_, change: Reference, items: unknown[]) => items.map((item) => change(item)),
  },
  group_by: { required: [ARRAY, EXPRESSION], run: groupBy },
  zip: { required: [ARRAY], rest: ARRAY, run: zip },
  keys: { required: [OBJECT], run: (_, object: object) => Object.keys(object) },
  values: { required: [OBJECT], run: (_, object: object) => Object.values(object) },
  items: { required: [OBJECT], run: (_, object: object) => Object.entries(object) },
  from_items: { required: [["array[]"]], run: fromItems },
  merge: { required: [OBJECT], rest: ["object", "null"], run: merge },
  not_null: {
    required: [ANY],
    rest: ANY,
    paysOwnCost: true,
    run: (_, ...values: unknown[]) => values.find((value) => value !== null) ?? null,
  },
  to_array: {
    required: [ANY],
    paysOwnCost: true,
    run: (_, value: unknown) => (Array.isArray(value) ? value : [value]),
  },
  type: { required: [ANY], paysOwnCost: true, run: (_, value: unknown) => typeOf(value) },
};
