import { LRUCache } from "lru-cache";
import { RE2JS } from "re2js";

// Only literals and classes in a row, with at most one repetition, and anchored: nothing to backtrack over.
const PLAIN = /^\^(?:(?:\[(?:[^\]\\]|\\[dw.-])+\]|\\[dw.-]|[\w:@/-])(?:\{\d+\})?)*(?:[*+?]|\{\d+,\d*\})?\$$/;

interface Matcher {
  test(text: string): boolean;
}

const compiled = new LRUCache<string, Matcher>({ max: 500 });

function compile(pattern: string): Matcher {
  if (pattern.length < 200 && PLAIN.test(pattern)) return new RegExp(pattern);
  const expression = RE2JS.compile(RE2JS.translateRegExp(pattern));
  return { test: (text) => expression.matcher(text).find() };
}

/** False for a pattern that cannot run in linear time, as one with a look-ahead or a back-reference cannot. */
export function isRunnable(pattern: string): boolean {
  try {
    matches(pattern, "");
    return true;
  } catch {
    return false;
  }
}

/** Someone else's regular expression, in time linear in the text. */
export function matches(pattern: string, text: string): boolean {
  const matcher = compiled.get(pattern) ?? compile(pattern);
  compiled.set(pattern, matcher);
  return matcher.test(text);
}
