import { z } from "zod";
import type { RequestContext } from "../../audit/invocation.ts";
import { hasDrafts, toolName } from "../../catalog/format.ts";
import type { CallRequest } from "../../policy/call.ts";
import { effectsOfMethod, visibleServices } from "../../policy/listing.ts";
import { callOperation } from "../call-operation.ts";
import { type FixedTool, fixedTool, fixedToolset, flag } from "../fixed-tool.ts";
import { UPSTREAM_READ, upstreamWrite } from "../toolset.ts";

/** Some clients send every argument as text. */
export const count = z.preprocess(
  (value) => (typeof value === "string" && /^\d+$/.test(value) ? Number(value) : value),
  z.int().min(1),
);

const OBJECT = { type: "object" };
const ANY_BODY = { type: ["object", "array", "string", "number", "boolean"], items: {} };

const INPUT = {
  service: z.string().optional(),
  path: z.string(),
  query: z.unknown().optional(),
  headers: z.unknown().optional(),
  body: z.unknown().optional(),
  select: z.string().optional(),
  pages: count.optional(),
  cursor: z.string().optional(),
  tenant: z.union([z.string(), z.number()]).optional(),
  merge: flag.optional(),
  duplicate: flag.optional(),
};

function advertised(context: RequestContext, method: string) {
  const services = visibleServices(context);
  const effects = effectsOfMethod(context, method);
  return {
    service: {
      type: "string",
      ...(services.length > 1 && method === "GET" && { enum: services.map(({ name }) => name) }),
    },
    path: { type: "string" },
    query: OBJECT,
    headers: OBJECT,
    ...(method !== "GET" && { body: ANY_BODY }),
    select: { type: "string" },
    ...(effects.includes("read") && { pages: { type: "integer" }, cursor: { type: "string" } }),
    ...(effects.includes("write") && services.some(({ takesTenant }) => takesTenant) && { tenant: { type: "string" } }),
    ...(effects.includes("write") && method === "PUT" && { merge: { type: "boolean" } }),
    ...(effects.includes("write") && services.some(hasDrafts) && { duplicate: { type: "boolean" } }),
  };
}

function description(context: RequestContext, method: string): string {
  const titles = visibleServices(context).map(({ title }) => title);
  const api = titles.length <= 3 ? titles.join(", ") : "a service";
  const merging = method === "PUT" ? " With `merge`, `body` holds only what changes." : "";
  if (method !== "GET")
    return `Sends a ${method} to ${api}. Arguments as in ${toolName(context.server, "api_get")}.${merging}`;
  return `Reads from ${api}. \`path\` has its values filled in and percent-encoded. \`select\` is JMESPath over the reply, after merging up to \`pages\` pages. A partial result's \`next\` holds the arguments that continue it.`;
}

const toArguments = ({ service, path, query, headers, body, select, pages, tenant }: CallRequest) => ({
  service,
  path,
  query,
  headers,
  body,
  select,
  pages,
  tenant,
});

function verbTool(method: string): FixedTool {
  const tool = fixedTool({
    name: `api_${method.toLowerCase()}`,
    title: `${method} request`,
    description: (context) => description(context, method),
    annotations: UPSTREAM_READ,
    input: INPUT,
    exists: ({ server }) => server.tools === "generic" && server.services.length > 0,
    listed: (context) => effectsOfMethod(context, method).length > 0,
    advertise: (context) => advertised(context, method),
    run: (step, args) => callOperation(step, { ...args, method }, { toArguments }),
  });
  return {
    ...tool,
    definition(context) {
      const definition = tool.definition(context);
      return definition && effectsOfMethod(context, method).includes("write")
        ? { ...definition, annotations: upstreamWrite(method) }
        : definition;
    },
  };
}

export const genericTools = fixedToolset(["GET", "POST", "PUT", "PATCH", "DELETE"].map(verbTool));
