import { z } from "zod";
import type { Step } from "../../audit/invocation.ts";
import { Failure } from "../../base/failure.ts";
import { own } from "../../base/json.ts";
import { NO_INPUT, requestFor } from "../../call/request/from-values.ts";
import type { Target } from "../../catalog/catalog.ts";
import { gatewayArguments } from "../../catalog/mcp-arguments.ts";
import type { CallRequest } from "../../policy/call.ts";
import { callOperation } from "../call-operation.ts";
import { flag, parseArguments } from "../fixed-tool.ts";
import type { Result } from "../result/envelope.ts";
import { count } from "./generic.ts";

const GATEWAY_ARGUMENTS = z.object({
  select: z.string().optional(),
  pages: count.optional(),
  cursor: z.string().optional(),
  tenant: z.unknown().optional(),
  duplicate: flag.optional(),
});

/** The pipeline calls a tool's arguments `body`, but the agent gave them at the top level. */
function withoutBodyPrefix(failure: Failure): Failure {
  const { issues } = failure.details;
  if (!issues) return failure;
  const renamed = (text: string) => text.replace(/(?<![\w.])body\.(?=\S)/g, "");
  return new Failure(failure.type, renamed(failure.message), {
    ...failure.details,
    issues: issues.map((issue) => ({ ...issue, path: renamed(issue.path) })),
  });
}

/** Runs another MCP server's tool as a tool of our own, whose arguments are that tool's with the gateway's beside them. */
export async function runMcpTool(step: Step, target: Target, args: Record<string, unknown>): Promise<Result> {
  const names = gatewayArguments(target.route, target.operation, target.schemas);
  const isOurs = (key: string) => names.some(([, name]) => name === key);
  const ours = parseArguments(
    GATEWAY_ARGUMENTS,
    Object.fromEntries(names.map(([key, name]) => [key, own(args, name)])),
  );
  const body = Object.fromEntries(Object.entries(args).filter(([key]) => !isOurs(key)));
  const repeated = Object.fromEntries(
    names.filter(([key]) => key !== "cursor").map(([key, name]) => [name, ours[key]]),
  );
  const continuation = {
    toArguments: (request: CallRequest) => ({ ...(request.body as object), ...repeated }),
    cursorName: new Map(names).get("cursor"),
  };
  try {
    return await callOperation(step, { ...requestFor(target, { ...NO_INPUT, body }), ...ours }, continuation);
  } catch (error) {
    throw error instanceof Failure ? withoutBodyPrefix(error) : error;
  }
}
