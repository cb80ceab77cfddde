// This program calls the gateway. Set ANTHROPIC_API_KEY, MONBAN_URL and MONBAN_TOKEN, and give a question.
import Anthropic from "@anthropic-ai/sdk";
import { answerToolUses, toolDefinitions } from "monban/client";

const { MONBAN_URL = "", MONBAN_TOKEN = "", MODEL = "claude-haiku-4-5" } = process.env;
const MAX_TURNS = 10;

const gateway = { url: MONBAN_URL, token: MONBAN_TOKEN };
const anthropic = new Anthropic();
const tools = await toolDefinitions(gateway);
const messages: Anthropic.MessageParam[] = [{ role: "user", content: process.argv[2] ?? "What can you look up?" }];

for (let turns = 0; turns < MAX_TURNS; turns++) {
  const message = await anthropic.messages.create({ model: MODEL, max_tokens: 4000, tools, messages });
  for (const block of message.content) if (block.type === "text") console.log(block.text);
  const turn = await answerToolUses(gateway, message);
  messages.push(...turn.messages);
  if (!turn.calledTools) break;
}
