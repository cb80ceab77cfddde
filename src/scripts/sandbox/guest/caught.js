// A `catch` that was meant for a failed call also swallows the script's own mistakes, such as a misspelt variable, and
// the script then returns a total that lacks those rows. This file reports them. The host already knows of failed calls.
import { reportDoubt, scriptLine } from "./host.js";

// A SyntaxError is not among these, because catching one is the usual way to test whether text is JSON.
const MISTAKES = [TypeError, ReferenceError, RangeError, globalThis.InternalError];
const CATCH_CLAUSE = /\bcatch(\s*)(?:\(\s*([\w$]+)\s*\)\s*)?\{/g;
// Each clause costs one more parse of the script.
const MAX_PARSED_LENGTH = 1_000_000;

function noteCaught(error) {
  const type = MISTAKES.find((each) => error instanceof each);
  if (type) reportDoubt("caught", type.name, scriptLine(error));
}

Object.defineProperty(globalThis, "__noteCaught", { value: noteCaught });

const { catch: originalCatch } = Promise.prototype;
Promise.prototype.catch = function (handler) {
  return originalCatch.call(this, (error) => {
    noteCaught(error);
    if (typeof handler !== "function") throw error;
    return handler(error);
  });
};

const { allSettled } = Promise;
Promise.allSettled = async (promises) => {
  const results = await allSettled.call(Promise, promises);
  for (const { reason } of results) noteCaught(reason);
  return results;
};

/** Whether this place is code. In a string, a comment or a pattern, a stray `@` is no syntax error. */
function isCode(source, index) {
  try {
    // biome-ignore lint/security/noGlobalEval: this only parses, because the first statement throws
    globalThis.eval(`throw 0;${source.slice(0, index)}@${source.slice(index)}`);
  } catch (error) {
    return error !== 0;
  }
}

/** The source with a report at the start of each `catch` clause. Its line numbers stay the same. */
export function withCatchesReported(source) {
  let parsedLength = 0;
  return source.replace(CATCH_CLAUSE, (clause, space, name, index) => {
    parsedLength += source.length;
    if (parsedLength > MAX_PARSED_LENGTH || !isCode(source, index + clause.length)) return clause;
    return name ? `${clause}__noteCaught(${name});` : `catch (__error)${space}{__noteCaught(__error);`;
  });
}
