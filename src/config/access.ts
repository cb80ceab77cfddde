import { z } from "zod";
import { name, selector } from "./common.ts";
import { member } from "./credentials.ts";

const selectors = z
  .union([z.array(selector), z.record(name, z.array(selector))])
  .optional()
  .describe("Only these operations: a list for every service, or lists by service.");

const tags = z.array(z.string()).optional().describe("Only operations with these tags, besides `operations`.");

const allowedValues = z.union(
  [z.array(z.union([z.string(), z.number(), z.boolean()])), z.strictObject({ claim: z.string() })],
  "list the allowed values, or give { claim: NAME }",
);

export const role = z.strictObject({
  members: z.array(member).default([]),
  services: z.array(name).default([]),
  tags,
  operations: selectors,
  tools: z.array(z.string()).optional().describe("Only through these tools, named without a server's prefix."),
  effects: z.array(z.enum(["read", "write"])).default(["read", "write"]),
  writes: z
    .literal("allow")
    .optional()
    .describe(
      "With `allow`, the writes that this role allows need no approval from those who were given it. It never lifts `writes: deny` or `by: other`, and does not apply to the owner. By default each service's own setting applies.",
    ),
  arguments: z.record(z.string(), allowedValues).default({}).describe("Allowed values by parameter or field name."),
  scopes: z.array(z.string()).optional().describe("Only operations whose `security` these OAuth scopes satisfy."),
});
export type Role = z.output<typeof role>;

export const server = z.strictObject({
  services: z.array(name).optional().describe("Every service by default, unless `narrowTools` is given."),
  tags,
  operations: selectors,
  narrowTools: z.array(z.string()).optional().describe("By default, those of its services."),
  tools: z.enum(["generic", "operations"]).default("generic"),
  scripts: z
    .boolean()
    .default(true)
    .describe(
      "Whether a server with generic tools also has `run`, which runs an agent's JavaScript. It does by default.",
    ),
  readOnly: z.boolean().default(false),
  outputSchema: z.boolean().default(false).describe("Per-operation tools declare and return structured output."),
  prefix: name.optional().describe("Put before every tool's name."),
  instructions: z.string().max(1400).optional().describe("Added to what clients are told of the server."),
});
export type Server = z.output<typeof server>;
