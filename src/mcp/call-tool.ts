import type { CallToolResult } from "@modelcontextprotocol/server";
import { Failure } from "../base/failure.ts";
import { beginCall, type CallContext, type Session } from "../call/context.ts";
import { recordedCall } from "../call/record/tool-call.ts";
import { errorEnvelope, type Result } from "../call/result.ts";
import { findTool } from "./tools.ts";

export interface ToolCall {
  name: string;
  arguments?: Record<string, unknown>;
  _meta?: Record<string, unknown>;
}

export interface ToolAnswer {
  result: CallToolResult;
  context: CallContext;
  failure?: Failure;
}

const LONGEST_NAME = 128;

export const errorResult = (text: string): CallToolResult => ({ isError: true, content: [{ type: "text", text }] });

function successResult(
  { envelope, text = JSON.stringify(envelope), blocks = [] }: Result,
  structured: boolean,
): CallToolResult {
  return { content: [{ type: "text", text }, ...blocks], ...(structured && { structuredContent: { ...envelope } }) };
}

export async function callTool(
  session: Session,
  request: Request,
  { name, arguments: args = {}, _meta = {} }: ToolCall,
): Promise<ToolAnswer> {
  const parent = _meta.traceparent
    ? _meta
    : { traceparent: request.headers.get("traceparent"), tracestate: request.headers.get("tracestate") };
  const context = beginCall(session, parent);
  const toolUseId = _meta["monban/toolUseId"];
  context.record.tool = name.slice(0, LONGEST_NAME);
  if (typeof toolUseId === "string") context.record.toolUseId = toolUseId.slice(0, LONGEST_NAME);

  let structured = false;
  const running = recordedCall(context, async () => {
    const tool = await findTool(context, name);
    structured = tool.structured === true;
    return tool.run(context, args);
  });
  // A client that hangs up must not cut a write short, nor take its record with it.
  session.gateway.waitUntil(running);
  const ending = await running;
  if (!(ending instanceof Failure)) return { context, result: successResult(ending, structured) };
  return { context, failure: ending, result: errorResult(JSON.stringify(errorEnvelope(ending))) };
}
