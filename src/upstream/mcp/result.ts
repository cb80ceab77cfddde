// Turns a tool's result into data and the content blocks that follow it.
import { isRecord } from "../../base/json.ts";
import type { AttemptResult } from "../attempt.ts";
import { interpret } from "../decode/classify.ts";
import { passBlocks } from "./blocks.ts";
import { classifyError, classifyMissingResult, INPUT_REFUSED, stoppedTool, withData } from "./classify.ts";
import type { Message } from "./messages.ts";
import type { Channel, Posted } from "./post.ts";
import { dataFromTexts, isText, saysMoreBesideData, splitResult } from "./texts.ts";

const MORE_BESIDE_DATA = "Beside its data, the tool's result says that more follows.";

function errorData(structured: unknown, fromText: unknown): unknown {
  if (structured === undefined || typeof fromText !== "string") return structured ?? fromText;
  return isRecord(structured) ? { message: fromText, ...structured } : fromText;
}

export function readToolResult(channel: Channel, posted: Posted): AttemptResult {
  const { call, auth } = channel;
  const failed = classifyMissingResult(call, posted, auth.secrets);
  if (failed) return { classification: failed, reply: posted.reply };

  const result = (posted.response?.result ?? {}) as Message;
  const { resultType = "complete", content, structuredContent, isError } = result;
  const structured = structuredContent ?? undefined;
  const blocks = Array.isArray(content) ? content.filter(isRecord) : [];
  const texts = blocks.filter(isText).map(({ text }) => text);

  if (isError === true || resultType !== "complete") {
    const reply = withData(call, posted.reply, errorData(structured, dataFromTexts(texts)));
    const wantedInput = posted.refusedInput || resultType === "input_required";
    const rule = stoppedTool(call, wantedInput ? INPUT_REFUSED : undefined);
    return { classification: classifyError(call, reply, rule, auth.secrets), reply };
  }

  const files = blocks.filter((block) => !isText(block));
  const { data, notes } = splitResult(channel, structured, texts, files.length > 0);
  const reply = withData(call, posted.reply, data);
  const classification = interpret(call, reply, auth.secrets);
  if ("failure" in classification) return { classification, reply };
  const { warnings, ...passed } = passBlocks(channel, [...files, ...notes.map((text) => ({ type: "text", text }))]);
  if (call.route.effect === "read" && saysMoreBesideData(result, data, texts, notes))
    passed.omitted = `${MORE_BESIDE_DATA} ${passed.omitted ?? ""}`.trim();
  if (posted.refusedInput) warnings.push(`${INPUT_REFUSED} It went on without an answer.`);
  return {
    classification: { ...classification, ...passed, warnings: [...classification.warnings, ...warnings] },
    reply,
  };
}
