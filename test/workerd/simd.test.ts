// These run in workerd, because the passes rely on its TextEncoder to fill each chunk with whole characters.
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { escapedChunks, mayHoldLongNumber } from "../../src/base/simd/json.ts";

const CHUNK_BYTES = 65_536;

/** Large texts are compared as a flag, because a failing `toBe` would print all of them. */
function isEscapedAsByStringify(text) {
  const decoder = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });
  return `"${decoder.decode(Buffer.concat(escapedChunks(text)))}"` === JSON.stringify(text);
}

test("any text is escaped as JSON.stringify does it", () => {
  const unit = fc.oneof(
    fc.constantFrom(...'""\\\\\n\t\0\x1f \x7f!#[]é\u0085取😀\ufeff'),
    fc.string({ unit: "binary" }),
  );
  const property = fc.property(fc.string({ unit, size: "medium" }), isEscapedAsByStringify);
  fc.assert(property, { seed: 1, numRuns: 1000, examples: [[""]] });
});

test("quotes and backslashes are escaped in every arrangement of eight bytes", () => {
  for (const special of ['"', "\\"]) {
    const eights = Array.from({ length: 256 }, (_, choice) =>
      Array.from("abcdefgh", (letter, place) => (choice & (1 << place) ? special : letter)).join(""),
    );
    expect(isEscapedAsByStringify(eights.join(""))).toBe(true);
    expect(isEscapedAsByStringify(`01234567${eights.join("")}01234567`)).toBe(true);
  }
});

test.each(["a", '"', "\0", "é", "取", "😀"])("a text of %j is whole across the borders of chunks", (character) => {
  for (const start of ["", "a", "aa", "aaa", "取"])
    expect(isEscapedAsByStringify(start + character.repeat(CHUNK_BYTES * 2))).toBe(true);
});

test("a short text shows nothing of a longer one before it", () => {
  const first = escapedChunks("secret".repeat(100));
  expect(Buffer.concat(escapedChunks("a")).toString()).toBe("a");
  expect(Buffer.concat(first).toString()).toBe("secret".repeat(100));

  expect(mayHoldLongNumber("1".repeat(100))).toBe(true);
  expect(mayHoldLongNumber("1")).toBe(false);
});

test("a long number is found wherever a plain pattern finds one", () => {
  const pattern = /[\d./]{16}|[\d./][eE].[\d./]{2}/;
  const unit = fc.constantFrom("1", "0", "9", "1234567", "12345", ".", "e", "E", "-", "+", ",", ":", "d", "f");
  const answers = new Set();
  const property = fc.property(fc.string({ unit, maxLength: 30, size: "max" }), (text) => {
    answers.add(pattern.test(text));
    expect(mayHoldLongNumber(text)).toBe(pattern.test(text));
  });
  fc.assert(property, { seed: 1, numRuns: 3000 });
  expect(answers.size).toBe(2);
});

test.each(["9007199254740993", "0.10000000000000001", "1e400", "1E+400", "1e-400"])(
  "%s is found at every place around the border of a chunk, and at the end of the text",
  (number) => {
    for (const [filler, bytes] of [
      [" ", 1],
      ["取", 3],
    ]) {
      const start = filler.repeat((CHUNK_BYTES - 40) / bytes);
      for (let spaces = 0; spaces < 50; spaces++) {
        const before = start + " ".repeat(spaces);
        expect(
          [number, `${number} ${start}`, `123456789012345 ${start}`].map((end) => mayHoldLongNumber(before + end)),
        ).toEqual([true, true, false]);
      }
    }
  },
);
