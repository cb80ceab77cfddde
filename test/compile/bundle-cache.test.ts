import { readdirSync, readFileSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { cachedBundle } from "../../src/compile/bundle-cache.ts";
import { project } from "../support/suite.ts";

afterEach(() => vi.restoreAllMocks());

/** Files that have only just been written are not cached, so `age` moves the clock past them. */
async function bundled({ age = 60_000 } = {}) {
  const now = Date.now() + age;
  vi.spyOn(Date, "now").mockReturnValue(now);
  const { folder, write } = project({
    "src/main.ts": 'import word from "@a/words"; console.log("own-1", word);',
    "src/node_modules/@a/other/index.js": "",
    "node_modules/@a/words/package.json": { main: "one.js" },
    "node_modules/@a/words/one.js": 'export default "library-1";',
    "node_modules/@a/words/two.js": 'export default "library-2";',
  });
  const bundle = (options = {}) => cachedBundle(folder, 'import "./src/main.ts";', options);
  expect(await bundle()).toMatch(/library-1[\s\S]*own-1/);
  const cache = join(folder, "node_modules/.cache/monban");
  return { folder, write, bundle, entries: readdirSync(cache).map((name) => join(cache, name)) };
}

test("an unchanged bundle comes from the cache, unless the options differ or the entry is damaged", async () => {
  const { write, bundle, entries } = await bundled();
  writeFileSync(entries[0], readFileSync(entries[0], "utf8").replace("own-1", "from the cache"));
  write({ "node_modules/.another-tool/notes.txt": "" });
  expect(await bundle()).toContain("from the cache");
  expect(await bundle({ minify: true })).toContain("own-1");
  writeFileSync(entries[0], "{");
  expect(await bundle()).toContain("own-1");
});

test.each([
  ["a dependency's file", { "node_modules/@a/words/one.js": 'export default "library-2";' }],
  ["a dependency's entry point", { "node_modules/@a/words/package.json": { main: "two.js" } }],
  ["which copy of a dependency is nearest", { "src/node_modules/@a/words/index.js": 'export default "library-2";' }],
])("a change to %s is bundled", async (_, files) => {
  const { write, bundle, entries } = await bundled();
  expect(entries).toHaveLength(1);
  write(files);
  expect(await bundle()).toContain("library-2");
});

test("a package without a scope that is installed nearer is bundled", async () => {
  const { write, bundle } = await bundled();
  write({
    "src/main.ts": 'import word from "plain"; console.log(word);',
    "node_modules/plain/index.js": 'export default "far";',
  });
  expect(await bundle()).toContain("far");
  write({ "src/node_modules/plain/index.js": 'export default "near";' });
  expect(await bundle()).toContain("near");
});

test("an edit that keeps a file's size and modification time is bundled", async () => {
  const { folder, bundle } = await bundled();
  const file = join(folder, "src/main.ts");
  const { atime, mtime } = statSync(file);
  writeFileSync(file, readFileSync(file, "utf8").replace("own-1", "own-2"));
  utimesSync(file, atime, mtime);
  expect(await bundle()).toContain("own-2");
});

test("files that may still be changing are not cached", async () => {
  expect((await bundled({ age: 0 })).entries).toEqual([]);
});
