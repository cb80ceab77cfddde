import { z } from "zod";
import { name } from "./common.ts";

const word = z.string().trim().min(1);

export const discoverySettings = {
  notes: z
    .string()
    .optional()
    .describe("Advice that `describe` shows to the agent. An operation's notes follow those of its service."),
  deprecated: z
    .boolean()
    .optional()
    .describe("Marks an operation as deprecated, so that `search` prefers others. By default the document decides."),
  keywords: z.array(word).optional().describe("Further words by which `search` finds the operation."),
};

export const serviceDiscovery = {
  synonyms: z
    .record(word, z.array(word))
    .default({})
    .describe("For a word of the document, the words that people use instead, as in `{ invoice: [bill] }`."),
};

const file = z.string().min(1).describe("The recipe's Markdown file, relative to this one.");

const recipe = z.strictObject({
  file,
  services: z
    .array(name)
    .min(1)
    .optional()
    .describe("The services that the recipe is about. By default they are those whose operations it names."),
});

export const rootDiscovery = {
  recipes: z
    .record(
      z.string().regex(/^[a-z0-9][a-z0-9_-]{0,63}$/, "use up to 64 lower-case letters, digits, _ or -"),
      z.union([z.literal(false), file, recipe]),
    )
    .default({})
    .describe(
      "Procedures in Markdown that agents can find with `search`, by name. Each is a file's path or an object.",
    ),
};
