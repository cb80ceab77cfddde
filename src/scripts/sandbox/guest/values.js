// Values cross the sandbox's boundary as JSON. What JSON cannot say is a tagged value: { [marker]: kind, value }.
// The marker is random for each script, so no upstream's data can look like a tag. src/scripts/values.ts is the other side.

const { parse, stringify } = JSON;

let marker;

export function setMarker(text) {
  marker = text;
}

const tag = (kind, value) => ({ [marker]: kind, value });

/** JSON would turn these into null or {} without a word. The host refuses them, and names where they stand. */
const unsupported = (description) => tag("unsupported", description);

function encodeObject(value) {
  if (Array.isArray(value)) return value;
  if (value instanceof Map) {
    const hasObjectKey = [...value.keys()].some((key) => typeof key === "object" && key !== null);
    const object = hasObjectKey ? {} : Object.fromEntries(value);
    // Keys such as 1 and "1" would overwrite each other.
    return Object.keys(object).length === value.size ? object : [...value];
  }
  if (value instanceof Set) return [...value];
  if (value instanceof Error) return { type: value.type, message: value.message };
  if (value instanceof Number) return encodeValue(value.valueOf());
  if (value instanceof Promise) return unsupported("a promise that was not awaited");
  if (Symbol.iterator in value || Symbol.asyncIterator in value) return unsupported("an iterator, not an array");
  return value;
}

function encodeValue(value) {
  switch (typeof value) {
    case "string":
    case "boolean":
      return value;
    case "number":
      return Number.isFinite(value) ? value : unsupported(String(value));
    case "bigint":
      return tag("bigint", String(value));
    case "undefined":
      return tag("undefined", null);
    case "object":
      return value === null ? null : encodeObject(value);
    default:
      return unsupported(`a ${typeof value}`);
  }
}

function replacer(key, value) {
  // An invalid Date has already become null, through its toJSON.
  if (value === null && this[key] instanceof Date) return unsupported("an invalid Date");
  return encodeValue(value);
}

/** A copy that later changes to `value` do not reach. It is sent as `value` would be now. */
export const snapshot = (value) => parse(encode(value));

export const encode = (value) => stringify(value, replacer);

const reviver = (_key, value) => (value?.[marker] === "bigint" ? BigInt(value.value) : value);

/** A reviver makes parsing several times slower, so the host says whether the text has any tag. */
export const decode = (text, hasTags) => (hasTags ? parse(text, reviver) : parse(text));
