import { z } from "zod";
import { name, selector } from "./common.ts";
import { narrowTool } from "./narrow-tools.ts";

export const savedScript = z.strictObject({
  file: z.string().min(1).describe("The script's JavaScript file, relative to this one."),
  title: z.string().optional().describe("The name that clients show to people. By default it is the tool's name."),
  description: z
    .string()
    .min(1)
    .max(2000)
    .describe("Tells an agent what the tool does and returns, in up to 2,000 characters."),
  inputs: narrowTool.shape.arguments.describe(
    "A JSON Schema for each field of the script's `input`. An input is required unless it is optional or has a default. By default there are none.",
  ),
  operations: z
    .record(name, z.array(selector).min(1))
    .refine((lists) => Object.keys(lists).length > 0, "name a service and its operations: { shop: [GET /orders] }")
    .describe("By service, the only operations that the script may call."),
  effects: z
    .array(z.enum(["read", "write"]))
    .min(1)
    .default(["read"])
    .describe("Which of those operations the script may call: reads, writes or both. By default it may only read."),
});
export type SavedScriptConfig = z.output<typeof savedScript>;
