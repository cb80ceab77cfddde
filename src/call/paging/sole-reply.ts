// A read that the gateway makes for itself has nobody to show a warning to, so its reply is judged before it is used.
import type { Call } from "../../policy/call.ts";
import type { Answer } from "../../upstream/answer.ts";
import { NOT_READY } from "../../upstream/decode/classify.ts";
import { startList } from "./list-state.ts";
import { factsOf } from "./page-facts.ts";
import { advance } from "./progress.ts";
import { readErrorWarnings } from "./reported-error.ts";

/** Whether a success holds an error, a promise of data, or nothing, in place of the data. */
export function lacksData(call: Call, answer: Answer): boolean {
  const { outcome, data, json, reply, warnings } = answer;
  if (outcome === "empty") return false;
  const expectsJson = !call.operation.mcp && /json$/.test(call.operation.produces[0] ?? "");
  const isNoJson = json === undefined && (data === undefined ? reply.status === 200 : typeof data === "string");
  return (
    (expectsJson && isNoJson) ||
    warnings.includes(NOT_READY) ||
    readErrorWarnings(call, answer).length > 0 ||
    factsOf(call, {}, answer).isError
  );
}

/** Whether a reply is a page that others follow, or that is full and so may be followed. */
export function isOnlyFirstPage(call: Call, answer: Answer): boolean {
  const request = { position: {}, overlaps: false };
  const { end, more } = advance(call, startList(call, {}), request, factsOf(call, {}, answer)).state;
  return end ? end.doubt !== undefined : more !== "unknown";
}
