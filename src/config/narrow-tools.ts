import { z } from "zod";
import { expression, fieldPath, lookUp, name } from "./common.ts";

export const narrowTool = lookUp.extend({
  title: z.string().optional(),
  description: z.string().min(1).max(2000),
  service: name,
  arguments: z
    .record(
      z.string().regex(/^[a-z]\w{0,63}$/i, "use up to 64 letters, digits or _, a letter first"),
      z.looseObject({ type: z.union([z.string(), z.array(z.string())]), optional: z.boolean().optional() }),
    )
    .default({})
    .describe("A JSON Schema for each. It is required unless it is optional or has a default."),
  output: z
    .union([z.array(fieldPath), expression], "list the fields to show, or give a JMESPath expression")
    .describe("The fields to show, or JMESPath that builds the result from the reply and $arguments."),
  check: expression.optional().describe("JMESPath over the reply and $arguments that must hold."),
  pages: z.int().min(1).max(40).default(1).describe("How many pages to merge first."),
});
export type NarrowToolConfig = z.output<typeof narrowTool>;
