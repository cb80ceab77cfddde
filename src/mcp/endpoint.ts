import { authenticate, offersStepUp, stepUpChallenge } from "../auth/oauth/authenticate.ts";
import { isRecord } from "../base/json.ts";
import { log, logError } from "../base/log.ts";
import type { ServerEntry } from "../catalog/format.ts";
import type { Gateway } from "../state/gateway.ts";
import { callTool, type ToolCall } from "./call-tool.ts";
import { protocolError, readMessage } from "./message.ts";
import { allowBrowsers, isAdmittedOrigin } from "./origins.ts";
import { answerPlainCall, asPlainCall } from "./plain-call.ts";
import { createServer } from "./server.ts";
import { answerThroughSdk } from "./transport.ts";

const SERVER_ERROR = -32000;
const INTERNAL_ERROR = -32603;

/** What the request's log line says, filled in as it becomes known. */
interface LogFields {
  user?: string;
  method?: string;
}

function noServerForPreflight(): never {
  throw new Error("A preflight request reached the MCP server");
}

async function answer(gateway: Gateway, request: Request, server: ServerEntry, fields: LogFields): Promise<Response> {
  if (request.method === "OPTIONS") return answerThroughSdk(noServerForPreflight, request, undefined);
  const caller = await authenticate(gateway, request, server);
  if (caller instanceof Response) return caller;
  fields.user = caller.userId;
  const body = request.method === "POST" ? await readMessage(request) : { message: undefined };
  if (body instanceof Response) return body;
  const { message } = body;
  if (isRecord(message) && typeof message.method === "string") fields.method = message.method.slice(0, 64);

  const context = { gateway, caller, server };
  let missingScope: string | undefined;
  async function runTool(call: ToolCall) {
    const toolAnswer = await callTool(context, request, call);
    missingScope = toolAnswer.failure?.details.missingScope;
    return toolAnswer;
  }
  // A batch gets no step-up, because its other calls have run and their results must reach the client.
  const mayStepUp = fields.method === "tools/call" && offersStepUp(gateway, request);
  const plainCall = asPlainCall(request, message);
  const response = await (plainCall
    ? answerPlainCall(context, plainCall, runTool)
    : answerThroughSdk(() => createServer(context, fields.method, runTool), request, message, mayStepUp));
  return mayStepUp && missingScope ? stepUpChallenge(gateway, request, caller, missingScope) : response;
}

const refuseOrigin = () =>
  protocolError(
    403,
    SERVER_ERROR,
    "This request's Origin is not admitted. The gateway's owner can add it to clients.origins in monban.yaml.",
  );

/** Streamable HTTP without sessions, for both generations of the protocol. */
export async function serveMcp(gateway: Gateway, request: Request, server: ServerEntry): Promise<Response> {
  const startedAt = Date.now();
  const fields: LogFields = {};
  const origin = request.headers.get("origin");
  const response =
    origin && !isAdmittedOrigin(gateway, origin)
      ? refuseOrigin()
      : await answer(gateway, request, server, fields).catch((error) => {
          logError(error, { server: server.name });
          const message = "The gateway could not read its own storage. Nothing was sent; try again.";
          return protocolError(503, INTERNAL_ERROR, message);
        });
  const isLoggedAsCall = fields.method === "tools/call" && response.ok;
  if (gateway.manifest.config.telemetry.log && !isLoggedAsCall) {
    log({ event: "mcp_request", server: server.name, ...fields, status: response.status, ms: Date.now() - startedAt });
  }
  return origin || !response.ok ? allowBrowsers(response) : response;
}
