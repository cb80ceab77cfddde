import { type MCPToolResultContentLike, mcpContent } from "@anthropic-ai/sdk/helpers/beta/mcp";
import type {
  ContentBlock,
  ContentBlockParam,
  MessageParam,
  Tool,
  ToolResultBlockParam,
  ToolUseBlock,
} from "@anthropic-ai/sdk/resources/messages";
import type { Client } from "@modelcontextprotocol/client";
import { type Connection, withClient } from "./connection.ts";

export type { Connection };

export interface AssistantMessage {
  content: ContentBlock[];
  stop_reason?: string | null;
}

export interface Turn {
  /** False if the assistant called no tool. `messages` then holds only the assistant's message, and the user speaks next. */
  calledTools: boolean;
  /** To append to the conversation: the assistant's content, whole, then a result for each of its calls. */
  messages: MessageParam[];
}

/** The tools that this token may use, for the `tools` of a Messages API request. */
export async function toolDefinitions(connection: Connection): Promise<Tool[]> {
  const { tools } = await withClient(connection, (client) => client.listTools());
  return tools.map(({ name, description, inputSchema }) => ({ name, description, input_schema: inputSchema }));
}

function errorResult({ id }: ToolUseBlock, type: string, message: string): ToolResultBlockParam {
  const content = JSON.stringify({ outcome: "error", error: { type, message, retryable: false } });
  return { type: "tool_result", tool_use_id: id, is_error: true, content };
}

async function runToolUse(client: Client, use: ToolUseBlock): Promise<ToolResultBlockParam> {
  try {
    const call = {
      name: use.name,
      arguments: use.input as Record<string, unknown>,
      _meta: { "monban/toolUseId": use.id },
    };
    const { content, isError } = await client.callTool(call);
    const blocks = content.map((block) => mcpContent(block as MCPToolResultContentLike));
    return {
      type: "tool_result",
      tool_use_id: use.id,
      is_error: isError === true,
      content: blocks as ToolResultBlockParam["content"],
    };
  } catch {
    // Do not throw: the caller would lose the results of the earlier calls, and might send those again.
    return errorResult(
      use,
      "outcome_unknown",
      "The gateway's answer did not arrive. If this call changes anything, check whether it did before repeating it.",
    );
  }
}

/**
 * Answers every `tool_use` of an assistant message through the gateway, one after another in their order.
 * It throws only if it cannot connect, before any tool has run.
 */
export async function answerToolUses(connection: Connection, message: AssistantMessage): Promise<Turn> {
  const assistant: MessageParam = { role: "assistant", content: message.content as ContentBlockParam[] };
  const uses = message.content.filter((block) => block.type === "tool_use");
  if (uses.length === 0) return { calledTools: false, messages: [assistant] };
  const finished = (message.stop_reason ?? "tool_use") === "tool_use";
  // If the model stopped for another reason, such as max_tokens, its last block may hold incomplete arguments.
  const truncated = finished ? undefined : message.content.at(-1);
  const results = await withClient(connection, async (client) => {
    const answers: ToolResultBlockParam[] = [];
    for (const use of uses) {
      if (use !== truncated) answers.push(await runToolUse(client, use));
      else
        answers.push(
          errorResult(
            use,
            "schema_validation",
            "The message ended inside this call, so it was not sent. Write it again.",
          ),
        );
    }
    return answers;
  });
  return { calledTools: true, messages: [assistant, { role: "user", content: results }] };
}
