import { own } from "../../base/json.ts";
import { mayCall } from "../../call/access/authorize.ts";
import type { Session } from "../../call/context.ts";
import { narrowRequest } from "../../call/narrow/request.ts";
import { callOperation } from "../../call/pipeline.ts";
import type { NarrowTool } from "../../catalog/narrow-tool.ts";
import { annotationsOf, type ToolDefinition, type Toolset } from "../toolset.ts";
import { choosesTenant } from "./tenants.ts";

/** The narrow tools that the caller may use, by their unprefixed names. */
export function usableNarrowTools(session: Session): [string, NarrowTool][] {
  const { narrowTools, services } = session.gateway.manifest;
  return Object.entries(session.server.narrowTools).flatMap(([name, key]) => {
    const tool = narrowTools[key];
    const service = tool && services[tool.service];
    return tool && service && mayCall(session, service, tool.route, key) ? [[name, tool]] : [];
  });
}

function definition(session: Session, name: string, tool: NarrowTool): ToolDefinition {
  const { title = name, description, route, inputSchema, takesTenant } = tool;
  const tenancy = session.gateway.manifest.services[tool.service]?.tenancy;
  const properties = {
    ...inputSchema.properties,
    ...(route.effect === "read" && { cursor: { type: "string", description: "Only from `next`." } }),
    ...(takesTenant &&
      tenancy &&
      choosesTenant(session, tenancy) && { tenant: { type: "string", description: "The current tenant's id." } }),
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
  list: (session) => usableNarrowTools(session).map(([name, tool]) => definition(session, name, tool)),
  find({ gateway, server }, name) {
    const key = own(server.narrowTools, name);
    const tool = key && gateway.manifest.narrowTools[key];
    if (!key || !tool) return undefined;
    return {
      async run(context, given) {
        // Some clients write null for an argument that they leave out.
        const omitted = (argument: string, value: unknown) =>
          value === null && ![own(tool.input.properties, argument)?.type].flat().includes("null");
        const args = Object.fromEntries(Object.entries(given).filter(([argument, value]) => !omitted(argument, value)));
        return callOperation(context, await narrowRequest(context, key, tool, args), { repeat: args });
      },
    };
  },
};
