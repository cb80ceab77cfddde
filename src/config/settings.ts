import { z } from "zod";
import { approvalSettings } from "./approvals.ts";
import { auditSettings } from "./audit.ts";
import { discoverySettings } from "./discovery.ts";
import { displaySettings } from "./display.ts";
import { requestSettings } from "./requests.ts";
import { resultSettings } from "./results.ts";
import { tenantSettings } from "./tenants.ts";
import { transportSettings } from "./transport.ts";

/** Settings of a whole service, or of one entry of its `operations`. The code that reads each applies its default. */
export const settings = z.strictObject({
  ...requestSettings,
  ...tenantSettings,
  ...approvalSettings,
  ...displaySettings,
  ...transportSettings,
  ...resultSettings,
  ...discoverySettings,
  ...auditSettings,
});
export type Settings = z.output<typeof settings>;
