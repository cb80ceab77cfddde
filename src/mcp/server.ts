import { McpServer, type Tool } from "@modelcontextprotocol/server";
import type { RequestContext } from "../audit/invocation.ts";
import { VERSION } from "../base/version.ts";
import { callTool } from "./call-tool.ts";
import { withElicitation } from "./elicitation.ts";
import { instructionsFor } from "./instructions.ts";
import { attachSkills } from "./skills.ts";
import { listTools } from "./tools.ts";

export const serverInfo = ({ server }: RequestContext) => ({ name: server.prefix ?? "monban", version: VERSION });

/** A server for one request. Low-level handlers keep its cost the same however many tools there are. */
export async function createServer(context: RequestContext, request: Request, method: unknown): Promise<McpServer> {
  const calling = method === "tools/call";
  const mcp = new McpServer(serverInfo(context), {
    instructions: calling ? undefined : instructionsFor(context),
    cacheHints: { "tools/list": { ttlMs: 30_000, cacheScope: "private" } },
  });
  mcp.server.registerCapabilities({ tools: {} });
  mcp.server.setRequestHandler("tools/list", async () => ({ tools: (await listTools(context)) as Tool[] }));
  mcp.server.setRequestHandler("tools/call", ({ params }, { mcpReq }) => {
    const round = { ...mcpReq, requestState: mcpReq.requestState() };
    return withElicitation(round, () => callTool(context, request, { ...params, _meta: mcpReq._meta }));
  });
  if (!calling) attachSkills(mcp, context, method);
  return mcp;
}
