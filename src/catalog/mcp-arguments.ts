import type { Route } from "./format.ts";
import type { Operation, Schema, SchemaTable } from "./operation.ts";
import { branchesOf, view } from "./schema-view.ts";

/** The arguments that the gateway adds to an MCP server's tool. */
export type GatewayArgument = "select" | "pages" | "cursor" | "tenant" | "duplicate";

/** The arguments that an MCP server's tool declares, those of a union's branches included. */
export function ownArguments({ body }: Operation, schemas: SchemaTable): Record<string, Schema> {
  const root = view(body?.schema ?? {}, schemas);
  return Object.assign({}, ...[...branchesOf(root), root].map((part) => view(part, schemas).properties));
}

/** The gateway's arguments for this tool, with their names. A tool keeps its own names, so a taken one gets a prefix. */
export function gatewayArguments(
  route: Route,
  operation: Operation,
  schemas: SchemaTable,
): [GatewayArgument, string][] {
  const { paging } = operation.settings ?? {};
  const wanted = {
    select: true,
    pages: typeof paging === "object" && paging.style !== undefined,
    cursor: route.effect === "read",
    tenant: operation.takesTenant,
    duplicate: route.writes === "approve",
  };
  const own = ownArguments(operation, schemas);
  return (Object.keys(wanted) as GatewayArgument[])
    .filter((name) => wanted[name])
    .map((name) => [name, Object.hasOwn(own, name) ? `monban_${name}` : name]);
}
