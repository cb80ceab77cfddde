import type { CallToolResult } from "@modelcontextprotocol/server";
import { Failure } from "../base/failure.ts";
import { beginCall, type CallContext, type Session } from "../call/context.ts";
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

function succeeded(
  { envelope, text = JSON.stringify(envelope), blocks = [] }: Result,
  structured?: boolean,
): CallToolResult {
  return { content: [{ type: "text", text }, ...blocks], ...(structured && { structuredContent: { ...envelope } }) };
}

export async function callTool(session: Session, call: ToolCall): Promise<ToolAnswer> {
  const context = beginCall(session, call._meta);
  try {
    const tool = await findTool(context, call.name);
    return { context, result: succeeded(await tool.run(context, call.arguments ?? {}), tool.structured) };
  } catch (error) {
    if (!(error instanceof Failure)) console.error(error);
    const failure = error instanceof Failure ? error : new Failure("internal", "The gateway failed.");
    const text = JSON.stringify(errorEnvelope(failure));
    return { context, failure, result: { isError: true, content: [{ type: "text", text }] } };
  }
}
