import { z } from "zod";
import { expressionProblem } from "../base/expression.ts";
import { isRunnable } from "../base/pattern.ts";

/** The name of a service, server, role or the like. It is safe in a URL, a tool name and a file name. */
export const name = z
  .string()
  .regex(/^[a-z][a-z0-9_-]{0,31}$/i, "use up to 32 letters, digits, _ or -, a letter first");

export const secret = z
  .strictObject({
    env: z
      .string()
      .regex(/^[A-Za-z_]\w*$/, "name an environment variable, such as API_KEY")
      .describe("The name of the environment variable or Worker secret that holds the value."),
  })
  .describe("A secret, given by the name of its variable.");
export type Secret = z.output<typeof secret>;

export const selector = z
  .string()
  .min(1)
  .describe('Operations: an operation id, "GET /items/{id}", "DELETE *", "/admin/*" or "tag:Items".');

const SECONDS_IN = { ms: 0.001, s: 1, m: 60, h: 3600, d: 86_400 };
const DURATION = /^(\d+(?:\.\d+)?)(ms|s|m|h|d)$/;

/** Converts a duration such as `90d` to seconds. Returns undefined for other text. */
export function parseDuration(text: string): number | undefined {
  const [, amount, unit] = DURATION.exec(text) ?? [];
  return amount === undefined ? undefined : Number(amount) * SECONDS_IN[unit as keyof typeof SECONDS_IN];
}

const DURATION_HINT = "use a duration such as 500ms, 30s, 15m, 12h or 90d";

/** A duration is written with a unit and parsed into seconds. */
export const duration = z
  .string(DURATION_HINT)
  .regex(DURATION, DURATION_HINT)
  .transform((text) => parseDuration(text) as number);

function checkExpression(text: string, context: z.RefinementCtx): void {
  const problem = expressionProblem(text);
  if (problem) context.addIssue({ code: "custom", message: `this is not valid JMESPath: ${problem}` });
}

export const expression = z.string().superRefine(checkExpression);

export const TEMPLATE_VALUE = /\{([^{}]+)\}/g;

export const template = z.string().superRefine((text, context) => {
  for (const [, inner = ""] of text.matchAll(TEMPLATE_VALUE)) checkExpression(inner, context);
});

export const pattern = z
  .string()
  .refine(isRunnable, "use a regular expression without look-arounds or back-references");

export const fieldPath = z
  .string()
  .regex(/^[^.[\]]+(\.[^.[\]]+)*$/, "use keys joined by dots, as in items.cost; lists need no brackets")
  .describe("Keys joined by dots, through lists. * is any key and ** any depth.");

export const toolNameText = z
  .string()
  .regex(/^[a-z][\w-]{0,63}$/i, "use up to 64 letters, digits, _ or -, a letter first");

const binding = z.union(
  [
    expression,
    z.number(),
    z.boolean(),
    z.strictObject({ const: z.json().describe("A JSON value that is used as it stands.") }),
  ],
  "give a JMESPath expression, a number, true, false or { const: VALUE }",
);
export type Binding = z.output<typeof binding>;

/** A call that configuration describes: the operation, and how to compute each of its arguments. */
export const lookUp = z.strictObject({
  operation: selector.describe("The operation to call, given as its id or as its method and path."),
  bind: z
    .record(z.string().regex(/^(body|(path|query|headers|body)\..+)$/, "use a place such as query.limit"), binding)
    .default({})
    .describe("For each place in the request, an expression or a constant that gives its value."),
});
export type LookUp = z.output<typeof lookUp>;

/** Every variable that a piece of configuration names with `{ env: NAME }`. */
export function secretNames(config: unknown): string[] {
  if (typeof config !== "object" || config === null) return [];
  const named = secret.safeParse(config).data;
  return named ? [named.env] : [...new Set(Object.values(config).flatMap(secretNames))];
}
