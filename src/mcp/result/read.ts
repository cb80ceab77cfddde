import type { Step } from "../../audit/invocation.ts";
import { sha256, utf8 } from "../../base/bytes.ts";
import { isBlank } from "../../base/expression.ts";
import { Failure } from "../../base/failure.ts";
import { deliverFile } from "../../call/files/deliver.ts";
import { type Gathered, gather } from "../../call/paging/fetch-pages.ts";
import { bulkOf, cut, type Piece, sizeOf } from "../../call/shape/cut.ts";
import { applySelect } from "../../call/shape/select.ts";
import { sourceOf } from "../../call/shape/source.ts";
import { narrowOutput, visibleFields } from "../../call/shape/visible.ts";
import type { Call, Continuation } from "../../policy/call.ts";
import { type Bookmark, nextArguments, openCursor } from "./cursor.ts";
import type { Envelope, Result } from "./envelope.ts";

// For the warning that says where a cut fell, and for a cursor that grows by a few levels.
const CUT_RESERVE = 330;

export const fits = (text: string, limit: number): boolean =>
  text.length * 3 <= limit || (text.length <= limit && utf8(text).length <= limit);

function missing({ last: { more, total, left }, rowCount, next }: Gathered, { request }: Call): string {
  const fetched =
    rowCount === undefined
      ? "One page was fetched"
      : `${rowCount}${total === undefined ? "" : ` of ${total}`} rows were fetched`;
  const rest =
    more === "maybe"
      ? `${rowCount === undefined ? "" : "the page is full, so "}more may follow`
      : `${left || "more"} follow`;
  const way = next
    ? "Call again with `next`"
    : "The gateway cannot go on from here: narrow the request or raise its limit";
  return `${fetched}; ${rest}.${request.select || request.narrow ? " This result covers only those fetched." : ""} ${way}.`;
}

function extentText({ extent, next }: Piece): string {
  const path = extent && (extent.path.length > 80 ? `…${extent.path.slice(-80)}` : extent.path);
  const held = extent
    ? `${path} holds ${extent.unit} ${extent.from + 1}-${extent.to} of ${extent.of}`
    : "it holds some of the fields";
  return next
    ? `Cut to fit: ${held}. Call again with \`next\` for the rest.`
    : `The last piece of a cut reply: ${held}.`;
}

async function inPieces(
  step: Step,
  call: Call,
  continuation: Continuation,
  whole: Envelope,
  bookmark: Bookmark,
  pages: number,
): Promise<Result> {
  const { data, ...frame } = whole;
  const limit = step.gateway.manifest.config.limits.resultBytes;
  const goOn = (mark: Bookmark["cut"]) =>
    nextArguments(step, call, continuation, { position: bookmark.position, cut: mark });
  const roomLeft = async () =>
    limit - CUT_RESERVE - sizeOf(frame) - sizeOf(await goOn([[0], limit, pages, "0".repeat(16)])) + sizeOf(frame.next);
  const [at = [], bytes = await roomLeft(), , known] = bookmark.cut ?? [];
  const hash = (await sha256(JSON.stringify(bulkOf(data, bytes)) ?? "")).slice(0, 16);
  if (known && known !== hash)
    throw new Failure(
      "conflict",
      "The data has changed since the earlier piece, so the cursor no longer fits. Start again without it.",
    );
  const piece = cut(data, at, bytes);
  if (!piece)
    throw new Failure("too_large", `This reply cannot be cut to ${limit} bytes. Use \`select\` to ask for less.`);
  const warnings = [extentText(piece), ...(frame.warnings ?? [])];
  const rest = piece.next && { outcome: "partial" as const, next: await goOn([piece.next, bytes, pages, hash]) };
  return { envelope: { ...whole, data: piece.value, warnings, ...rest } };
}

export async function read(step: Step, call: Call, continuation: Continuation): Promise<Result> {
  const { limits } = step.gateway.manifest.config;
  const { select, pages: asked = 1, narrow } = call.request;
  const bookmark = await openCursor(step, call);
  const gathered = await gather(
    step,
    call,
    bookmark.position ?? {},
    bookmark.cut?.[2] ?? Math.min(asked, limits.pages),
  );
  const { first, last, failure } = gathered;
  // The pieces of a cut reply fit only the same pages.
  if (bookmark.cut && failure) throw failure;
  step.record.upstreamRequestId = first.requestId;
  const warnings = [...call.warnings, ...gathered.warnings];
  if (asked > limits.pages && last.more)
    warnings.push(`\`pages\` was lowered to ${limits.pages}, the most for one call.`);

  const file = first.file && (await deliverFile(step, call, first));
  const fetched = file ? file.data : visibleFields(call, gathered.data);
  const nothing = first.outcome === "empty" || gathered.rowCount === 0;
  const shown =
    narrow && first.outcome === "empty"
      ? undefined
      : narrowOutput(step, call, fetched, file ? file.data : gathered.data);
  const selected = select && first.outcome !== "empty" ? applySelect(select, shown) : undefined;
  const data = selected ? selected.data : shown;
  if (selected?.warning && !nothing) warnings.push(selected.warning);
  if (last.more) warnings.push(missing(gathered, call));

  const frame = {
    next: gathered.next && (await nextArguments(step, call, continuation, { position: gathered.next })),
    warnings: warnings.length > 0 ? warnings : undefined,
    tenant: call.tenant,
    source: sourceOf(call, first.reply, gathered.data),
  };
  const outcome = last.more ? "partial" : nothing || selected?.empty || (narrow && isBlank(data)) ? "empty" : "ok";
  const envelope: Envelope = { outcome, data, ...frame };
  const text =
    data === first.data && first.json
      ? `{"outcome":"${outcome}","data":${first.json},${JSON.stringify(frame).slice(1)}`
      : JSON.stringify(envelope);
  if (!bookmark.cut && fits(text, limits.resultBytes))
    return { envelope, text, blocks: narrow && isBlank(data) ? undefined : file?.blocks };
  return inPieces(step, call, continuation, envelope, bookmark, gathered.pages);
}
