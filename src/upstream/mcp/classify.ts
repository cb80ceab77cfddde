// Classifies what an MCP server answered, by restating it as an HTTP reply for `interpret`. The configured `outcomes`,
// the removal of secrets and the withheld fields then apply as they do to any API.
import { utf8 } from "../../base/bytes.ts";
import { Failure } from "../../base/failure.ts";
import { isRecord, textOf } from "../../base/json.ts";
import type { OutcomeRule } from "../../config/results.ts";
import type { Call } from "../../policy/call.ts";
import { type Classification, interpret, type Reply } from "../decode/classify.ts";
import { ReplyHeaders } from "../decode/reply-headers.ts";
import { METHOD_NOT_FOUND, type Posted } from "./post.ts";

export const INPUT_REFUSED =
  "The tool asked for sampling or for a person's input, which the gateway does not pass on. Give what it needs as arguments, or use the server directly.";
const TOOLS_CHANGED = `The server may have changed since its tools were pinned. The gateway's owner can run "npx --no monban update".`;

const INVALID_PARAMS = -32602;
const INTERNAL_ERROR = -32603;
/** A parse error, an invalid request, an unknown method, mismatched headers and an unsupported protocol version. */
const NEVER_DISPATCHED = [-32700, -32600, METHOD_NOT_FOUND, -32020, -32022];
/** A missing client capability, and a demand for URL elicitation. */
const NEEDS_INPUT = [-32021, -32042];

/** `reply` with `data` as its body. */
export function withData({ settings }: Call, reply: Reply, data: unknown): Reply {
  // Text that starts with a tag goes as a JSON string, or it would be taken for a proxy's error page. Under `keep` or
  // `drop` it stays text, which is withheld because no field can be removed from it.
  const isText = typeof data === "string" && ((settings.keep ?? settings.drop) !== undefined || !/^\s*</.test(data));
  const headers = new Map(reply.headers);
  headers.set("content-type", isText ? "text/markdown; charset=utf-8" : "application/json");
  headers.delete("content-disposition");
  return { ...reply, headers: new ReplyHeaders(headers), bytes: utf8(isText ? data : (JSON.stringify(data) ?? "")) };
}

/** Classifies an error. `fallback` decides unless one of the configured `outcomes` applies. */
export function classifyError(call: Call, reply: Reply, fallback: OutcomeRule, secrets: string[]): Classification {
  const outcomes = [...(call.settings.outcomes ?? []), fallback];
  return interpret({ ...call, settings: { ...call.settings, outcomes } }, reply, secrets);
}

/** A tool that stopped with an error may have acted first. `interpret` makes a write's failure `outcome_unknown`. */
export const stoppedTool = ({ route }: Call, advice?: string): OutcomeRule => ({
  outcome: route.effect === "write" ? "upstream_failure" : "upstream_rejected",
  advice,
});

function ruleForProtocolError(call: Call, { code, message }: Record<string, unknown>, posted: Posted): OutcomeRule {
  if (posted.refusedInput || NEEDS_INPUT.includes(Number(code))) return stoppedTool(call, INPUT_REFUSED);
  if (NEVER_DISPATCHED.includes(Number(code))) return { outcome: "upstream_rejected", advice: TOOLS_CHANGED };
  if (posted.reply.status === 400) return { outcome: "upstream_rejected" };
  // The SDKs also report a result that breaks the tool's output schema as invalid params, after the tool has run.
  if (code === INVALID_PARAMS && !/result|output|structured/i.test(textOf(message)))
    return { outcome: "upstream_rejected" };
  return code === INTERNAL_ERROR ? { outcome: "upstream_failure" } : stoppedTool(call);
}

function lostAnswer({ route }: Call, { reply, refusedInput }: Posted): Failure {
  const details = { status: reply.status, advice: refusedInput ? INPUT_REFUSED : undefined };
  const tooLarge = reply.incomplete === "too_large";
  const what = tooLarge ? "is larger than the gateway's limit" : "broke off, or held no result";
  if (route.effect === "write") {
    const message = `The MCP server's reply ${what}, so the write may or may not have taken effect. Check before sending it again.`;
    return new Failure("outcome_unknown", message, details);
  }
  if (tooLarge) return new Failure("too_large", `The MCP server's reply ${what}. Ask for a smaller part.`, details);
  if (refusedInput) return new Failure("upstream_rejected", INPUT_REFUSED, { status: reply.status });
  return new Failure("upstream_failure", `The MCP server's reply ${what}. Try again later.`, {
    ...details,
    retryable: true,
  });
}

/** Classifies a request that got no JSON-RPC result. Returns undefined if it got one. */
export function classifyMissingResult(call: Call, posted: Posted, secrets: string[]): Classification | undefined {
  const { reply, response } = posted;
  const error = response?.error;
  // Other statuses, such as 401 and 429, say more than the error beside them does.
  if (isRecord(error) && (reply.status < 300 || reply.status === 400))
    return classifyError(call, withData(call, reply, error), ruleForProtocolError(call, error, posted), secrets);
  if (reply.status >= 300) return interpret(call, reply, secrets);
  return isRecord(response?.result) ? undefined : { failure: lostAnswer(call, posted) };
}
