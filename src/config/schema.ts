import { z } from "zod";
import { role, server } from "./access.ts";
import { notify } from "./approvals.ts";
import { audit, telemetry, timeZone } from "./audit.ts";
import { clients } from "./clients.ts";
import { name, toolNameText } from "./common.ts";
import { credentials, signIn, signInLimits } from "./credentials.ts";
import { rootDiscovery } from "./discovery.ts";
import { lint } from "./lint.ts";
import { narrowTool } from "./narrow-tools.ts";
import { resultLimits } from "./results.ts";
import { savedScript } from "./saved-scripts.ts";
import { service } from "./service.ts";
import { tenancy } from "./tenants.ts";
import { transportLimits } from "./transport.ts";

const origin = z
  .string()
  .refine(
    (text) => URL.parse(text)?.origin === text && /^https?:/.test(text),
    "use an https origin (http only on loopback) with no path or final slash",
  );

const httpOrigin = z
  .string()
  .refine(
    (text) => URL.parse(text)?.origin === text && text.startsWith("http:") && !text.includes("*"),
    "use an http origin such as http://shop.internal:8080, with no path, wildcard or final slash",
  );

const limits = z.strictObject({
  callsPerMinute: z.int().positive().default(600).describe("How many tool calls one user may make in a minute."),
  ...resultLimits,
  ...transportLimits,
  ...signInLimits,
});

/** `monban.yaml` after its presets are merged in. */
export const configSchema = z.strictObject({
  extends: z
    .array(z.string())
    .default([])
    .describe("The presets, and the files whose paths start with `./`, that this file is merged over."),
  origins: z
    .record(origin, origin)
    .default({})
    .describe("For an origin, another that monban contacts in its place, such as a test server."),
  allowHttp: z
    .array(httpOrigin)
    .default([])
    .describe(
      "The origins that may be contacted over plain http. A project that lists any can run on your own machines, and cannot be deployed. By default there are none.",
    ),
  lint: lint.prefault({}).describe("Adjusts what `monban lint` reports."),
  limits: limits.prefault({}).describe("Changes the limits on sizes and rates."),
  signIn: signIn.prefault({}).describe("Says who may sign in, and how long a sign-in lasts."),
  clients: clients.prefault({}).describe("Adjusts how the gateway treats MCP clients."),
  credentials: credentials.describe("By name, the ways in which calls are authenticated and people sign in."),
  tenants: z
    .record(name, tenancy)
    .default({})
    .describe("By name, the kinds of tenant, such as a company, that each call is kept inside."),
  services: z
    .record(name, service)
    .default({})
    .describe("By name, the APIs and MCP servers that stand behind the gateway."),
  narrowTools: z
    .record(toolNameText, narrowTool)
    .default({})
    .describe("By name, tools that each call one operation with arguments and output of your choosing."),
  savedScripts: z
    .record(toolNameText, savedScript)
    .default({})
    .describe("Scripts of the project that are offered as narrow tools, by name. By default there are none."),
  roles: z.record(name, role).default({}).describe("By name, sets of rights and the people who hold them."),
  servers: z
    .record(name, server)
    .default({})
    .describe(
      "By name, the MCP endpoints. `default` is at `/mcp`, and any other at `/mcp/NAME`. By default `/mcp` offers every service.",
    ),
  timeZone,
  audit: audit.prefault({}).describe("Says how long audit records are kept, and who sees them."),
  telemetry: telemetry.prefault({}).describe("Adjusts logs and traces."),
  notify: notify
    .optional()
    .describe(
      "Announces waiting drafts, plans and requests for access to a webhook, with a link and none of a write's values.",
    ),
  ...rootDiscovery,
});
export type Config = z.output<typeof configSchema>;
