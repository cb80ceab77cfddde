import { mapValues } from "../base/json.ts";
import type { NarrowTool } from "../catalog/narrow-tool.ts";
import type { Operation, SchemaTable } from "../catalog/operation.ts";
import { placeOf, schemaOfPlace } from "../catalog/places.ts";
import type { NarrowToolConfig } from "../config/narrow-tools.ts";
import { clientSchema } from "./client-schema.ts";
import { type Compilation, operationNamed } from "./compilation.ts";
import { Bundle } from "./document/references.ts";
import { SchemaCompiler } from "./operation/schemas.ts";

type Stage = Omit<Compilation, "servers">;

/** An argument goes to the parameter or body field of its own name, unless `bind` fills that. */
function bindingsOf(tool: NarrowToolConfig, operation: Operation, schemas: SchemaTable): NarrowToolConfig["bind"] {
  const sameName = Object.keys(tool.arguments).flatMap((name) => {
    const places = operation.parameters.filter((each) => each.name === name && !each.supplied).map(placeOf);
    if (!("body" in tool.bind) && schemaOfPlace(operation, schemas, `body.${name}`)) places.push(`body.${name}`);
    return places.map((place) => [place, name]);
  });
  return { ...Object.fromEntries(sameName), ...tool.bind };
}

/** The schema that validates a tool's arguments, and the simpler one for the tool list. */
export function compileArguments(stage: Stage, path: string[], schemas: NarrowToolConfig["arguments"]) {
  const compiler = new SchemaCompiler(new Bundle("about:blank", {}));
  const properties = mapValues(schemas, ({ optional: _, ...schema }) => compiler.convert(schema));
  const { problems } = compiler.bundle;
  if (problems.has("pattern") || JSON.stringify(properties).includes('"$ref":'))
    throw stage.mistake(path, "write schemas without $ref, and patterns without look-arounds.");
  for (const summary of problems.summaries()) stage.warn(stage.mistake(path, summary).message);
  const required = Object.entries(schemas).flatMap(([key, { optional, default: given }]) =>
    optional || given !== undefined ? [] : [key],
  );
  const input = { type: "object" as const, properties, required, additionalProperties: false };
  return { input, inputSchema: { ...clientSchema(input, {}).schema, additionalProperties: false } };
}

function compileTool(stage: Stage, name: string, tool: NarrowToolConfig): NarrowTool | undefined {
  const path = ["narrowTools", name];
  const service = stage.services[tool.service];
  const target = service && operationNamed(stage, [...path, "operation"], tool.operation, service.operations);
  if (!service || !target) return undefined;
  const { route, operation } = target;
  const bind = bindingsOf(tool, operation, service.schemas);
  const undeclared = Object.keys(bind).find(
    (place) => !/^(body|headers\.accept$)/i.test(place) && !schemaOfPlace(operation, service.schemas, place),
  );
  if (undeclared) throw stage.mistake([...path, "bind", undeclared], "the operation has no such parameter.");
  const filled = [...Object.keys(bind), ...(operation.tenantPlaces ?? [])];
  const unbound = operation.parameters.find(
    (each) => each.required && !each.supplied && !filled.includes(placeOf(each)),
  );
  if (unbound)
    throw stage.mistake(
      [...path, "bind"],
      `the operation requires ${placeOf(unbound)}. Bind it, or add an argument of that name.`,
    );
  const reserved = ["cursor", "tenant"].find((key) => key in tool.arguments);
  if (reserved) throw stage.mistake([...path, "arguments", reserved], "monban uses this name. Choose another.");
  if (route.writes === "approve" && "duplicate" in tool.arguments)
    stage.warn(`narrowTools.${name} has its own argument duplicate, so it lacks the gateway's \`duplicate\`.`);

  const { input, inputSchema } = compileArguments(stage, [...path, "arguments"], tool.arguments);
  const namesTenant = (operation.tenantPlaces ?? []).some((place) => place in bind);
  const takesTenant = route.effect === "write" && operation.tenantPlaces !== undefined && !namesTenant;
  const { arguments: _, operation: __, ...rest } = tool;
  return {
    ...rest,
    bind,
    route,
    input,
    inputSchema,
    takesTenant,
  };
}

export function compileNarrowTools(stage: Stage): Record<string, NarrowTool> {
  const tools = Object.entries(stage.config.narrowTools).map(([name, tool]) => [name, compileTool(stage, name, tool)]);
  return Object.fromEntries(tools.filter(([, tool]) => tool));
}
