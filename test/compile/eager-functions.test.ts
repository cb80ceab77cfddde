import { expect, test } from "vitest";
import { withEagerFunctions } from "../../src/compile/eager-functions.ts";

const BUNDLE = `// src/base/sample.ts
var early = twice(2);
function twice(n, by = () => 2) { return n * by(); }
async function* count() { yield await 1; }
function factorial(n) { return n < 2 ? 1 : n * factorial(n - 1); }
var matches = (text) => /^[/a]\\d$/g.test(text);
var parent = { name() { return "parent"; } };
var object = {
  __proto__: parent,
  size: 3,
  get double() { return this.size * 2; },
  plain(a) { return (b) => (c) => a + b + c + this.size; },
  async *"quoted name"() { yield 7; },
  ["com" + "puted"]() { return 8; },
  name() { return super.name(); },
};
var Thing = class { field = () => this.#own(); #own() { return 9; } static make() { return new this(); } };

// node_modules/other/index.js
function untouched() { return 10; }
var results = [early, (await count().next()).value, factorial(4), object.double, object.plain(1)(2)(3),
  (await object["quoted name"]().next()).value, object.computed(), object.name(), Thing.make().field(), untouched(), twice.name, matches("/1"), matches("b1")];
export { results };
`;

const run = async (code) => (await import(`data:text/javascript,${encodeURIComponent(code)}`)).results;

test("a bundle computes the same after its functions are made eager", async () => {
  const rewritten = await withEagerFunctions(BUNDLE);
  const expected = [4, 1, 24, 6, 9, 7, 8, "parent", 9, 10, "twice", true, false];
  expect([await run(BUNDLE), await run(rewritten)]).toEqual([expected, expected]);
  expect(rewritten).toMatch(/var twice=\(function\(.*plain:\(function\(a\)\{return\(?\s*\(b=>.*function untouched/s);
  expect(rewritten).toContain("for(const pattern of[/^[/a]\\d$/g])");
});
