import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import type { ReadableStream } from "node:stream/web";
import { isRecord } from "../base/json.ts";
import type { Connection } from "../client/connection.ts";

interface Message {
  id?: unknown;
  method?: unknown;
  params?: { name?: unknown; uri?: unknown; _meta?: Record<string, unknown> };
}

const PARSE_ERROR = -32700;
const INTERNAL_ERROR = -32603;

function parseMessage(text: string): Message | undefined {
  try {
    const message: unknown = JSON.parse(text);
    return isRecord(message) ? message : undefined;
  } catch {
    return undefined;
  }
}

const headerValue = (text: string) =>
  /^[!-~]+$/.test(text) ? text : `=?base64?${Buffer.from(text).toString("base64")}?=`;

/** Protocol 2026-07-28 repeats parts of the message in headers; the one before it needs none. */
function headersFor({ method, params }: Message): Record<string, string> {
  const version = params?._meta?.["io.modelcontextprotocol/protocolVersion"];
  if (typeof version !== "string") return {};
  const name = params?.name ?? params?.uri;
  const named = typeof name === "string" && { "mcp-name": headerValue(name) };
  return { "mcp-protocol-version": version, "mcp-method": String(method), ...named };
}

async function* replies(response: Response): AsyncGenerator<string> {
  if (!response.body || !response.headers.get("content-type")?.startsWith("text/event-stream")) {
    yield await response.text();
    return;
  }
  for await (const line of createInterface({ input: Readable.fromWeb(response.body as ReadableStream) })) {
    if (line.startsWith("data:")) yield line.slice("data:".length).trim();
  }
}

const errorLine = (id: unknown, code: number, message: string) =>
  JSON.stringify({ jsonrpc: "2.0", id, error: { code, message } });

/**
 * Sends one JSON-RPC message and yields the lines that answer it. The text is passed on as it stands, because a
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
    if (!response.ok) problem = `The gateway answered HTTP ${response.status}.`;
    for await (const line of replies(response)) {
      const reply = parseMessage(line);
      if (!reply || !("jsonrpc" in reply)) continue;
      // A refusal at the HTTP level has no id, and the client would wait for ever.
      if (reply.id === null && !unanswered) continue;
      unanswered &&= reply.method !== undefined;
      yield reply.id === null ? JSON.stringify({ ...reply, id: message.id }) : line;
    }
  } catch {} // answered below
  if (unanswered) yield errorLine(message.id, INTERNAL_ERROR, problem);
}
