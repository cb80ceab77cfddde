import type { RequestContext } from "../audit/invocation.ts";
import { Failure } from "../base/failure.ts";
import { closest } from "../base/nearest.ts";
import { toolName } from "../catalog/format.ts";
import { accountTools } from "./tools/account.ts";
import { approvalTools } from "./tools/approvals.ts";
import { discoveryTools } from "./tools/discovery.ts";
import { fileTools } from "./tools/files.ts";
import { genericTools } from "./tools/generic.ts";
import { narrowTools } from "./tools/narrow.ts";
import { operationTools } from "./tools/operations.ts";
import { scriptTools } from "./tools/run.ts";
import { savedScriptTools } from "./tools/saved-scripts.ts";
import { tenantTools } from "./tools/tenants.ts";
import type { Runnable, ToolDefinition, Toolset } from "./toolset.ts";

const CLAUDE_CODE_MAX_RESULT_CHARS = 500_000;

export const TOOLSETS: Toolset[] = [
  discoveryTools,
  genericTools,
  scriptTools,
  narrowTools,
  savedScriptTools,
  tenantTools,
  fileTools,
  approvalTools,
  accountTools,
  operationTools,
];

export async function listTools(context: RequestContext): Promise<ToolDefinition[]> {
  const tools = (await Promise.all(TOOLSETS.map((toolset) => toolset.list(context)))).flat();
  // Claude Code shows only a short preview of a large result, unless the tool declares how large its results can be.
  const maxChars = Math.min(context.gateway.manifest.config.limits.resultBytes, CLAUDE_CODE_MAX_RESULT_CHARS);
  const resultSize = { _meta: { "anthropic/maxResultSizeChars": maxChars } };
  return tools.map((tool) => ({
    ...tool,
    name: toolName(context.server, tool.name),
    ...(tool.annotations.openWorldHint && resultSize),
  }));
}

export async function findTool(context: RequestContext, fullName: string): Promise<Runnable> {
  const prefix = toolName(context.server, "");
  const name = fullName.slice(prefix.length);
  for (const toolset of fullName.startsWith(prefix) ? TOOLSETS : []) {
    const tool = await toolset.find(context, name);
    if (tool) return tool;
  }
  const suggestions = closest(
    fullName,
    (await listTools(context)).map((tool) => tool.name),
    3,
  );
  throw new Failure("unknown_operation", "This server has no tool of that name. Use one from its tool list.", {
    suggestions,
  });
}
