// MCP servers on loopback to put behind the gate: one for each official SDK generation, and one written by hand.
import { randomUUID } from "node:crypto";
import { WebStandardStreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js";
import { createMcpHandler } from "@modelcontextprotocol/server";
import { startUpstream } from "./upstream.ts";

/** An upstream whose answers come from a `fetch` handler. */
function startFetchServer(handle) {
  return startUpstream(async ({ url, method, headers, text }, outgoing) => {
    const response = await handle(new Request(url, { method, headers, body: text || undefined }));
    outgoing.writeHead(response.status, Object.fromEntries(response.headers));
    for await (const chunk of response.body ?? []) outgoing.write(chunk);
    outgoing.end();
  });
}

/** The 2.x SDK, which has no sessions. `create` returns an `McpServer`. */
export function startModernServer(create) {
  const handler = createMcpHandler(create);
  return startFetchServer((request) => handler.fetch(request));
}

/** The 1.x SDK with sessions and event streams. Clear `sessions` to end them all. */
export async function startLegacyServer(create) {
  const sessions = new Map();
  const server = await startFetchServer(async (request) => {
    const id = request.headers.get("mcp-session-id");
    if (id) return sessions.get(id)?.handleRequest(request) ?? new Response(null, { status: 404 });
    const transport = new WebStandardStreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (session) => void sessions.set(session, transport),
    });
    await create().connect(transport);
    return transport.handleRequest(request);
  });
  return Object.assign(server, { sessions });
}

/**
 * A 2025-11-25 server that answers in JSON and lists one of its `tools` on each page. Its `intercept(message, request,
 * response)` may answer first, and returns null if it has taken the response over.
 */
export async function startPlainServer(tools) {
  const server = await startUpstream((request, response) => {
    if (request.method !== "POST") return { status: 405, body: {} };
    const message = JSON.parse(request.text);
    const { id, method, params } = message;
    const own = server.intercept?.(message, request, response);
    if (own !== undefined) return own;
    const result = (value) => ({ body: { jsonrpc: "2.0", id, result: value } });
    if (id === undefined || !method) return { status: 202, body: "" };
    if (method === "initialize") {
      const capabilities = { tools: {}, resources: {}, prompts: {} };
      const hello = { protocolVersion: "2025-11-25", capabilities, serverInfo: { name: "Plain", version: "1" } };
      return { ...result(hello), headers: { "mcp-session-id": randomUUID() } };
    }
    if (method === "tools/list") {
      const at = Number(params?.cursor ?? 0);
      return result({ tools: [server.tools[at]], nextCursor: at + 1 < server.tools.length ? `${at + 1}` : undefined });
    }
    if (method === "tools/call") return result({ content: [{ type: "text", text: JSON.stringify(params.arguments) }] });
    return method === "ping" ? result({}) : { body: { jsonrpc: "2.0", id, error: { code: -32601, message: "No" } } };
  });
  return Object.assign(server, { tools });
}

/** The JSON-RPC messages that a server received, each with its `headers`. */
export const messagesOf = ({ requests }) =>
  requests.filter(({ text }) => text).map(({ text, headers }) => ({ ...JSON.parse(text), headers }));

export const toolCallsOf = (server) => messagesOf(server).filter(({ method }) => method === "tools/call");
