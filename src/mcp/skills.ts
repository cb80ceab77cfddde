import type { McpServer } from "@modelcontextprotocol/server";
import type { Session } from "../call/context.ts";

/** Offers the server's skill through the skills extension and as resources. Not called for `tools/call`. */
export async function attachSkills(_mcp: McpServer, _session: Session): Promise<void> {}
