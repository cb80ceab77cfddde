import { z } from "zod";
import { name } from "./common.ts";

export const role = z.strictObject({ members: z.array(z.string()).default([]), services: z.array(name).default([]) });

export const server = z.strictObject({
  services: z.array(name).optional(),
  tools: z.enum(["generic", "operations"]).default("generic"),
  outputSchema: z.boolean().default(false).describe("Per-operation tools declare and return structured output."),
  prefix: name.optional(),
  instructions: z.string().optional(),
});
export type Server = z.output<typeof server>;
