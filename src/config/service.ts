import { z } from "zod";
import { name, secret, selector, toolNameText } from "./common.ts";
import { serviceDiscovery } from "./discovery.ts";
import { settings } from "./settings.ts";

const operation = settings.extend({
  name: toolNameText
    .optional()
    .describe(
      "The name of the operation's tool, on a server with one tool for each operation. By default it is the operation's id in snake case.",
    ),
  summary: z.string().optional().describe("Replaces the document's summary of the operation."),
  description: z.string().optional().describe("Replaces the document's description of the operation."),
  effect: z
    .enum(["read", "write"])
    .optional()
    .describe(
      "Whether the operation reads or writes. By default GET, HEAD and MCP tools that are marked `readOnlyHint` read, and the rest write.",
    ),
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
  optional: z
    .boolean()
    .default(false)
    .describe(
      "Whether the build leaves the service out with a warning, instead of failing, when its document cannot be read.",
    ),
  overlays: z.array(z.string()).default([]).describe("The OpenAPI Overlay files to apply to the document, in order."),
  title: z
    .string()
    .optional()
    .describe("What agents and pages call the service. By default it is the document's title."),
  baseUrl: z
    .url("give a URL such as https://api.example.com/v1")
    .optional()
    .describe("The API's address, which replaces all of the document's servers. By default the document gives it."),
  serverVariables: z
    .record(z.string(), z.string())
    .default({})
    .describe("The values of the variables in the document's server URL."),
  credential: name.optional().describe("The entry of `credentials` that authenticates calls to this service."),
  tenancy: name.optional().describe("The entry of `tenants` that this service's data is divided by."),
  include: z
    .array(selector)
    .optional()
    .describe(
      "Offers only these operations. The selector `x-mcp` picks those that the document marks so. By default all are offered.",
    ),
  exclude: z.array(selector).default([]).describe("Leaves these operations out."),
  operations: z
    .record(selector, operation)
    .default({})
    .describe("By selector, settings for some of the operations. A later entry overrides an earlier one."),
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
