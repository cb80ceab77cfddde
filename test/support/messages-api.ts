import { connect } from "./client.ts";

const INPUT = { path: "/items" };
const message = (content, stop_reason = "end_turn") => ({
  body: { id: "msg_1", type: "message", role: "assistant", content, stop_reason, usage: {} },
});
const saying = (text) => message([{ type: "text", text }]);

async function throughConnector({ mcp_servers: [server], tools: [toolset] }) {
  const client = await connect(server.url, server.authorization_token);
  const offered = (await client.tools()).map(({ name }) => name);
  const unknown = Object.keys(toolset.configs).filter((name) => !offered.includes(name));
  return saying(unknown.length > 0 ? `No such tools: ${unknown}` : (await client.call("api_get", INPUT)).text);
}

/** Answers as the Messages API would for a model that reads /items once, and then repeats the result. */
export function answerAsModel({ headers, text }) {
  const request = JSON.parse(text);
  if (request.mcp_servers)
    return headers["anthropic-beta"]?.startsWith("mcp-client-") ? throughConnector(request) : { status: 400, body: {} };
  const [result] = request.messages.at(-1).content;
  if (result.tool_use_id) return saying(result.content[0].text);
  const { name } = request.tools.find((tool) => tool.input_schema.required?.includes("path"));
  return message([{ type: "tool_use", id: "toolu_1", name, input: INPUT }], "tool_use");
}
