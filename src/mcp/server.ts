import { McpServer, type Tool } from "@modelcontextprotocol/server";
import { VERSION } from "../base/version.ts";
import type { Session } from "../call/context.ts";
import { callTool } from "./call-tool.ts";
import { withElicitation } from "./elicitation.ts";
import { instructionsFor } from "./instructions.ts";
import { attachSkills } from "./skills.ts";
import { listTools } from "./tools.ts";

export const serverInfo = ({ server }: Session) => ({ name: server.prefix ?? "monban", version: VERSION });

/** A server for one request. Low-level handlers keep its cost the same however many tools there are. */
export async function createServer(session: Session, request: Request, method: unknown): Promise<McpServer> {
  const calling = method === "tools/call";
  const mcp = new McpServer(serverInfo(session), {
    instructions: calling ? undefined : instructionsFor(session),
    cacheHints: { "tools/list": { ttlMs: 30_000, cacheScope: "private" } },
  });
  mcp.server.registerCapabilities({ tools: {} });
  mcp.server.setRequestHandler("tools/list", async () => ({ tools: (await listTools(session)) as Tool[] }));
  mcp.server.setRequestHandler("tools/call", ({ params }, { mcpReq }) => {
    const round = { ...mcpReq, requestState: mcpReq.requestState() };
    return withElicitation(round, () => callTool(session, request, { ...params, _meta: mcpReq._meta }));
  });
  if (!calling) attachSkills(mcp, session, method);
  return mcp;
}
