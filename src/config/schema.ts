import { z } from "zod";
import { role, server } from "./access.ts";
import { audit, telemetry } from "./audit.ts";
import { name } from "./common.ts";
import { credentials, signIn, signInLimits } from "./credentials.ts";
import { rootDiscovery } from "./discovery.ts";
import { narrowTool } from "./narrow-tools.ts";
import { resultLimits } from "./results.ts";
import { service } from "./service.ts";
import { tenancy } from "./tenants.ts";
import { transportLimits } from "./transport.ts";

const limits = z.strictObject({
  callsPerMinute: z.int().positive().default(600).describe("Tool calls per user."),
  ...resultLimits,
  ...transportLimits,
  ...signInLimits,
});

/** `monban.yaml` after its presets are merged in. */
export const configSchema = z.strictObject({
  extends: z.array(name).default([]),
  origins: z.record(z.string(), z.string()).default({}),
  limits: limits.prefault({}),
  signIn: signIn.prefault({}),
  credentials: credentials.default({}),
  tenants: z.record(name, tenancy).default({}),
  services: z.record(name, service).default({}),
  narrowTools: z.record(z.string(), narrowTool).default({}),
  roles: z.record(name, role).default({}),
  servers: z.record(name, server).default({}),
  audit: audit.prefault({}),
  telemetry: telemetry.prefault({}),
  ...rootDiscovery,
});
export type Config = z.output<typeof configSchema>;
