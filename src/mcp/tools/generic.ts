import { z } from "zod";
import { callOperation } from "../../call/pipeline.ts";
import { fixedTool, fixedToolset } from "../fixed-tool.ts";
import { UPSTREAM_READ, upstreamWrite } from "../toolset.ts";

const verbTool = (method: string) =>
  fixedTool({
    name: `api_${method.toLowerCase()}`,
    title: method,
    description: `Calls a ${method} operation.`,
    annotations: method === "GET" ? UPSTREAM_READ : upstreamWrite(method),
    input: {
      service: z.string().optional(),
      path: z.string(),
      query: z.unknown().optional(),
      headers: z.unknown().optional(),
      body: z.unknown().optional(),
      select: z.string().optional(),
      pages: z.int().optional(),
      cursor: z.string().optional(),
      tenant: z.unknown().optional(),
    },
    exists: ({ server }) => server.tools === "generic",
    run: (context, args) => callOperation(context, { ...args, method }, { spell: ({ method: _, ...next }) => next }),
  });

export const genericTools = fixedToolset(["GET", "POST", "PUT", "PATCH", "DELETE"].map(verbTool));
