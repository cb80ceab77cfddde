import type { RequestContext } from "../../audit/invocation.ts";
import { type DataFacts, Mistakes } from "../../base/expression/mistakes.ts";
import { evaluate, evaluateOrNull, isTruthy } from "../../base/expression.ts";
import { Failure } from "../../base/failure.ts";
import { dropPaths, keepPaths } from "../../base/paths.ts";
import type { NarrowTool } from "../../catalog/narrow-tool.ts";
import type { Call, CallRequest } from "../../policy/call.ts";
import { namesUsedAsLists, withRowsAsLists } from "../../upstream/decode/xml.ts";

const LOST_VALUES =
  "Some rows had no value that this tool could read, so its totals leave them out. Tell the gateway's owner.";

const MISCOMPARED =
  "Some values are not in the form that this tool compares, so its result may be wrong. Tell the gateway's owner.";
const CALCULATES = /\b(sum|avg|min|max|sort)(_by)?\(|[<>]|\[\?/;

export const narrowToolOf = ({ gateway }: RequestContext, { request }: Call): NarrowTool | undefined =>
  request.narrow && gateway.manifest.narrowTools[request.narrow.key];

/** What is left of a reply after the configured keep and drop. */
export function visibleFields({ settings: { keep, drop } }: Call, data: unknown): unknown {
  const kept = keep ? keepPaths(data, keep) : data;
  return drop ? dropPaths(kept, drop) : kept;
}

/** What a narrow tool shows of the merged reply; any other call's data passes unchanged. Throws where its check fails. */
export function narrowOutput(
  context: RequestContext,
  call: Call,
  data: unknown,
  whole: unknown,
  warnings: string[] = [],
  isCutInRow?: DataFacts["isCutShort"],
): unknown {
  const tool = narrowToolOf(context, call);
  if (!tool) return data;
  const variables = { arguments: call.request.narrow?.arguments, tenant: call.tenant };
  const unexpected = new Failure(
    "upstream_failure",
    "The upstream's reply is not what this tool expects, and was withheld. Tell the gateway's owner.",
  );
  if (tool.check && !isTruthy(evaluateOrNull(tool.check, whole, variables))) throw unexpected;
  if (Array.isArray(tool.output)) return keepPaths(data, tool.output);
  // The agent cannot correct `output`, so where that expects a list, a single XML row is made one.
  const isXml = /[/+]xml\b/.test(call.operation.produces[0] ?? "");
  try {
    const input = isXml ? withRowsAsLists(data, namesUsedAsLists(tool.output)) : data;
    const mistakes = CALCULATES.test(tool.output) ? new Mistakes(input, { isCutShort: isCutInRow }) : undefined;
    const output = evaluate(tool.output, input, variables, mistakes);
    // The details would quote the upstream, which a narrow tool hides.
    if (mistakes?.lostValues && /\b(sum|avg)\(/.test(tool.output)) warnings.push(LOST_VALUES);
    if (mistakes?.miscompared) warnings.push(MISCOMPARED);
    return output;
  } catch {
    throw unexpected;
  }
}

/** What the agent may see of a failure. */
export function visibleFailure({ narrow, merge }: CallRequest, failure: Failure): Failure {
  if (!narrow && !merge) return failure;
  const { upstream, issues } = failure.details;
  return new Failure(failure.type, failure.message, {
    ...failure.details,
    // A narrow tool hides its upstream, so its errors do not quote it.
    upstream: narrow ? undefined : upstream,
    // A merged body holds fields that configuration withholds, so its issues do not quote values.
    issues: merge ? issues?.map(({ got: _, ...issue }) => issue) : issues,
  });
}
