import { McpServer, type Tool } from "@modelcontextprotocol/server";
import type { RequestContext } from "../audit/invocation.ts";
import { VERSION } from "../base/version.ts";
import type { RunTool } from "./call-tool.ts";
import { withElicitation } from "./elicitation.ts";
import { instructionsFor } from "./instructions.ts";
import { attachSkills } from "./skills.ts";
import { listTools } from "./tools.ts";

export const serverInfo = ({ server }: RequestContext) => ({ name: server.prefix ?? "monban", version: VERSION });

/** A server for one request. Low-level handlers keep its cost the same however many tools there are. */
export async function createServer(context: RequestContext, method: unknown, runTool: RunTool): Promise<McpServer> {
  const isToolCall = method === "tools/call";
  const mcp = new McpServer(serverInfo(context), {
    instructions: isToolCall ? undefined : instructionsFor(context),
    cacheHints: { "tools/list": { ttlMs: 30_000, cacheScope: "private" } },
  });
  mcp.server.registerCapabilities({ tools: {} });
  mcp.server.setRequestHandler("tools/list", async () => ({ tools: (await listTools(context)) as Tool[] }));
  mcp.server.setRequestHandler("tools/call", ({ params }, { mcpReq }) => {
    const round = { ...mcpReq, requestState: mcpReq.requestState() };
    return withElicitation(round, () => runTool({ ...params, _meta: mcpReq._meta }));
  });
  if (!isToolCall && !context.caller.signInEnded) attachSkills(mcp, context, method);
  return mcp;
}
