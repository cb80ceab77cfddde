import type { CallToolResult, Tool } from "@modelcontextprotocol/client";
import { UserError } from "../base/user-error.ts";
import type { Connection } from "../client/connection.ts";
import { relay } from "./relay.ts";

/** The gateway gave no result, not even an error of the tool. */
export class RequestFailed extends UserError {}

async function request<Result>(connection: Connection, method: string, params: object): Promise<Result> {
  for await (const line of relay(connection, JSON.stringify({ jsonrpc: "2.0", id: 1, method, params }))) {
    const { result, error } = JSON.parse(line) as { result?: Result; error?: { message: string } };
    if (result) return result;
    if (error) throw new RequestFailed(`${connection.url}: ${error.message}`);
  }
  throw new Error("The relay ended without an answer");
}

export async function listTools(connection: Connection): Promise<Tool[]> {
  return (await request<{ tools: Tool[] }>(connection, "tools/list", {})).tools;
}

/** Calls a tool. `text` is the first content block, which holds the result as JSON. */
export async function callTool(
  connection: Connection,
  name: string,
  args: unknown,
): Promise<CallToolResult & { text: string }> {
  const result = await request<CallToolResult>(connection, "tools/call", { name, arguments: args });
  const [first] = result.content;
  return { ...result, text: first?.type === "text" ? first.text : "" };
}
