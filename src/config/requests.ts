import { z } from "zod";
import { expression, pattern } from "./common.ts";

const RELAXABLE = ["undeclared", "required", "enum", "bounds", "pattern", "format", "readOnly", "type"] as const;
export type Relaxable = (typeof RELAXABLE)[number];

const scalar = z.union([z.string(), z.number(), z.boolean()]);

const checkDigit = z.strictObject({
  at: z.enum(["first", "last"]).default("last").describe("Whether the check digit is the first or the last digit."),
  weights: z.array(z.int().positive()).min(1).describe("The weights of the other digits, repeated from the right."),
  modulus: z.int().min(2).max(11).describe("The number, from 2 to 11, by which the weighted sum is divided."),
  zeroAs: z.int().min(0).max(9).default(0).describe("The check digit to expect when the sum divides evenly."),
});
export type CheckDigit = z.output<typeof checkDigit>;

const parameterRule = z.strictObject({
  pin: scalar.optional().describe("This value is always sent, and the agent cannot give another."),
  hidden: z.boolean().optional().describe("Whether the parameter is hidden from the agent and never sent."),
  default: scalar.optional().describe("This value is sent when the agent gives none."),
  min: z.number().optional().describe("A smaller value is raised to this, with a warning."),
  max: z.number().optional().describe("A larger value is lowered to this, with a warning."),
  required: z.boolean().optional().describe("Whether the agent must give a value. By default the document decides."),
  description: z.string().optional().describe("Replaces the document's description of the parameter."),
  pattern: pattern.optional().describe("A regular expression that the value must match."),
  enum: z.array(scalar).min(1).optional().describe("The only values that are accepted."),
  checkDigit: checkDigit
    .optional()
    .describe(
      "Refuses a number whose check digit is not the modulus less the remainder of the other digits' weighted sum.",
    ),
  width: z
    .enum(["full", "half"])
    .optional()
    .describe("Converts letters and digits to full-width or half-width characters."),
  widthUnless: expression
    .optional()
    .describe("An expression over the request. Where it is true, the width is left alone."),
});
export type ParameterRule = z.output<typeof parameterRule>;

export const requestSettings = {
  relax: z
    .array(z.enum(RELAXABLE))
    .optional()
    .describe("The kinds of validation to skip, for a document that is wrong."),
  parameters: z
    .record(z.string(), parameterRule)
    .optional()
    .describe("Rules for arguments, by a parameter's name or by `body.FIELD`. In a name, `*` stands for any text."),
  atLeastOne: z
    .array(z.string())
    .min(1)
    .optional()
    .describe("A list of query parameters, of which the agent must give at least one."),
  checks: z
    .array(
      z.strictObject({
        that: expression.describe("An expression over `path`, `query`, `headers` and `body` that must be true."),
        otherwise: z.string().describe("What the agent is told when the expression is not true."),
      }),
    )
    .optional()
    .describe("Conditions that a request must meet before it is sent."),
};
