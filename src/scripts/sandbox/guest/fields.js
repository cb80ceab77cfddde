// Notices when a script reads a field that an object from an upstream lacks. The object's prototype is a Proxy, which
// sees only the reads that miss. The host decides which of them are mistakes: see src/scripts/fields.ts.
import { reportDoubt, scriptLine, send } from "./host.js";

const MAX_NAMES_PER_GROUP = 50;

/** Whether reading this name is no mistake. `await` and JSON.stringify look for `then` and `toJSON` on any object. */
export const isExpected = (target, name) =>
  typeof name === "symbol" || name in target || name === "then" || name === "toJSON";

const listWatcher = new Proxy(Object.create(Array.prototype), {
  get(target, name, receiver) {
    if (isExpected(target, name)) return Reflect.get(target, name, receiver);
    if (!/^-?\d+$/.test(name)) reportDoubt("listField", name, scriptLine());
    return undefined;
  },
});

/** Notices a script that takes an array for the reply around it, as in `(await api.all("/orders")).orders ?? []`. */
export const watchList = (data) => (Array.isArray(data) ? Object.setPrototypeOf(data, listWatcher) : data);

function createWatcher(group) {
  const reported = new Set();
  function get(target, name, receiver) {
    if (isExpected(target, name)) return Reflect.get(target, name, receiver);
    if (!reported.has(name) && reported.size < MAX_NAMES_PER_GROUP) {
      reported.add(name);
      send({ type: "miss", group, name: name.slice(0, 100), line: scriptLine() });
    }
    return undefined;
  }
  return { prototype: Object.create(null), proxy: new Proxy({}, { get }) };
}

const watchers = new Map();

function watcherOf(group) {
  if (!watchers.has(group)) watchers.set(group, createWatcher(group));
  return watchers.get(group);
}

// Each object is copied onto its prototype. After setPrototypeOf, QuickJS would keep a table of fields for each one.
function copyOnto(prototype, value, nested) {
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) {
    for (let index = 0; index < value.length; index++) value[index] = copyOnto(prototype, value[index], nested);
    return value;
  }
  const copy = Object.assign(Object.create(prototype), value);
  for (let index = 0; index < nested.length; index++) {
    const field = nested[index];
    if (copy[field.name]) copy[field.name] = copyOnto(field.prototype, copy[field.name], field.nested);
  }
  return copy;
}

/** A copy of `data` whose objects report missing fields. `layout` numbers the group of objects at each path. */
export function watchFields(data, layout) {
  if (!layout) return data;
  const used = [];
  function prepare({ name, group, nested }) {
    const watcher = watcherOf(group);
    used.push(watcher);
    return { name, prototype: watcher.prototype, nested: nested.map(prepare) };
  }
  const root = prepare(layout);
  // The proxies are out of the chain while copying, or each assignment would pass through one.
  for (const { prototype } of used) Object.setPrototypeOf(prototype, null);
  const watched = copyOnto(root.prototype, data, root.nested);
  for (const { prototype, proxy } of used) Object.setPrototypeOf(prototype, proxy);
  return watched;
}
