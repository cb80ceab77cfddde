import { expect } from "vitest";

/** Compares output with what a page shows of it. White space is ignored, and `…` matches anything. */
export function expectPrinted(printed, shown) {
  const compact = (text) => text.replace(/\s+/g, "");
  const parts = compact(shown).split("…");
  const pattern = parts.map((part) => part.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")).join(".*");
  expect(compact(printed), printed).toMatch(new RegExp(`^${pattern}$`));
}
