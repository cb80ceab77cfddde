import type { RequestContext } from "../../audit/invocation.ts";
import { own } from "../../base/json.ts";
import { narrowRequest } from "../../call/request/narrow.ts";
import type { NarrowTool } from "../../catalog/narrow-tool.ts";
import { callOperation } from "../call-operation.ts";
import { takeSwitches } from "../fixed-tool.ts";
import { annotationsOf, type ToolDefinition, type Toolset } from "../toolset.ts";
import { choosesTenant } from "./tenants.ts";
import { usableNarrowTools } from "./usable.ts";

/** A tool with its own argument of this name keeps it. */
const offersDuplicate = ({ route, input }: NarrowTool) =>
  route.writes === "approve" && !own(input.properties, "duplicate");

function definition(context: RequestContext, name: string, tool: NarrowTool): ToolDefinition {
  const { title = name, description, route, inputSchema, takesTenant } = tool;
  const tenancy = context.gateway.manifest.services[tool.service]?.tenancy;
  const properties = {
    ...inputSchema.properties,
    ...(route.effect === "read" && { cursor: { type: "string", description: "Only from `next`." } }),
    ...(offersDuplicate(tool) && { duplicate: { type: "boolean" } }),
    ...(takesTenant &&
      tenancy &&
      choosesTenant(context, tenancy) && { tenant: { type: "string", description: "The current tenant's id." } }),
  };
  return {
    name,
    title,
    description,
    inputSchema: { ...inputSchema, type: "object", properties },
    annotations: annotationsOf(route),
  };
}

export const narrowTools: Toolset = {
  list: (context) => usableNarrowTools(context).map(([name, tool]) => definition(context, name, tool)),
  find({ gateway, server }, name) {
    const key = own(server.narrowTools, name);
    const tool = key && gateway.manifest.narrowTools[key];
    if (!key || !tool) return undefined;
    return {
      async run(step, given) {
        // Some clients write null for an argument that they leave out.
        const omitted = (argument: string, value: unknown) =>
          value === null && ![own(tool.input.properties, argument)?.type].flat().includes("null");
        const args = Object.fromEntries(Object.entries(given).filter(([argument, value]) => !omitted(argument, value)));
        const { switches, rest } = takeSwitches(args, offersDuplicate(tool) ? ["duplicate"] : []);
        return callOperation(step, { ...(await narrowRequest(step, key, tool, rest)), ...switches }, { repeat: args });
      },
    };
  },
};
