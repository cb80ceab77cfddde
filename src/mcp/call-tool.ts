import type { CallToolResult } from "@modelcontextprotocol/server";
import { beginInvocation, type RequestContext, type Step } from "../audit/invocation.ts";
import { runInvocation } from "../audit/steps.ts";
import { signInRequired } from "../auth/identity/sign-in-status.ts";
import { Failure } from "../base/failure.ts";
import { errorEnvelope, type Result, serializeEnvelope } from "./result/envelope.ts";
import { findTool } from "./tools.ts";

export interface ToolCall {
  name: string;
  arguments?: Record<string, unknown>;
  _meta?: Record<string, unknown>;
}

export interface ToolAnswer {
  result: CallToolResult;
  step: Step;
  failure?: Failure;
}

export type RunTool = (call: ToolCall) => Promise<ToolAnswer>;

const MAX_NAME_LENGTH = 128;

export const errorResult = (text: string): CallToolResult => ({ isError: true, content: [{ type: "text", text }] });

function successResult(
  { envelope, text = serializeEnvelope(envelope), blocks = [] }: Result,
  structured: boolean,
): CallToolResult {
  return { content: [{ type: "text", text }, ...blocks], ...(structured && { structuredContent: { ...envelope } }) };
}

export async function callTool(
  context: RequestContext,
  request: Request,
  { name, arguments: args = {}, _meta = {} }: ToolCall,
): Promise<ToolAnswer> {
  const parent = _meta.traceparent
    ? _meta
    : { traceparent: request.headers.get("traceparent"), tracestate: request.headers.get("tracestate") };
  const step = beginInvocation(context, parent);
  const toolUseId = _meta["monban/toolUseId"];
  step.record.tool = name.slice(0, MAX_NAME_LENGTH);
  if (typeof toolUseId === "string") step.record.toolUseId = toolUseId.slice(0, MAX_NAME_LENGTH);

  let structured = false;
  const running = runInvocation(step, async () => {
    if (step.caller.signInEnded) throw signInRequired(step.gateway, step.caller);
    const tool = await findTool(step, name);
    structured = tool.structured === true;
    const result = await tool.run(step, args);
    step.record.outcome = result.envelope.outcome;
    return result;
  });
  // Keep running if the client disconnects, so that a write finishes and its audit record is stored.
  context.gateway.waitUntil(running);
  const result = await running;
  if (!(result instanceof Failure)) return { step, result: successResult(result, structured) };
  return { step, failure: result, result: errorResult(JSON.stringify(errorEnvelope(result))) };
}
