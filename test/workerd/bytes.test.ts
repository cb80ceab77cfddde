// These run in workerd, because its Buffer and TextDecoder are not Node's.
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { decodeText, utf8 } from "../../src/base/bytes.ts";
import { replyBytes } from "../../src/mcp/reply-bytes.ts";

const anyText = fc.string({
  unit: fc.oneof(fc.constantFrom(...'"\\\n\t\0é\u0085取😀\ufeff'), fc.string({ unit: "binary" })),
});

test("UTF-8 is decoded as TextDecoder does it, with byte order marks and broken sequences", () => {
  const piece = fc.oneof(anyText.map(utf8), fc.uint8Array({ maxLength: 4 }));
  const property = fc.property(fc.array(piece), fc.nat(2), (pieces, offset) => {
    const bytes = new Uint8Array(pieces.flatMap((each) => [...each])).subarray(offset);
    expect(decodeText(bytes, "UTF-8")).toBe(new TextDecoder().decode(bytes));
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test("a response with a long text is what JSON.stringify gives", () => {
  const ids = fc.oneof(fc.integer(), anyText, fc.constant('"text":""'));
  const property = fc.property(ids, anyText, anyText, (id, start, note) => {
    const content = [`${start}${'"取引"'.repeat(3000)}`, note, ""].map((text) => ({ type: "text", text }));
    const result = { structuredContent: { text: "" }, content, isError: true };
    const text = new TextDecoder("utf-8", { fatal: true }).decode(replyBytes(id, result));
    expect(JSON.parse(text)).toEqual({ jsonrpc: "2.0", id, result });
  });
  fc.assert(property, { seed: 1, numRuns: 100 });
});
