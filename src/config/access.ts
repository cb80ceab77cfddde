import { z } from "zod";
import { name, selector } from "./common.ts";
import { member } from "./credentials.ts";

const selectors = z
  .union([z.array(selector), z.record(name, z.array(selector))])
  .optional()
  .describe(
    "Limits it to these operations, given as one list of selectors for every service or as lists by service. By default it has all of them.",
  );

const tags = z
  .array(z.string())
  .optional()
  .describe(
    "Limits it to the operations with these tags, together with those in `operations`. By default it has all of them.",
  );

const allowedValues = z.union(
  [
    z.array(z.union([z.string(), z.number(), z.boolean()])),
    z.strictObject({ claim: z.string().describe("The claim of the caller's identity that lists the allowed values.") }),
  ],
  "list the allowed values, or give { claim: NAME }",
);

export const role = z.strictObject({
  members: z.array(member).default([]).describe("The people who hold this role, written as in `signIn.allow`."),
  services: z.array(name).default([]).describe("The services that this role may use."),
  tags,
  operations: selectors,
  tools: z
    .array(z.string())
    .optional()
    .describe(
      "Limits the role to these tools, named without a server's prefix. Naming a narrow tool grants it. By default any tool may be used.",
    ),
  effects: z
    .array(z.enum(["read", "write"]))
    .default(["read", "write"])
    .describe("Whether the role may read, write or do both."),
  writes: z
    .literal("allow")
    .optional()
    .describe(
      "With `allow`, the writes that this role allows need no approval from those who were given it. It never lifts `writes: deny` or `by: other`, and does not apply to the owner. By default each service's own setting applies.",
    ),
  arguments: z
    .record(z.string(), allowedValues)
    .default({})
    .describe(
      "The values that the role may give, by an argument's name or place. It limits only the operations that have that argument.",
    ),
  scopes: z
    .array(z.string())
    .optional()
    .describe("Limits the role to the operations whose `security` these OAuth scopes satisfy."),
});
export type Role = z.output<typeof role>;

export const server = z.strictObject({
  services: z
    .array(name)
    .optional()
    .describe(
      "The services that this server offers. By default it offers every service, or none if `narrowTools` is given.",
    ),
  tags,
  operations: selectors,
  narrowTools: z
    .array(z.string())
    .optional()
    .describe(
      "The narrow tools and saved scripts that this server offers. By default it offers those of its services.",
    ),
  tools: z
    .enum(["generic", "operations"])
    .default("generic")
    .describe(
      "With `generic`, agents get search and one tool for each HTTP method. With `operations`, they get one tool for each operation.",
    ),
  scripts: z
    .boolean()
    .default(true)
    .describe("Whether a server with generic tools also has `run`, which runs an agent's JavaScript."),
  readOnly: z.boolean().default(false).describe("Whether the server refuses every write."),
  outputSchema: z
    .boolean()
    .default(false)
    .describe("Whether per-operation tools declare an output schema and return `structuredContent`."),
  prefix: name.optional().describe("Text that is put before every tool's name, with an underscore after it."),
  instructions: z
    .string()
    .max(1400)
    .optional()
    .describe("Text of up to 1,400 characters that is added to what clients are told about the server."),
});
export type Server = z.output<typeof server>;
