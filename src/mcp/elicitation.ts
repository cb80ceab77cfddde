import {
  type CallToolResult,
  type InputRequiredResult,
  inputRequired,
  type ServerContext,
} from "@modelcontextprotocol/server";
import { isRecord } from "../base/json.ts";
import { errorEnvelope } from "../call/result.ts";
import { errorResult, type ToolAnswer } from "./call-tool.ts";

function opensUrls(request: ServerContext["mcpReq"]): boolean {
  const capabilities = (request.envelope as Record<string, unknown> | undefined)?.[
    "io.modelcontextprotocol/clientCapabilities"
  ];
  return isRecord(capabilities) && isRecord(capabilities.elicitation) && "url" in capabilities.elicitation;
}

/**
 * Offers the page that a person must open to a client that can open one. The client then calls again by itself,
 * whether or not anyone went there, so its answer proves nothing and the link is offered only once.
 */
export async function withElicitation(
  { mcpReq }: ServerContext,
  call: () => Promise<ToolAnswer>,
): Promise<CallToolResult | InputRequiredResult> {
  // The first round made a draft. Running it again could make a second; the state is only echoed to its sender.
  const drafted = mcpReq.requestState();
  if (typeof drafted === "string") return errorResult(drafted);

  const { result, failure, context } = await call();
  const approval = failure?.type === "approval_required" ? failure.details.approval : undefined;
  const url = approval?.url ?? failure?.details.url;
  if (!failure || !url || mcpReq.inputResponses || !opensUrls(mcpReq)) return result;
  const message = approval ? "Review this write, then approve or reject it." : failure.message;
  const requestState = context.record.decision === "drafted" ? JSON.stringify(errorEnvelope(failure)) : undefined;
  return inputRequired({ inputRequests: { page: inputRequired.elicitUrl({ message, url }) }, requestState });
}
