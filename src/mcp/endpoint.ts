import { createMcpHandler } from "agents/mcp/server";
import { authenticate } from "../auth/authenticate.ts";
import { isRecord, parseJson } from "../base/json.ts";
import type { ServerEntry } from "../catalog/format.ts";
import type { Gateway } from "../state/gateway.ts";
import { createServer } from "./server.ts";

export async function serveMcp(gateway: Gateway, request: Request, server: ServerEntry): Promise<Response> {
  const caller = await authenticate(gateway, request, server);
  if (caller instanceof Response) return caller;
  const parsedBody = request.method === "POST" ? parseJson(await request.text()) : undefined;
  const method = isRecord(parsedBody) ? parsedBody.method : undefined;
  const handler = createMcpHandler(() => createServer({ gateway, caller, server }, method), { route: server.path });
  return handler.fetch(request, { parsedBody });
}
