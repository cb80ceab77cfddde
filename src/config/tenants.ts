import { z } from "zod";
import { expression, lookUp, name, toolNameText } from "./common.ts";

const place = z
  .string()
  .regex(/^(path|query|headers|cookies|body)\..+$/, "use a place such as query.company_id or headers.X-Tenant-Id");

const membership = lookUp.extend({
  service: name.describe("The service that has the read."),
  rows: expression.describe("An expression that finds the list of the caller's tenants in the reply."),
  id: expression.default("id").describe("An expression that finds a tenant's id in a row."),
  label: expression.default("name").describe("An expression that finds a tenant's name in a row."),
});
export type Membership = z.output<typeof membership>;

export const tenancy = z
  .strictObject({
    in: z
      .array(place)
      .default([])
      .describe("The places where a request may hold the tenant's id, such as `query.company_id`."),
    header: z
      .string()
      .regex(/^[\w-]+$/)
      .optional()
      .describe("A header that carries the tenant's id on every request, whether or not the document declares it."),
    claim: name
      .optional()
      .describe("The claim of the caller's identity that lists their tenants. Give either this or `list`."),
    list: z
      .array(membership)
      .default([])
      .describe("The reads that list the caller's tenants. The first that gives any is used."),
    labels: z
      .record(z.string(), z.string())
      .default({})
      .describe("The names of tenants by id, for those that no list names."),
    reply: expression
      .optional()
      .describe(
        "An expression that finds the tenant ids in a reply. A reply that holds another tenant's id is withheld.",
      ),
    unguarded: z
      .enum(["allow", "refuse"])
      .optional()
      .describe("Whether a request that has no place for the tenant's id is sent or refused. The default is allow."),
    tools: z
      .strictObject({
        list: toolNameText.default("list_tenants").describe("The name of the tool that lists the tenants."),
        current: toolNameText
          .default("get_current_tenant")
          .describe("The name of the tool that shows the current tenant."),
        set: toolNameText
          .default("set_current_tenant")
          .describe("The name of the tool that switches to another tenant."),
        argument: toolNameText.default("tenant_id").describe("The name of that tool's argument."),
        ignore: z
          .array(toolNameText)
          .default([])
          .describe("Further arguments that the `set` tool accepts and does not use."),
      })
      .prefault({})
      .describe("Renames the tools with which an agent chooses a tenant."),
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
    .describe("Further places that hold the tenant's id here, or `false` for an operation that belongs to no tenant."),
};
