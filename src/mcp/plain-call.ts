import {
  CLIENT_CAPABILITIES_META_KEY,
  PROTOCOL_VERSION_META_KEY,
  SERVER_INFO_META_KEY,
  SUPPORTED_PROTOCOL_VERSIONS,
} from "@modelcontextprotocol/server";
import type { RequestContext } from "../audit/invocation.ts";
import { utf8 } from "../base/bytes.ts";
import { isRecord } from "../base/json.ts";
import { callTool, type ToolCall } from "./call-tool.ts";
import { withElicitation } from "./elicitation.ts";
import { serverInfo } from "./server.ts";

const MODERN = "2026-07-28";
const LEGACY = new Set(SUPPORTED_PROTOCOL_VERSIONS.filter((version) => version < MODERN));
const JSON_REPLY = { headers: { "content-type": "application/json" } };

export interface PlainCall {
  id: string | number;
  params: ToolCall;
  modern: boolean;
}

const hasOnly = (object: object, keys: string[]) => Object.keys(object).every((key) => keys.includes(key));

function isToolCall(params: unknown): params is ToolCall {
  if (!isRecord(params) || !hasOnly(params, ["name", "arguments", "_meta"])) return false;
  return (
    typeof params.name === "string" &&
    [params.arguments, params._meta].every((part) => part === undefined || isRecord(part))
  );
}

/** A request from a browser is not plain: its origin must be checked. */
function hasPlainHeaders(headers: Headers): boolean {
  const accept = headers.get("accept") ?? "";
  const acceptsBoth = accept.includes("application/json") && accept.includes("text/event-stream");
  return acceptsBoth && headers.get("content-type") === "application/json" && !headers.has("origin");
}

/**
 * A `tools/call` about which the protocol has nothing to decide. Setting up the SDK for one costs more than the whole
 * pipeline, so it is answered directly; every other request, and so every protocol error, is the SDK's.
 */
export function asPlainCall({ headers }: Request, message: unknown): PlainCall | undefined {
  if (!isRecord(message) || message.method !== "tools/call" || message.jsonrpc !== "2.0") return undefined;
  const { id, params } = message;
  if (typeof id !== "string" && !Number.isSafeInteger(id)) return undefined;
  if (!hasOnly(message, ["jsonrpc", "id", "method", "params"]) || !isToolCall(params) || !hasPlainHeaders(headers))
    return undefined;
  const version = headers.get("mcp-protocol-version");
  const claimed = params._meta?.[PROTOCOL_VERSION_META_KEY];
  const legacy = claimed === undefined && (version === null || LEGACY.has(version));
  const modern =
    !legacy &&
    claimed === MODERN &&
    version === MODERN &&
    headers.get("mcp-method") === "tools/call" &&
    headers.get("mcp-name") === params.name &&
    isRecord(params._meta?.[CLIENT_CAPABILITIES_META_KEY]);
  return legacy || modern ? { id: id as string | number, params, modern } : undefined;
}

export async function answerPlainCall(
  context: RequestContext,
  request: Request,
  { id, params, modern }: PlainCall,
): Promise<Response> {
  const answer = await withElicitation({ envelope: modern ? params._meta : undefined }, () =>
    callTool(context, request, params),
  );
  const result = modern
    ? { resultType: "complete", ...answer, _meta: { [SERVER_INFO_META_KEY]: serverInfo(context) } }
    : answer;
  // The runtime's own encoding of a string body is three times slower.
  return new Response(utf8(JSON.stringify({ jsonrpc: "2.0", id, result })), JSON_REPLY);
}
