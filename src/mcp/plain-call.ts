import {
  CLIENT_CAPABILITIES_META_KEY,
  PROTOCOL_VERSION_META_KEY,
  SERVER_INFO_META_KEY,
  SUPPORTED_PROTOCOL_VERSIONS,
} from "@modelcontextprotocol/server";
import type { RequestContext } from "../audit/invocation.ts";
import { isRecord } from "../base/json.ts";
import type { RunTool, ToolCall } from "./call-tool.ts";
import { withElicitation } from "./elicitation.ts";
import { replyBytes } from "./reply-bytes.ts";
import { serverInfo } from "./server.ts";
import { acceptsJson } from "./transport.ts";

const MODERN_VERSION = "2026-07-28";
const LEGACY_VERSIONS = new Set(SUPPORTED_PROTOCOL_VERSIONS.filter((version) => version < MODERN_VERSION));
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

const exchangesJson = (headers: Headers) => headers.get("content-type") === "application/json" && acceptsJson(headers);

/**
 * Recognizes a well-formed `tools/call` with nothing unusual in it. Setting up the SDK for one costs more than the whole
 * pipeline, so it is answered directly. The SDK handles every other request, and so reports every protocol error.
 */
export function asPlainCall({ headers }: Request, message: unknown): PlainCall | undefined {
  if (!isRecord(message) || message.method !== "tools/call" || message.jsonrpc !== "2.0") return undefined;
  const { id, params } = message;
  if (typeof id !== "string" && !Number.isSafeInteger(id)) return undefined;
  if (!hasOnly(message, ["jsonrpc", "id", "method", "params"]) || !isToolCall(params) || !exchangesJson(headers))
    return undefined;
  const version = headers.get("mcp-protocol-version");
  const bodyVersion = params._meta?.[PROTOCOL_VERSION_META_KEY];
  const legacy = bodyVersion === undefined && (version === null || LEGACY_VERSIONS.has(version));
  const modern =
    !legacy &&
    bodyVersion === MODERN_VERSION &&
    version === MODERN_VERSION &&
    headers.get("mcp-method") === "tools/call" &&
    headers.get("mcp-name") === params.name &&
    isRecord(params._meta?.[CLIENT_CAPABILITIES_META_KEY]);
  return legacy || modern ? { id: id as string | number, params, modern } : undefined;
}

export async function answerPlainCall(
  context: RequestContext,
  { id, params, modern }: PlainCall,
  runTool: RunTool,
): Promise<Response> {
  const answer = await withElicitation({ envelope: modern ? params._meta : undefined }, () => runTool(params));
  const result = modern
    ? { resultType: "complete", ...answer, _meta: { [SERVER_INFO_META_KEY]: serverInfo(context) } }
    : answer;
  return new Response(replyBytes(id, result), JSON_REPLY);
}
