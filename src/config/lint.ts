import { z } from "zod";

const LINT_RULES = [
  "skipped",
  "unknown-paging",
  "untyped-body",
  "no-summary",
  "duplicate-summary",
  "no-operation-id",
] as const;
export type LintRule = (typeof LINT_RULES)[number];

export const lint = z.strictObject({
  ignore: z
    .array(z.enum(LINT_RULES))
    .default([])
    .describe("The rules that `monban lint` does not report. By default it reports them all."),
});
