// Calls a tool of another MCP server. The official client is not used here: it would add much to the Worker's size, lose
// the digits of long numbers, and send requests that the call's budget and pacing do not see.
import type { Step } from "../../audit/invocation.ts";
import { utf8 } from "../../base/bytes.ts";
import { Failure } from "../../base/failure.ts";
import { parseJson, textOf } from "../../base/json.ts";
import { valueAt } from "../../base/paths.ts";
import type { McpTool } from "../../catalog/operation.ts";
import type { AdmittedCall } from "../../policy/call.ts";
import { type Attempt, type AttemptResult, noAnswer, pacedRequest } from "../attempt.ts";
import { type Channel, postRequest } from "./post.ts";
import { readToolResult } from "./result.ts";
import { CLIENT_INFO, forgetSession, type Session, sessionFor, sessionHasEnded } from "./session.ts";

/** From this version on there are no sessions, and each request describes its client. */
const FIRST_STATELESS_VERSION = "2026-07-28";

/** The protocol's encoding for text that a header cannot carry as it is. */
function headerValue(text: string): string {
  const isPlain = /^[!-~]([ -~]*[!-~])?$/.test(text) && !text.startsWith("=?base64?");
  return isPlain ? text : `=?base64?${utf8(text).toBase64()}?=`;
}

function statelessRequest(tool: McpTool, args: unknown) {
  const headers: Record<string, string> = {
    "mcp-protocol-version": tool.protocolVersion,
    "mcp-method": "tools/call",
    "mcp-name": headerValue(tool.name),
  };
  for (const [name, keys] of Object.entries(tool.headerArguments ?? {})) {
    const value = valueAt(args, keys) ?? null;
    if (value !== null) headers[`mcp-param-${name.toLowerCase()}`] = headerValue(textOf(value));
  }
  const meta = {
    "io.modelcontextprotocol/protocolVersion": tool.protocolVersion,
    "io.modelcontextprotocol/clientInfo": CLIENT_INFO,
    "io.modelcontextprotocol/clientCapabilities": {},
  };
  return { headers, meta };
}

function callTool(channel: Channel, tool: McpTool, { beforeSend }: Attempt, session?: Session) {
  const { step, call, outgoing } = channel;
  const args = typeof outgoing.body === "string" ? parseJson(outgoing.body) : {};
  const { headers, meta } = session ? { headers: session.headers, meta: undefined } : statelessRequest(tool, args);
  const request = { method: "tools/call", params: { name: tool.name, arguments: args, _meta: meta } };
  return pacedRequest(step, call, async (): Promise<AttemptResult & { sessionEnded?: true }> => {
    await beforeSend?.();
    const posted = await postRequest(channel, request, headers).catch((error) => noAnswer(call, error));
    if (posted instanceof Failure) return { classification: { failure: posted } };
    if (!session || !sessionHasEnded(session, posted)) return readToolResult(channel, posted);
    forgetSession(channel, session);
    const message = "The MCP server had ended the session, so it did not take the call. Try again.";
    const failure = new Failure("upstream_failure", message, { retryable: true, status: posted.reply.status });
    return { classification: { failure }, sessionEnded: true };
  });
}

async function callInSession(channel: Channel, tool: McpTool, attempt: Attempt) {
  const session = await sessionFor(channel, tool.protocolVersion);
  return "classification" in session ? session : callTool(channel, tool, attempt, session);
}

export async function attemptMcp(step: Step, call: AdmittedCall, attempt: Attempt): Promise<AttemptResult> {
  const tool = call.operation.mcp as McpTool;
  const channel = { step, call, outgoing: attempt.outgoing, auth: attempt.auth };
  if (tool.protocolVersion >= FIRST_STATELESS_VERSION) return callTool(channel, tool, attempt);
  const result = await callInSession(channel, tool, attempt);
  // Sessions end routinely, so a read gets a new one at once, whatever `retries` says.
  return "sessionEnded" in result && call.route.effect === "read" ? callInSession(channel, tool, attempt) : result;
}
