// Hands a request to the MCP SDK, in the form of reply that its client accepts.
import {
  isLegacyRequest,
  type McpServer,
  WebStandardStreamableHTTPServerTransport,
} from "@modelcontextprotocol/server";
import { createMcpHandler } from "agents/mcp/server";

const BOTH_TYPES = "application/json, text/event-stream";

/** A request without `Accept` accepts anything (RFC 9110, section 12.5.1). */
export const acceptsJson = (headers: Headers): boolean =>
  /application\/json|application\/\*|\*\/\*/i.test(headers.get("accept") || "*/*");

/** A wildcard does not count: clients that send one expect JSON. */
const asksForEventStream = (headers: Headers) => /text\/event-stream/i.test(headers.get("accept") ?? "");

async function answerInJson(server: McpServer, request: Request, parsedBody: unknown): Promise<Response> {
  const transport = new WebStandardStreamableHTTPServerTransport({
    sessionIdGenerator: undefined,
    enableJsonResponse: true,
  });
  await server.connect(transport);
  return transport.handleRequest(request, { parsedBody }).finally(() => server.close());
}

/**
 * The SDK demands that a client accept both JSON and event streams, and answers protocol 2025-11-25 with a stream.
 * Here either type is enough. With `preferJson`, the reply begins only after the request has been handled.
 */
export async function answerThroughSdk(
  createServer: () => Promise<McpServer>,
  original: Request,
  parsedBody: unknown,
  preferJson = false,
): Promise<Response> {
  const { url, method, headers, signal } = original;
  const [json, eventStream] = [acceptsJson(headers), asksForEventStream(headers)];
  const request = new Request(url, { method, headers, signal });
  if (json || eventStream) request.headers.set("accept", BOTH_TYPES);
  const needsJson = method === "POST" && json && (preferJson || !eventStream);
  if (needsJson && (await isLegacyRequest(request, parsedBody)))
    return answerInJson(await createServer(), request, parsedBody);
  // The endpoint has already checked the origin.
  const options = { route: new URL(url).pathname, allowedOriginHostnames: "*" as const };
  return createMcpHandler(createServer, options).fetch(request, { parsedBody });
}
