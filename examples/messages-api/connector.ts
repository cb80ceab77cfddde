// Anthropic's servers call the gateway. Set ANTHROPIC_API_KEY, MONBAN_URL and MONBAN_TOKEN, and give a question.
import Anthropic from "@anthropic-ai/sdk";

const { MONBAN_URL = "", MONBAN_TOKEN, MODEL = "claude-haiku-4-5" } = process.env;

const message = await new Anthropic().beta.messages.create({
  model: MODEL,
  max_tokens: 4000,
  messages: [{ role: "user", content: process.argv[2] ?? "What can you look up?" }],
  // `monban connect messages-api --read-only` prints these three for your server.
  betas: ["mcp-client-2026-11-21"],
  mcp_servers: [{ type: "url", name: "monban", url: MONBAN_URL, authorization_token: MONBAN_TOKEN }],
  tools: [
    {
      type: "mcp_toolset",
      mcp_server_name: "monban",
      default_config: { enabled: false },
      configs: { search: { enabled: true }, describe: { enabled: true }, api_get: { enabled: true } },
    },
  ],
});

for (const block of message.content) if (block.type === "text") console.log(block.text);
