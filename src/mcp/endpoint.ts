import { createMcpHandler } from "agents/mcp/server";
import { authenticate } from "../auth/oauth/authenticate.ts";
import { isRecord } from "../base/json.ts";
import { log, logError } from "../base/log.ts";
import type { ServerEntry } from "../catalog/format.ts";
import type { Gateway } from "../state/gateway.ts";
import { protocolError, readMessage } from "./message.ts";
import { answerPlainCall, asPlainCall } from "./plain-call.ts";
import { createServer } from "./server.ts";

const INTERNAL_ERROR = -32603;

function noServer(): never {
  throw new Error("A preflight request reached the MCP server");
}

/** A client in a browser must be able to read the challenge, to learn where to sign in. */
function readableInBrowsers(response: Response): Response {
  const copy = new Response(response.body, response);
  copy.headers.set("access-control-allow-origin", "*");
  copy.headers.set("access-control-expose-headers", "WWW-Authenticate");
  return copy;
}

async function answer(
  gateway: Gateway,
  request: Request,
  server: ServerEntry,
  seen: { user?: string; method?: string },
): Promise<Response> {
  const options = { route: server.path };
  if (request.method === "OPTIONS") return createMcpHandler(noServer, options).fetch(request);
  const caller = await authenticate(gateway, request, server);
  if (caller instanceof Response) return readableInBrowsers(caller);
  seen.user = caller.userId;
  const body = request.method === "POST" ? await readMessage(request) : { message: undefined };
  if (body instanceof Response) return body;
  const { message } = body;
  if (isRecord(message) && typeof message.method === "string") seen.method = message.method.slice(0, 64);
  const context = { gateway, caller, server };
  const plain = asPlainCall(request, message);
  if (plain) return answerPlainCall(context, request, plain);
  return createMcpHandler(() => createServer(context, request, seen.method), options).fetch(request, {
    parsedBody: message,
  });
}

/** Streamable HTTP without sessions, for both generations of the protocol. */
export async function serveMcp(gateway: Gateway, request: Request, server: ServerEntry): Promise<Response> {
  const startedAt = Date.now();
  const seen: { user?: string; method?: string } = {};
  const response = await answer(gateway, request, server, seen).catch((error) => {
    logError(error, { server: server.name });
    return protocolError(
      503,
      INTERNAL_ERROR,
      "The gateway could not read its own storage. Nothing was sent; try again.",
    );
  });
  const loggedAsCall = seen.method === "tools/call" && response.ok;
  if (gateway.manifest.config.telemetry.log && !loggedAsCall) {
    log({ event: "mcp_request", server: server.name, ...seen, status: response.status, ms: Date.now() - startedAt });
  }
  return response;
}
