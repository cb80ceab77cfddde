import { z } from "zod";
import { effectsOfMethod, visibleServices } from "../../call/access/authorize.ts";
import type { CallRequest } from "../../call/call.ts";
import type { Session } from "../../call/context.ts";
import { callOperation } from "../../call/pipeline.ts";
import { toolName } from "../../catalog/format.ts";
import { type FixedTool, fixedTool, fixedToolset } from "../fixed-tool.ts";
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
};

function advertised(session: Session, method: string) {
  const services = visibleServices(session);
  const effects = effectsOfMethod(session, method);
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
  };
}

function description(session: Session, method: string): string {
  const titles = visibleServices(session).map(({ title }) => title);
  const api = titles.length <= 3 ? titles.join(", ") : "a service";
  if (method !== "GET") return `Sends a ${method} to ${api}. Arguments as in ${toolName(session.server, "api_get")}.`;
  return `Reads from ${api}. \`path\` has its values filled in and percent-encoded. \`select\` is JMESPath over the reply, after merging up to \`pages\` pages. A partial result's \`next\` holds the arguments that continue it.`;
}

const spell = ({ service, path, query, headers, body, select, pages, tenant }: CallRequest) => ({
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
    description: (session) => description(session, method),
    annotations: UPSTREAM_READ,
    input: INPUT,
    exists: ({ server }) => server.tools === "generic" && server.services.length > 0,
    listed: (session) => effectsOfMethod(session, method).length > 0,
    advertise: (session) => advertised(session, method),
    run: (context, args) => callOperation(context, { ...args, method }, { spell }),
  });
  return {
    ...tool,
    definition(session) {
      const definition = tool.definition(session);
      return definition && effectsOfMethod(session, method).includes("write")
        ? { ...definition, annotations: upstreamWrite(method) }
        : definition;
    },
  };
}

export const genericTools = fixedToolset(["GET", "POST", "PUT", "PATCH", "DELETE"].map(verbTool));
