import { LRUCache } from "lru-cache";
import { RE2JS } from "re2js";

const compiled = new LRUCache<string, RE2JS>({ max: 500 });

/** False for a pattern that is invalid or cannot run in linear time, such as one with a look-ahead or a back-reference. */
export function isRunnable(pattern: string): boolean {
  try {
    matches(pattern, "");
    return true;
  } catch {
    return false;
  }
}

/** Tests text against an untrusted regular expression. RE2 takes time linear in the text, whatever the pattern. */
export function matches(pattern: string, text: string): boolean {
  const expression = compiled.get(pattern) ?? RE2JS.compile(RE2JS.translateRegExp(pattern));
  compiled.set(pattern, expression);
  return expression.test(text);
}
