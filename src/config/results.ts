import { z } from "zod";

export const resultSettings = {
  outcomes: z.array(z.strictObject({})).optional(),
};

export const resultLimits = {
  resultBytes: z.int().min(1000).default(60_000).describe("The most text in one tool result."),
};
