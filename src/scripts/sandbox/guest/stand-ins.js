// A stand-in is what a write gives in place of its reply, which does not exist until the plan is sent.
// Wherever one is turned into text or JSON it becomes a marker. src/scripts/stand-ins.ts reads those.
import { reportDoubt, scriptLine } from "./host.js";

/** The fields that the script has read, by line and name. Steps that one line makes count together. */
const reads = new Map();

function noteRead(keys) {
  const [name, line] = [keys.join("."), scriptLine()];
  const key = `${line} ${name}`;
  if (!reads.has(key)) reads.set(key, { name, line, isUsed: false });
  return reads.get(key);
}

/**
 * A comparison or an `if` cannot be intercepted, but it leaves a field that was read and never used. An id is passed
 * over: scripts collect those in case they need them, and a record that was made does have one.
 */
export function reportUnusedFields() {
  for (const { name, line, isUsed } of reads.values())
    if (!isUsed && !/id$/i.test(name)) reportDoubt("standInField", name, line);
}

function refuse() {
  throw new TypeError(
    "A write's reply does not exist yet. Use one of its fields, such as `order.id`, as a whole value or in the path of a later write.",
  );
}

const toHex = (text) =>
  text
    .split("")
    .map((unit) => unit.charCodeAt(0).toString(16).padStart(4, "0"))
    .join("");

/** `prefix` comes from the host, and names the script and the step. `keys` lead to a field of that step's reply. */
export function standIn(prefix, keys = []) {
  const read = keys.length > 0 ? noteRead(keys) : {};
  function marker() {
    read.isUsed = true;
    return `~${prefix}-${keys.map(toHex).join("_")}~`;
  }
  const get = (_target, key) => {
    if (key === Symbol.toPrimitive) return (hint) => (hint === "number" ? refuse() : marker());
    if (key === "toJSON" || key === "toString") return marker;
    // `await` asks every value for its `then`.
    if (key === "then" || typeof key === "symbol") return undefined;
    read.isUsed = true;
    return standIn(prefix, [...keys, key]);
  };
  return new Proxy({}, { get, has: refuse, ownKeys: refuse, set: refuse });
}
