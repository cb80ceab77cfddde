// Finds misspelt fields: a script read a name that no object at that path of a reply has, and that the document lacks.
import { isRecord, own } from "../base/json.ts";
import { closest } from "../base/nearest.ts";
import type { Shape } from "../catalog/operation.ts";

/** The field names at one path of a reply, with lists flattened. */
export interface FieldTree {
  /** The names that the data or the document has there. */
  names: string[];
  nested: [name: string, tree: FieldTree][];
}

/** Tells the guest which objects to watch, and under which number to report a miss. */
export interface Layout {
  name?: string;
  group: number;
  nested: Layout[];
}

// An object with more names than this is a dictionary, where looking up a missing key is no mistake.
const MAX_NAMES = 500;
const MAX_NESTED = 50;
const MAX_DEPTH = 5;
const MAX_GROUPS = 2000;
const MAX_HINTS = 5;

const objectsIn = (values: unknown[]) => values.flat(MAX_DEPTH).filter(isRecord);

/** Undefined where `values` hold no object to watch. `shape` is what the document says of them. */
export function collectFields(values: unknown[], shape: Shape | undefined, depth = 0): FieldTree | undefined {
  const objects = objectsIn(values);
  if (objects.length === 0 || depth > MAX_DEPTH) return undefined;
  const [documented] = objectsIn([shape]) as (Record<string, Shape> | undefined)[];
  const names = new Set(Object.keys(documented ?? {}));
  const containers = new Set<string>();
  for (const object of objects)
    for (const name in object) {
      names.add(name);
      if (typeof object[name] === "object" && object[name] !== null) containers.add(name);
    }
  if (names.size > MAX_NAMES) return undefined;
  const nested = [...containers].slice(0, MAX_NESTED).flatMap((name): FieldTree["nested"] => {
    const children = objects.map((object) => own(object, name));
    const tree = collectFields(children, own(documented, name), depth + 1);
    return tree ? [[name, tree]] : [];
  });
  return { names: [...names], nested };
}

/** All the objects at one path of a reply, such as every row's `partner`. */
interface ObjectGroup {
  number: number;
  label: string;
  names: Set<string>;
  /** The line of the first read, by name. */
  misses: Map<string, number | undefined>;
}

/** All that one script has been given and has missed. A later page can still show that a field exists. */
export class FieldReads {
  readonly #byLabel = new Map<string, ObjectGroup>();
  readonly #byNumber: ObjectGroup[] = [];

  /** Notes the names in some data, which `label` describes to the agent. */
  watch(label: string, tree: FieldTree): Layout | undefined {
    const group = this.#groupFor(label);
    if (!group) return undefined;
    for (const name of tree.names) if (group.names.size <= MAX_NAMES) group.names.add(name);
    const nested = tree.nested.flatMap(([name, child]) => {
      const layout = this.watch(`\`${name}\` in ${label}`, child);
      return layout ? [{ ...layout, name }] : [];
    });
    return { group: group.number, nested };
  }

  #groupFor(label: string): ObjectGroup | undefined {
    if (!this.#byLabel.has(label) && this.#byNumber.length < MAX_GROUPS) {
      const group: ObjectGroup = { number: this.#byNumber.length, label, names: new Set(), misses: new Map() };
      this.#byLabel.set(label, group);
      this.#byNumber.push(group);
    }
    return this.#byLabel.get(label);
  }

  noteMiss(groupNumber: number, name: string, line: number | undefined): void {
    const misses = this.#byNumber[groupNumber]?.misses;
    if (misses && !misses.has(name) && misses.size < MAX_NAMES) misses.set(name, line);
  }

  hints(): string[] {
    const mistakes = this.#byNumber
      .filter(({ names }) => names.size <= MAX_NAMES)
      .flatMap(({ label, names, misses }) =>
        [...misses].filter(([name]) => !names.has(name)).map(([name, line]) => ({ label, names, name, line })),
      );
    return mistakes.slice(0, MAX_HINTS).map(({ label, names, name, line }) => {
      const [nearest] = closest(name, names, 1);
      const advice = nearest === undefined ? "" : ` The nearest field is \`${nearest.slice(0, 100)}\`.`;
      return `${line ? `Line ${line}` : "The script"} read \`${name}\`, which is no field of ${label}.${advice}`;
    });
  }
}
