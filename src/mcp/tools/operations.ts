import { z } from "zod";
import type { Step } from "../../audit/invocation.ts";
import { Failure } from "../../base/failure.ts";
import { authorizeOperation } from "../../call/gate.ts";
import { requestFor } from "../../call/request/from-values.ts";
import { inToolTerms, operationArguments, operationInput } from "../../call/request/tool-arguments.ts";
import type { Route, RouteTable, ServiceEntry } from "../../catalog/format.ts";
import type { OperationTool } from "../../catalog/operation-tool.ts";
import { writeSwitches } from "../../catalog/operation-tool.ts";
import { clip } from "../../catalog/prose.ts";
import { covers } from "../../catalog/selector.ts";
import type { CallRequest, Input } from "../../policy/call.ts";
import { operationAction } from "../../policy/decide.ts";
import { mayCall, visibleServices } from "../../policy/listing.ts";
import { callOperation } from "../call-operation.ts";
import { parseArguments, takeSwitches } from "../fixed-tool.ts";
import { annotationsOf, type ToolDefinition, type Toolset } from "../toolset.ts";
import { count } from "./generic.ts";
import { runMcpTool } from "./mcp-tool.ts";

const SHAPING = z.object({
  select: z.string().optional(),
  pages: count.optional(),
  cursor: z.string().optional(),
  tenant: z.unknown().optional(),
});

const byName = new WeakMap<RouteTable, Map<string | undefined, Route>>();

const envelopeSchema = ({ data = {} }: OperationTool): ToolDefinition["outputSchema"] => ({
  type: "object",
  properties: {
    outcome: { type: "string", enum: ["ok", "empty", "partial"] },
    data,
    next: { type: "object" },
    warnings: { type: "array", items: { type: "string" } },
    tenant: { type: "object" },
    source: { type: "object" },
  },
  required: ["outcome"],
});

async function run(step: Step, service: ServiceEntry, route: Route, args: Record<string, unknown>) {
  authorizeOperation(step, operationAction(service, route));
  const target = await step.gateway.catalog.target(service, route);
  const { operation } = target;
  if (operation.mcp) return runMcpTool(step, target, args);
  const shaping = parseArguments(SHAPING, args);
  const { switches, rest } = takeSwitches(args, writeSwitches(route, operation).offered);
  const input = operationInput(operation, rest);
  const toArguments = ({ query, headers, cookies, body }: CallRequest) => ({
    ...operationArguments(operation, { path: input.path, query, headers, cookies, body } as Input),
    ...shaping,
    cursor: undefined,
  });
  try {
    return await callOperation(step, { ...requestFor(target, input), ...shaping, ...switches }, { toArguments });
  } catch (error) {
    throw error instanceof Failure ? inToolTerms(operation, error) : error;
  }
}

export const operationTools: Toolset = {
  async list(context) {
    const { gateway, server } = context;
    const lists = (server.tools === "operations" ? visibleServices(context) : []).map(async (service) => {
      const key = gateway.manifest.operationTools[service.name];
      const [{ routes }, tools] = await Promise.all([
        gateway.catalog.table(service),
        key ? gateway.catalog.load(key) : [],
      ]);
      return routes.flatMap((route, place): ToolDefinition[] => {
        const tool = tools[place];
        if (!tool || !route.tool || !mayCall(context, service, route)) return [];
        const inputSchema = tool.inputSchema as ToolDefinition["inputSchema"];
        const outputSchema = server.outputSchema ? envelopeSchema(tool) : undefined;
        return [
          {
            name: route.tool,
            title: clip(route.summary, 80),
            description: tool.description,
            inputSchema,
            outputSchema,
            annotations: annotationsOf(route),
          },
        ];
      });
    });
    return (await Promise.all(lists)).flat();
  },

  async find({ gateway, server }, name) {
    const found: { service: ServiceEntry; route: Route }[] = [];
    for (const service of server.tools === "operations"
      ? server.services.flatMap((each) => gateway.manifest.services[each] ?? [])
      : []) {
      const table = await gateway.catalog.table(service);
      if (!byName.has(table)) byName.set(table, new Map(table.routes.map((route) => [route.tool, route])));
      const route = byName.get(table)?.get(name);
      if (route) found.push({ service, route });
    }
    // Two services may share a name where the server offers only one of the two.
    const match = found.find(({ service, route }) => covers(server, service.name, route)) ?? found[0];
    return (
      match && {
        structured: server.outputSchema,
        run: (step, args) => run(step, match.service, match.route, args),
      }
    );
  },
};
