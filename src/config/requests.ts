import { z } from "zod";
import { expression, pattern } from "./common.ts";

const RELAXABLE = ["undeclared", "required", "enum", "bounds", "pattern", "format", "readOnly", "type"] as const;
export type Relaxable = (typeof RELAXABLE)[number];

const scalar = z.union([z.string(), z.number(), z.boolean()]);

const checkDigit = z.strictObject({
  at: z.enum(["first", "last"]).default("last").describe("Where the check digit stands."),
  weights: z.array(z.int().positive()).min(1).describe("Repeated over the other digits, from the right."),
  modulus: z.int().min(2).max(11),
  zeroAs: z.int().min(0).max(9).default(0).describe("The digit where the sum divides evenly."),
});
export type CheckDigit = z.output<typeof checkDigit>;

const parameterRule = z.strictObject({
  pin: scalar.optional().describe("Always sent, and no argument."),
  hidden: z.boolean().optional().describe("Never sent, and no argument."),
  default: scalar.optional().describe("Sent where the agent gives none."),
  min: z.number().optional().describe("A smaller value is raised to this, with a warning."),
  max: z.number().optional().describe("A larger value is lowered to this, with a warning."),
  required: z.boolean().optional(),
  description: z.string().optional(),
  pattern: pattern.optional(),
  enum: z.array(scalar).min(1).optional(),
  checkDigit: checkDigit.optional().describe("The modulus less the weighted sum's remainder."),
  width: z.enum(["full", "half"]).optional().describe("Letters and digits are converted to this width."),
  widthUnless: expression.optional().describe("JMESPath over the request; where it holds, the width is left alone."),
});
export type ParameterRule = z.output<typeof parameterRule>;

export const requestSettings = {
  relax: z.array(z.enum(RELAXABLE)).optional().describe("Checks to skip where the document is wrong."),
  parameters: z
    .record(z.string(), parameterRule)
    .optional()
    .describe("Rules by parameter name, in which * stands for any text, or by body.FIELD."),
  atLeastOne: z.array(z.string()).min(1).optional().describe("Query parameters of which one must be given."),
  checks: z
    .array(z.strictObject({ that: expression, otherwise: z.string() }))
    .optional()
    .describe("JMESPath over path, query, headers and body that must hold, and what to say where it does not."),
};
