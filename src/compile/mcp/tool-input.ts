import { type GatewayArgument, gatewayArguments, ownArguments } from "../../catalog/mcp-arguments.ts";
import type { Schema, SchemaTable } from "../../catalog/operation.ts";
import { view } from "../../catalog/schema-view.ts";
import type { CompiledOperation } from "../compilation.ts";

const SCHEMAS: Record<GatewayArgument, Schema> = {
  select: { type: "string", description: "JMESPath over the reply." },
  pages: { type: "integer", description: "Pages to merge." },
  cursor: { type: "string", description: "Only from `next`." },
  tenant: { type: "string", description: "The current tenant's id." },
  duplicate: { type: "boolean", description: "Draft it again, though an identical draft waits." },
};

/** The input of an MCP server's tool as a tool of our own: its arguments, with the gateway's beside them. */
export function mcpToolInput({ route, operation }: CompiledOperation, schemas: SchemaTable): Schema {
  const added = gatewayArguments(route, operation, schemas).map(([key, name]) => [name, SCHEMAS[key]]);
  const isFilledIn = (name: string) => route.effect === "read" && operation.tenantPlaces?.includes(`body.${name}`);
  return {
    type: "object",
    properties: { ...ownArguments(operation, schemas), ...Object.fromEntries(added) },
    required: view(operation.body?.schema ?? {}, schemas).required?.filter((name) => !isFilledIn(name)),
  };
}

/** One warning for each of the gateway's arguments that some tool of the service has taken. */
export function renamedArgumentWarnings(operations: CompiledOperation[], schemas: SchemaTable): string[] {
  const renamed = operations.flatMap(({ route, operation }) =>
    (operation.mcp ? gatewayArguments(route, operation, schemas) : [])
      .filter(([key, name]) => key !== name)
      .map(([key, name]) => ({ key, name, tool: route.tool })),
  );
  return [...Map.groupBy(renamed, ({ key }) => key)].map(
    ([key, uses]) =>
      `\`${key}\` is an argument of ${uses.map(({ tool }) => tool).join(", ")}, so the gateway's is \`${uses[0]?.name}\` there.`,
  );
}
