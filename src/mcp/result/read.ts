import type { Step } from "../../audit/invocation.ts";
import { isBlank } from "../../base/expression.ts";
import type { Pages } from "../../call/paging/fetch-pages.ts";
import { dataFacts } from "../../call/shape/data-facts.ts";
import { applySelect } from "../../call/shape/select.ts";
import { selectAdvice } from "../../call/shape/select-advice.ts";
import { narrowToolOf, visibleFailure } from "../../call/shape/visible.ts";
import type { NarrowTool } from "../../catalog/narrow-tool.ts";
import type { ReadDone, ReadRange } from "../../gateway/read.ts";
import type { Call } from "../../policy/call.ts";
import { scriptHint } from "../../policy/scripts.ts";
import type { Continuation } from "./cursor.ts";
import { type CursorState, nextArguments } from "./cursor.ts";
import type { Envelope, Result } from "./envelope.ts";
import { fits, serializeEnvelope } from "./envelope.ts";
import { cutResult } from "./pieces.ts";

/** Whether a narrow tool's output is a total or the like, and not just the rows of its pages. */
const calculatesOverRows = (tool: NarrowTool | undefined) =>
  typeof tool?.output === "string" && /(?<![\w&])(sum|avg|length|max|min|max_by|min_by|group_by)\(/.test(tool.output);

/** Says what part of the list a result covers, unless it is the whole list or plainly the rows that were asked for. */
function coverageWarning(
  step: Step,
  { shortfall, next, startsAtFirstRow, rowCount }: Pages,
  call: Call,
): string | undefined {
  const { request } = call;
  if (!shortfall) {
    if (startsAtFirstRow || !(request.select || calculatesOverRows(narrowToolOf(step, call)))) return undefined;
    const rows = rowCount === undefined ? "this page" : `the last ${rowCount} rows`;
    return `${request.select ? "`select`" : "This result"} covers only ${rows} of the list, and none of the earlier pages.`;
  }
  const covers = request.select || request.narrow ? " This result covers only those fetched." : "";
  if (!next) return `${shortfall}${covers}`;
  // A script cannot call a narrow tool, and cannot list rows that were not found.
  const isForScript = !request.narrow && rowCount !== undefined;
  const hint = isForScript ? scriptHint(step, (tool) => `To work on every row, use \`api.all\` in \`${tool}\`.`) : "";
  return `${shortfall}${covers} Call again with \`next\`.${hint}`;
}

/** The pages that a read should fetch. Each piece of a cut reply needs the same pages as the first. */
export function rangeOf({ gateway }: Step, { request }: Call, cursorState: CursorState): ReadRange {
  const pages = cursorState.cut?.[2] ?? Math.min(request.pages ?? 1, gateway.manifest.config.limits.pages);
  return { start: cursorState.position ?? {}, pages };
}

/** Applies `select` to a read's outcome, says whether it is whole, and cuts it to size. */
export async function readResult(
  step: Step,
  read: ReadDone,
  continuation: Continuation,
  cursorState: CursorState,
): Promise<Result> {
  const { limits } = step.gateway.manifest.config;
  const { call, pages, tenant, source, blocks } = read;
  const { select, pages: asked = 1, narrow } = call.request;
  const { first, shortfall, failure } = pages;
  if (cursorState.cut && failure) throw visibleFailure(call.request, failure);
  const warnings = [...read.warnings];
  if (asked > limits.pages && pages.next)
    warnings.push(`\`pages\` was lowered to ${limits.pages}, the most for one call.`);

  const hasNoRows = first.outcome === "empty" || pages.rowCount === 0;
  const selected =
    select && first.outcome !== "empty"
      ? applySelect(select, read.data, { ...dataFacts(call, pages, read.data), advice: () => selectAdvice(step) })
      : undefined;
  const data = selected ? selected.data : read.data;
  if (selected && !hasNoRows) warnings.push(...selected.warnings);
  const coverage = coverageWarning(step, pages, call);
  if (coverage) warnings.push(coverage);

  const isEmpty = hasNoRows || selected?.empty || (narrow && isBlank(data));
  const envelope: Envelope = {
    outcome: shortfall ? "partial" : isEmpty ? "empty" : "ok",
    warnings: warnings.length > 0 ? warnings : undefined,
    next: pages.next && (await nextArguments(step, call, continuation, { position: pages.next })),
    tenant,
    data,
    source,
  };
  const text = serializeEnvelope(envelope, data === read.data ? read.json : undefined);
  if (!cursorState.cut && fits(text, limits.resultBytes)) return { envelope, text, blocks };
  const piece = await cutResult(step, call, continuation, { envelope, bytes: text.length, pages }, cursorState);
  return cursorState.cut ? piece : { ...piece, blocks };
}
