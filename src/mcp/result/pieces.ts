// A result that is too large for the agent's context is given in pieces, each with a cursor to the next.
import type { Step } from "../../audit/invocation.ts";
import { asFailure } from "../../audit/steps.ts";
import { sha256 } from "../../base/bytes.ts";
import { Failure } from "../../base/failure.ts";
import type { Pages } from "../../call/paging/fetch-pages.ts";
import { bulkOf, cut, type Piece, sizeOf } from "../../call/shape/cut.ts";
import { visibleFailure } from "../../call/shape/visible.ts";
import { admitRequest } from "../../gateway/execute.ts";
import type { Call, CallRequest } from "../../policy/call.ts";
import { type Continuation, type CursorState, nextArguments, openCursor, type PieceCursorState } from "./cursor.ts";
import type { Envelope, Result } from "./envelope.ts";
import { type Frame, findPiece, keepPieces } from "./kept-pieces.ts";

// Room for the warning that says where a cut fell.
const WARNING_BYTES = 330;
const MAX_PATH_BYTES = 70;
const HASH_LENGTH = 16;
// A reply of fewer pieces is read again for each, which costs little and shows whether it has changed.
const MIN_PIECES_TO_KEEP = 5;

function shortened(path: string): string {
  let end = path.slice(-MAX_PATH_BYTES);
  while (sizeOf(end) > MAX_PATH_BYTES) end = end.slice(1);
  return end === path ? path : `…${end.toWellFormed()}`;
}

function describePiece({ extent, next, resumes }: Piece): string {
  const held = extent
    ? `${shortened(extent.path)} holds ${extent.unit} ${extent.from + 1}-${extent.to} of ${extent.of}`
    : "it holds some of the fields";
  const start = resumes ? ` It starts partway through ${shortened(resumes)}.` : "";
  return next
    ? `Cut to fit: ${held}.${start} Call again with \`next\` for the rest.`
    : `The last piece of a cut reply: ${held}.${start}`;
}

const movedTo = ({ position, cut: [, ...reply] }: PieceCursorState, at: number[]): PieceCursorState => ({
  position,
  cut: [at, ...reply],
});

async function pieceResult(
  step: Step,
  call: Call,
  continuation: Continuation,
  cursorState: PieceCursorState,
  { piece, frame: { nextPage, ...frame } }: { piece: Piece; frame: Frame },
): Promise<Result> {
  const following = piece.next ? movedTo(cursorState, piece.next) : nextPage && { position: nextPage };
  const envelope: Envelope = {
    ...frame,
    outcome: piece.next ? "partial" : frame.outcome,
    warnings: [describePiece(piece), ...(frame.warnings ?? [])],
    next: following && (await nextArguments(step, call, continuation, following)),
    data: piece.value,
  };
  return { envelope };
}

/** The piece of a whole result that `given` points to, or its first. `whole.bytes` is about the result's size. */
export async function cutResult(
  step: Step,
  call: Call,
  continuation: Continuation,
  whole: { envelope: Envelope; bytes: number; pages: Pages },
  given: CursorState,
): Promise<Result> {
  const { data, next: _, ...shared } = whole.envelope;
  const { start: position, pageCount, next: nextPage } = whole.pages;
  const limit = step.gateway.manifest.config.limits.resultBytes;
  async function roomForData() {
    const sample: PieceCursorState = { position, cut: [[0], limit, pageCount, "0".repeat(HASH_LENGTH)] };
    const next = await nextArguments(step, call, continuation, sample);
    return limit - WARNING_BYTES - sizeOf(shared) - Math.max(sizeOf(next), sizeOf(whole.envelope.next));
  }
  const [at = [], bytes = await roomForData(), , earlierHash] = given.cut ?? [];
  const hash = (await sha256(JSON.stringify(bulkOf(data, bytes)) ?? "")).slice(0, HASH_LENGTH);
  if (earlierHash && earlierHash !== hash)
    throw new Failure(
      "conflict",
      "The data has changed since the earlier piece, so the cursor no longer fits. Start again without it.",
    );
  const piece = cut(data, at, bytes);
  if (!piece)
    throw new Failure("too_large", `This reply cannot be cut to ${limit} bytes. Use \`select\` to ask for less.`);

  const cursorState: PieceCursorState = { position, cut: [at, bytes, pageCount, hash] };
  const frame = { ...shared, nextPage };
  if (piece.next && whole.bytes >= MIN_PIECES_TO_KEEP * limit)
    await keepPieces(step, call, movedTo(cursorState, piece.next), data, frame);
  return pieceResult(step, call, continuation, cursorState, { piece, frame });
}

/** The piece that a request's cursor points to, if it was kept. The request passes the gate like any other. */
export async function keptPieceResult(
  step: Step,
  request: CallRequest,
  continuation: Continuation,
): Promise<Result | undefined> {
  try {
    const call = await admitRequest(step, request);
    const { position, cut } = await openCursor(step, call);
    if (!cut) return undefined;
    const kept = await findPiece(step, call, { position, cut });
    return kept && (await pieceResult(step, call, continuation, { position, cut }, kept));
  } catch (error) {
    throw visibleFailure(request, asFailure(error, step));
  }
}
