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
  callsPerMinute: z.int().positive().default(600).describe("Tool calls per user."),
  ...resultLimits,
  ...transportLimits,
  ...signInLimits,
});

/** `monban.yaml` after its presets are merged in. */
export const configSchema = z.strictObject({
  extends: z
    .array(z.string())
    .default([])
    .describe("Presets, or files starting with ./, that this one is merged over."),
  origins: z.record(origin, origin).default({}).describe("Swaps an origin wherever it is contacted."),
  allowHttp: z
    .array(httpOrigin)
    .default([])
    .describe(
      "The origins that may be contacted over plain http. A project that lists any can run on your own machines, and cannot be deployed. By default there are none.",
    ),
  lint: lint.prefault({}),
  limits: limits.prefault({}),
  signIn: signIn.prefault({}),
  clients: clients.prefault({}),
  credentials,
  tenants: z.record(name, tenancy).default({}),
  services: z.record(name, service).default({}),
  narrowTools: z.record(toolNameText, narrowTool).default({}),
  savedScripts: z
    .record(toolNameText, savedScript)
    .default({})
    .describe("Scripts of the project that are offered as narrow tools, by name. By default there are none."),
  roles: z.record(name, role).default({}),
  servers: z.record(name, server).default({}),
  timeZone,
  audit: audit.prefault({}),
  telemetry: telemetry.prefault({}),
  notify: notify.optional(),
  ...rootDiscovery,
});
export type Config = z.output<typeof configSchema>;
