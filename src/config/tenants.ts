import { z } from "zod";
import { expression, lookUp, name, toolNameText } from "./common.ts";

const place = z
  .string()
  .regex(/^(path|query|headers|cookies|body)\..+$/, "use a place such as query.company_id or headers.X-Tenant-Id");

const membership = lookUp.extend({
  service: name,
  rows: expression.describe("JMESPath to the list of the caller's tenants."),
  id: expression.default("id"),
  label: expression.default("name"),
});
export type Membership = z.output<typeof membership>;

export const tenancy = z
  .strictObject({
    in: z.array(place).default([]).describe("Where a request may hold the tenant's id."),
    header: z
      .string()
      .regex(/^[\w-]+$/)
      .optional()
      .describe("A header that carries the id on every request, declared or not."),
    claim: name.optional().describe("The caller's claim that lists their tenants."),
    list: z.array(membership).default([]).describe("Reads that list the caller's tenants; the first with any counts."),
    labels: z.record(z.string(), z.string()).default({}).describe("Names by id, where no list gives them."),
    reply: expression.optional().describe("JMESPath to the tenant ids in a reply; another tenant's reply is withheld."),
    unguarded: z
      .enum(["allow", "refuse"])
      .optional()
      .describe("Whether a request that has no place for the tenant's id is sent or refused. The default is allow."),
    tools: z
      .strictObject({
        list: toolNameText.default("list_tenants"),
        current: toolNameText.default("get_current_tenant"),
        set: toolNameText.default("set_current_tenant"),
        argument: toolNameText.default("tenant_id"),
        ignore: z.array(toolNameText).default([]).describe("More arguments that `set` accepts and does not use."),
      })
      .prefault({}),
  })
  .refine(({ claim, list }) => !(claim && list.length > 0), {
    path: ["claim"],
    message: "use claim or list, not both",
  });
export type Tenancy = z.output<typeof tenancy>;

export const tenantSettings = {
  tenantIn: z
    .union([z.literal(false), z.array(place)])
    .optional()
    .describe("More places that hold the tenant's id here; false for an operation that belongs to no tenant."),
};
