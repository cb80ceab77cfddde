import { z } from "zod";
import { name, secret, selector, toolNameText } from "./common.ts";
import { serviceDiscovery } from "./discovery.ts";
import { settings } from "./settings.ts";

const operation = settings.extend({
  name: toolNameText.optional().describe("Its tool's name."),
  summary: z.string().optional(),
  description: z.string().optional(),
  effect: z.enum(["read", "write"]).optional().describe("By default, GET and HEAD read and the rest write."),
});
export type OperationConfig = z.output<typeof operation>;

export const service = settings.extend({
  spec: z
    .string("give the OpenAPI document's path or URL")
    .describe("The OpenAPI document: a file, a folder or a URL."),
  specHeaders: z.record(z.string(), secret).default({}).describe("Secret headers for a private document."),
  optional: z.boolean().default(false).describe("Left out with a warning where its document cannot be read."),
  overlays: z.array(z.string()).default([]).describe("OpenAPI Overlay files, applied in order."),
  title: z.string().optional(),
  baseUrl: z
    .url("give a URL such as https://api.example.com/v1")
    .optional()
    .describe("Replaces the document's servers."),
  serverVariables: z.record(z.string(), z.string()).default({}).describe("Values for the document's server variables."),
  credential: name.optional(),
  tenancy: name.optional().describe("The entry of `tenants` that this service's data is divided by."),
  include: z.array(selector).optional().describe("Only these operations; x-mcp names those marked so."),
  exclude: z.array(selector).default([]),
  operations: z.record(selector, operation).default({}).describe("Settings for some operations; later entries win."),
  ...serviceDiscovery,
});
export type Service = z.output<typeof service>;
