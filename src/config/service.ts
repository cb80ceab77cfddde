import { z } from "zod";
import { name, selector } from "./common.ts";
import { serviceDiscovery } from "./discovery.ts";
import { settings } from "./settings.ts";

const operation = settings.extend({
  name: z.string().optional(),
  description: z.string().optional(),
  effect: z.enum(["read", "write"]).optional(),
});

export const service = settings.extend({
  spec: z.string(),
  baseUrl: z.url().optional(),
  credential: name.optional(),
  tenancy: name.optional().describe("The entry of `tenants` that this service's data is divided by."),
  operations: z.record(selector, operation).default({}),
  ...serviceDiscovery,
});
export type Service = z.output<typeof service>;
