import {
  type CallToolResult,
  CLIENT_CAPABILITIES_META_KEY,
  type InputRequiredResult,
  inputRequired,
} from "@modelcontextprotocol/server";
import { isRecord } from "../base/json.ts";
import { errorResult, type ToolAnswer } from "./call-tool.ts";
import { errorEnvelope } from "./result/envelope.ts";

/** The client's capabilities (in `envelope`), and what it sends back when it repeats a call after an elicitation. */
export interface Round {
  envelope?: object;
  requestState?: unknown;
  inputResponses?: unknown;
}

function supportsUrlElicitation(envelope: unknown): boolean {
  const capabilities = isRecord(envelope) ? envelope[CLIENT_CAPABILITIES_META_KEY] : undefined;
  return isRecord(capabilities) && isRecord(capabilities.elicitation) && "url" in capabilities.elicitation;
}

/**
 * Offers the page that a person must open to a client that can open one. The client then calls again by itself,
 * whether or not anyone went there, so its answer proves nothing and the link is offered only once.
 */
export async function withElicitation(
  round: Round,
  call: () => Promise<ToolAnswer>,
): Promise<CallToolResult | InputRequiredResult> {
  // The first call made a draft, and repeating it could make a second, so its result is returned again. The state
  // needs no signature, because it goes back only to the client that sent it.
  if (typeof round.requestState === "string") return errorResult(round.requestState);

  const { result, failure, step } = await call();
  const url = failure?.details.url;
  if (!failure || !url || round.inputResponses || !supportsUrlElicitation(round.envelope)) return result;
  const message =
    failure.type === "approval_required" ? "Review this write, then approve or reject it." : failure.message;
  const requestState = step.record.decision === "drafted" ? JSON.stringify(errorEnvelope(failure)) : undefined;
  return inputRequired({ inputRequests: { page: inputRequired.elicitUrl({ message, url }) }, requestState });
}
