import { defined, isRecord, mapValues } from "../base/json.ts";
import { routeKey } from "../catalog/format.ts";
import type { Manifest } from "../catalog/manifest.ts";
import type { Operation, Schema, Shape } from "../catalog/operation.ts";
import { type OperationTool, toolArguments, writeSwitches } from "../catalog/operation-tool.ts";
import { placeOf } from "../catalog/places.ts";
import { clip } from "../catalog/prose.ts";
import { clientSchema } from "./client-schema.ts";
import type { Compilation, CompiledOperation, CompiledService } from "./compilation.ts";
import { mcpToolInput, renamedArgumentWarnings } from "./mcp/tool-input.ts";

// Clients allow 2 KB for a description, and a character takes up to three bytes.
const MAX_DESCRIPTION_LENGTH = 480;

const SWITCHES: Record<string, Schema> = {
  duplicate: { type: "boolean", description: "Draft it again, though an identical draft waits." },
  merge: { type: "boolean", description: "`body` holds only what changes." },
};

const isPaged = ({ settings }: Operation) =>
  typeof settings?.paging === "object" && settings.paging.style !== undefined;

function inputOf({ route, operation }: CompiledOperation): Schema {
  const parameters = [...toolArguments(operation)];
  const { body, produces, tenantPlaces = [] } = operation;
  const reads = route.effect === "read";
  const own = parameters.map(([key, { schema, description }]) => [key, defined({ ...schema, description })]);
  const gatewayArguments: Record<string, Schema | false | undefined> = {
    body: body && defined({ description: body.description, ...body.schema }),
    accept: produces.length > 1 && { type: "string", enum: produces },
    select: { type: "string", description: "JMESPath over the reply." },
    pages: isPaged(operation) && { type: "integer", description: "Pages to merge." },
    cursor: reads && { type: "string", description: "Only from `next`." },
    tenant: operation.takesTenant && { type: "string", description: "The current tenant's id." },
  };
  for (const name of writeSwitches(route, operation).offered) gatewayArguments[name] = SWITCHES[name];
  const filledIn = (place: string) => reads && tenantPlaces.includes(place);
  const required = parameters.filter(([, each]) => each.required && !filledIn(placeOf(each))).map(([key]) => key);
  const properties = Object.fromEntries([...own, ...Object.entries(gatewayArguments).filter(([, schema]) => schema)]);
  return { type: "object", properties, required: body?.required ? [...required, "body"] : required };
}

/** An output schema with field names but no constraints, because clients refuse a result that breaks its schema. */
function looseSchema(shape: Shape): Schema {
  if (Array.isArray(shape)) return { items: looseSchema(shape[0] ?? "any") };
  if (!isRecord(shape)) return { description: String(shape) };
  const { "…": _, ...fields } = shape;
  return { properties: mapValues(fields, looseSchema) };
}

function toolFor(compiled: CompiledOperation, { schemas }: CompiledService, structured: boolean): OperationTool {
  const { route, operation } = compiled;
  const { schema, folded } = clientSchema(operation.mcp ? mcpToolInput(compiled, schemas) : inputOf(compiled), schemas);

  const own = operation.description?.startsWith(route.summary.replace(/…$/, ""))
    ? [operation.description]
    : [route.summary, operation.description];
  const ownText = own.filter(Boolean).join("\n");
  // An MCP tool's description was written for agents, so it stays whole if its bytes fit.
  const staysWhole = operation.mcp && Buffer.byteLength(ownText) <= 3 * MAX_DESCRIPTION_LENGTH;
  const description = [
    staysWhole ? ownText : clip(ownText, MAX_DESCRIPTION_LENGTH),
    route.summary !== routeKey(route) && `${clip(routeKey(route), 200)}${route.deprecated ? " (deprecated)" : ""}`,
    isPaged(operation) && "Paged: a partial result's `next` holds the arguments for more, or set `pages`.",
    route.writes === "approve" && "A person approves it before it is sent.",
    folded && "describe gives its arguments in full.",
  ];
  const data = structured && operation.reply ? looseSchema(operation.reply) : undefined;
  return { description: description.filter(Boolean).join("\n").toWellFormed(), inputSchema: schema, data };
}

export function compileOperationTools({ services, servers, store, warn }: Compilation): Manifest["operationTools"] {
  const entries = Object.entries(services).flatMap(([name, service]) => {
    const offering = Object.values(servers).filter(
      (server) => server.tools === "operations" && server.services.includes(name),
    );
    for (const { route, operation } of offering.length > 0 ? service.operations : [])
      for (const taken of writeSwitches(route, operation).taken)
        warn(
          `${name}: ${routeKey(route)} has its own parameter ${taken}, so its tool lacks the gateway's \`${taken}\`.`,
        );
    for (const warning of renamedArgumentWarnings(offering.length > 0 ? service.operations : [], service.schemas))
      warn(`${name}: ${warning}`);
    const structured = offering.some((server) => server.outputSchema);
    return offering.length > 0
      ? [[name, store(service.operations.map((each) => toolFor(each, service, structured)))]]
      : [];
  });
  return Object.fromEntries(entries);
}
