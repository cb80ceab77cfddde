// Turns a tool's result into data and the content blocks that follow it.
import { isRecord } from "../../base/json.ts";
import type { AttemptResult } from "../attempt.ts";
import { interpret } from "../decode/classify.ts";
import { passBlocks } from "./blocks.ts";
import type { Message } from "./messages.ts";
import type { Channel, Posted } from "./post.ts";
import { dataFromTexts, isText, splitResult } from "./texts.ts";
import { INPUT_REFUSED, judgeError, judgeExchange, stoppedTool, withData } from "./verdict.ts";

function errorData(structured: unknown, fromText: unknown): unknown {
  if (structured === undefined || typeof fromText !== "string") return structured ?? fromText;
  return isRecord(structured) ? { message: fromText, ...structured } : fromText;
}

export function readToolResult(channel: Channel, posted: Posted): AttemptResult {
  const { call, auth } = channel;
  const failed = judgeExchange(call, posted, auth.secrets);
  if (failed) return { verdict: failed, reply: posted.reply };

  const { resultType = "complete", content, structuredContent, isError } = (posted.response?.result ?? {}) as Message;
  const structured = structuredContent ?? undefined;
  const blocks = Array.isArray(content) ? content.filter(isRecord) : [];
  const texts = blocks.filter(isText).map(({ text }) => text);

  if (isError === true || resultType !== "complete") {
    const reply = withData(call, posted.reply, errorData(structured, dataFromTexts(texts)));
    const wantedInput = posted.refusedInput || resultType === "input_required";
    const rule = stoppedTool(call, wantedInput ? INPUT_REFUSED : undefined);
    return { verdict: judgeError(call, reply, rule, auth.secrets), reply };
  }

  const { data, notes } = splitResult(channel, structured, texts);
  const reply = withData(call, posted.reply, data);
  const verdict = interpret(call, reply, auth.secrets);
  if ("failure" in verdict) return { verdict, reply };
  const files = blocks.filter((block) => !isText(block));
  const { warnings, ...passed } = passBlocks(channel, [...files, ...notes.map((text) => ({ type: "text", text }))]);
  if (posted.refusedInput) warnings.push(`${INPUT_REFUSED} It went on without an answer.`);
  return { verdict: { ...verdict, ...passed, warnings: [...verdict.warnings, ...warnings] }, reply };
}
