// Turns a tool's result into data and the content blocks that follow it.
import { canonicalJson, isRecord, parseJson } from "../../base/json.ts";
import type { AttemptResult } from "../attempt.ts";
import { interpret } from "../decode/classify.ts";
import { passBlocks } from "./blocks.ts";
import type { Message } from "./messages.ts";
import type { Channel, Posted } from "./post.ts";
import { INPUT_REFUSED, judgeError, judgeExchange, stoppedTool, withData } from "./verdict.ts";

// Longer text beside structured content is that content again, written out for clients that cannot read it.
const MAX_NOTE_LENGTH = 1000;

const isText = (block: Message): block is Message & { text: string } =>
  block.type === "text" && typeof block.text === "string";

function jsonOrUndefined(text: string): unknown {
  try {
    return parseJson(text);
  } catch {
    return undefined;
  }
}

/** Some servers send a list as one block of JSON for each item. */
function dataFromTexts(texts: string[]): unknown {
  const values = texts.map(jsonOrUndefined);
  if (values.includes(undefined)) return texts.join("\n");
  return values.length > 1 ? values : values[0];
}

/** Whether text beside structured content says something of its own, such as that only some rows are shown. */
function isNote(text: string, structured: unknown): boolean {
  const isWrapped = isRecord(structured) && canonicalJson(structured.result) === canonicalJson(text);
  return text.trim() !== "" && text.length <= MAX_NOTE_LENGTH && jsonOrUndefined(text) === undefined && !isWrapped;
}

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
  const texts = blocks.filter(isText);
  const fromText = () => dataFromTexts(texts.map(({ text }) => text));

  if (isError === true || resultType !== "complete") {
    const reply = withData(call, posted.reply, errorData(structured, fromText()));
    const wantedInput = posted.refusedInput || resultType === "input_required";
    const rule = stoppedTool(call, wantedInput ? INPUT_REFUSED : undefined);
    return { verdict: judgeError(call, reply, rule, auth.secrets), reply };
  }

  const reply = withData(call, posted.reply, structured ?? fromText());
  const verdict = interpret(call, reply, auth.secrets);
  if ("failure" in verdict) return { verdict, reply };
  const notes = structured === undefined ? [] : texts.filter(({ text }) => isNote(text, structured)).slice(0, 1);
  const { warnings, ...passed } = passBlocks(channel, [...blocks.filter((block) => !isText(block)), ...notes]);
  if (posted.refusedInput) warnings.push(`${INPUT_REFUSED} It went on without an answer.`);
  return { verdict: { ...verdict, ...passed, warnings: [...verdict.warnings, ...warnings] }, reply };
}
