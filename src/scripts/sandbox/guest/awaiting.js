// JavaScript lets a forgotten `await` pass: a promise has no fields, and is always true. Here those uses throw.
import { isExpected } from "./fields.js";

/** Makes it an error to read a field that objects of this prototype lack, or to turn one into text or a number. */
function refuseAsValue(prototype, message) {
  function refuse() {
    throw new TypeError(message);
  }
  const get = (target, name, receiver) => (isExpected(target, name) ? Reflect.get(target, name, receiver) : refuse());
  Object.setPrototypeOf(prototype, new Proxy({ [Symbol.toPrimitive]: refuse }, { get }));
}

refuseAsValue(Promise.prototype, "A promise is used as if it were its value. Put `await` before the call.");

const { getPrototypeOf } = Object;
const asyncIteratorPrototype = getPrototypeOf(getPrototypeOf(async function* () {}.prototype));
refuseAsValue(asyncIteratorPrototype, "A stream is no array. Read api.rows with `for await`, or use `await api.all`.");

const AsyncFunction = (async () => {}).constructor;

for (const name of "forEach filter find findIndex findLast findLastIndex some every sort toSorted".split(" ")) {
  const original = Array.prototype[name];
  Array.prototype[name] = function (callback, thisValue) {
    if (callback instanceof AsyncFunction)
      throw new TypeError(
        `${name} does not wait for an async function. Use for…of, or await Promise.all(rows.map(…)).`,
      );
    return original.call(this, callback, thisValue);
  };
}
