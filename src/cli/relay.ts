import { EventSourceParserStream } from "eventsource-parser/stream";
import { isRecord } from "../base/json.ts";
import type { Connection } from "../client/connection.ts";

interface Message {
  id?: unknown;
  method?: unknown;
  params?: { name?: unknown; uri?: unknown; _meta?: Record<string, unknown> };
}

const PARSE_ERROR = -32700;
const INTERNAL_ERROR = -32603;
const NEVER_CONNECTED = ["ECONNREFUSED", "ENOTFOUND"];
const TOKEN_REFUSED =
  "The gateway refused the token (HTTP 401). It is mistyped, expired, revoked or for another gateway or server, or its user is no longer admitted. If it came from MONBAN_TOKEN, make a new one on the account page.";

function parseMessage(text: string): Message | undefined {
  try {
    const message: unknown = JSON.parse(text);
    return isRecord(message) ? message : undefined;
  } catch {
    return undefined;
  }
}

/** MCP requires base64 for a header value that is not printable ASCII. */
const encodeHeaderValue = (text: string) =>
  /^[!-~]+$/.test(text) ? text : `=?base64?${Buffer.from(text).toString("base64")}?=`;

/** Protocol 2026-07-28 repeats parts of the message in headers. Earlier versions need none. */
function headersFor({ method, params }: Message): Record<string, string> {
  const version = params?._meta?.["io.modelcontextprotocol/protocolVersion"];
  if (typeof version !== "string") return {};
  const name = params?.name ?? params?.uri;
  const named = typeof name === "string" && { "mcp-name": encodeHeaderValue(name) };
  return { "mcp-protocol-version": version, "mcp-method": String(method), ...named };
}

async function* replies(response: Response): AsyncGenerator<string> {
  if (!response.body || !response.headers.get("content-type")?.startsWith("text/event-stream")) {
    yield await response.text();
    return;
  }
  const events = response.body.pipeThrough(new TextDecoderStream()).pipeThrough(new EventSourceParserStream());
  // An event's data may span lines, and stdio carries one message on each. JSON has line breaks only between tokens.
  for await (const { data } of events) yield data.replaceAll("\n", " ");
}

const errorLine = (id: unknown, code: number, message: string) =>
  JSON.stringify({ jsonrpc: "2.0", id, error: { code, message } });

/**
 * Sends one JSON-RPC message and yields the lines that answer it. The text is passed on unchanged, because a
 * client library would parse it and round a 64-bit id.
 */
export async function* relay({ url, token }: Connection, text: string): AsyncGenerator<string> {
  const message = parseMessage(text);
  if (!message) return yield errorLine(null, PARSE_ERROR, "Send one JSON-RPC message on each line.");
  const headers = {
    authorization: `Bearer ${token}`,
    accept: "application/json, text/event-stream",
    "content-type": "application/json",
    ...headersFor(message),
  };
  let unanswered = message.id !== undefined && message.method !== undefined;
  let problem =
    "The gateway's answer did not arrive. If this call changes anything, check whether it did before repeating it.";
  try {
    const response = await fetch(url, { method: "POST", headers, body: text, redirect: "manual" });
    if (response.status === 401) problem = TOKEN_REFUSED;
    else if (!response.ok) problem = `The gateway answered HTTP ${response.status}.`;
    for await (const line of replies(response)) {
      const reply = parseMessage(line);
      if (!reply || !("jsonrpc" in reply)) continue;
      // An error at the HTTP level has a null id. It gets the request's id, or the client would wait for ever.
      if (reply.id === null && !unanswered) continue;
      unanswered &&= reply.method !== undefined;
      yield reply.id === null ? JSON.stringify({ ...reply, id: message.id }) : line;
    }
  } catch (error) {
    // A broken connection leaves the request unanswered, which is reported below.
    const code = (error as { cause?: { code?: string } }).cause?.code ?? "";
    if (NEVER_CONNECTED.includes(code))
      problem = `The gateway cannot be reached (${code}), so nothing was sent. Check its address, and that it is running.`;
  }
  if (unanswered) yield errorLine(message.id, INTERNAL_ERROR, problem);
}
