// Notices when a script reads a field that an object from an upstream lacks. The object's prototype is a Proxy, which
// sees only the reads that miss. The host decides which of them are mistakes: see src/scripts/fields.ts.
import { scriptLine, send } from "./host.js";

// `await` and JSON.stringify look for these on any object.
const PROBED_NAMES = new Set(["then", "toJSON"]);
const MAX_NAMES_PER_PLACE = 50;

function createWatcher(place) {
  const reported = new Set();
  function get(target, name, receiver) {
    if (typeof name === "symbol" || name in target) return Reflect.get(target, name, receiver);
    if (!reported.has(name) && !PROBED_NAMES.has(name) && reported.size < MAX_NAMES_PER_PLACE) {
      reported.add(name);
      send({ type: "miss", place, name: name.slice(0, 100), line: scriptLine() });
    }
    return undefined;
  }
  return { prototype: Object.create(null), proxy: new Proxy({}, { get }) };
}

const watchers = new Map();

function watcherOf(place) {
  if (!watchers.has(place)) watchers.set(place, createWatcher(place));
  return watchers.get(place);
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

/** `data` with its objects watched. The host's `layout` numbers each place in it, and names the fields that hold objects. */
export function watchFields(data, layout) {
  if (!layout) return data;
  const used = [];
  function prepare({ name, place, nested }) {
    const watcher = watcherOf(place);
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
