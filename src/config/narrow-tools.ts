import { z } from "zod";
import { expression, fieldPath, lookUp, name } from "./common.ts";

export const narrowTool = lookUp.extend({
  title: z.string().optional().describe("The name that clients show to people."),
  description: z
    .string()
    .min(1)
    .max(2000)
    .describe("Tells an agent what the tool does and returns, in up to 2,000 characters."),
  service: name.describe("The service that has the operation."),
  arguments: z
    .record(
      z.string().regex(/^[a-z]\w{0,63}$/i, "use up to 64 letters, digits or _, a letter first"),
      z.looseObject({
        type: z
          .union([z.string(), z.array(z.string())])
          .describe("The JSON Schema type of the value. Other JSON Schema keywords may stand beside it."),
        optional: z
          .boolean()
          .optional()
          .describe("Whether the value may be left out. By default it is required, unless its schema has a `default`."),
      }),
    )
    .default({})
    .describe(
      "A JSON Schema for each of the tool's arguments. An argument goes to the parameter or body field of the same name, unless `bind` fills that.",
    ),
  output: z
    .union([z.array(fieldPath), expression], "list the fields to show, or give a JMESPath expression")
    .describe("The fields to show, or an expression that builds the result from the reply and `$arguments`."),
  check: expression
    .optional()
    .describe("An expression over the reply and `$arguments`. The reply is withheld unless it is true."),
  pages: z
    .int()
    .min(1)
    .max(40)
    .default(1)
    .describe("How many pages of a list are merged before `output` is applied. It can be at most 40."),
});
export type NarrowToolConfig = z.output<typeof narrowTool>;
