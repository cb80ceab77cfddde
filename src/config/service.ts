import { z } from "zod";
import { name, secret, selector, toolNameText } from "./common.ts";
import { serviceDiscovery } from "./discovery.ts";
import { settings } from "./settings.ts";

const operation = settings.extend({
  name: toolNameText.optional().describe("Its tool's name."),
  summary: z.string().optional(),
  description: z.string().optional(),
  effect: z
    .enum(["read", "write"])
    .optional()
    .describe("By default, GET, HEAD and MCP tools marked readOnlyHint read, and the rest write."),
});
export type OperationConfig = z.output<typeof operation>;

const MCP_HINT = "give a URL such as https://crm.example.com/mcp, with no user name or fragment";

const serviceKeys = settings.extend({
  spec: z
    .string("give the OpenAPI document's path or URL")
    .optional()
    .describe("The OpenAPI document: a file, a folder or a URL. A service has either this or `mcp`."),
  mcp: z
    .string(MCP_HINT)
    .refine((text) => /^https?:\/\/[^/@#]+(\/[^#]*)?$/.test(text) && URL.canParse(text), MCP_HINT)
    .optional()
    .describe("The Streamable HTTP endpoint of an MCP server whose tools this service offers, in place of `spec`."),
  specHeaders: z
    .record(z.string(), secret)
    .default({})
    .describe(
      "Secret headers with which the build reads a private document or lists an MCP server's tools. By default there are none.",
    ),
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

export const service = serviceKeys.superRefine(({ spec, mcp, baseUrl }, context) => {
  const addIssue = (key: string, message: string) => context.addIssue({ code: "custom", path: [key], message });
  if (spec === undefined && mcp === undefined)
    addIssue("spec", "give the OpenAPI document's path or URL, or an MCP server's URL in `mcp`");
  if (spec !== undefined && mcp !== undefined) addIssue("mcp", "remove either `spec` or `mcp`");
  if (baseUrl !== undefined && mcp !== undefined) addIssue("baseUrl", "remove it: `mcp` is the server's whole address");
});
export type Service = z.output<typeof service>;
