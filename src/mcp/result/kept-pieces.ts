// The later pieces of a large cut reply wait in the user's response cache, so that the upstream is read only once.
import type { Step } from "../../audit/invocation.ts";
import { upstreamAuthFor } from "../../auth/credentials/upstream-auth.ts";
import { sha256, utf8 } from "../../base/bytes.ts";
import { parseJson } from "../../base/json.ts";
import { logError } from "../../base/log.ts";
import type { Position } from "../../call/paging/position.ts";
import { cut, type Piece, type PieceStart } from "../../call/shape/cut.ts";
import { narrowToolOf } from "../../call/shape/visible.ts";
import type { Call } from "../../policy/call.ts";
import { userState } from "../../state/env.ts";
import { cursorScope, type PieceCursorState } from "./cursor.ts";
import type { Envelope } from "./envelope.ts";

/** What every piece of a reply shares. */
export interface Frame extends Omit<Envelope, "data" | "next"> {
  /** The upstream's page after this reply. */
  nextPage?: Position;
}

const LIFETIME_MS = 300_000;
// A longer reply is read again when these run out.
const MAX_PIECES = 500;
const MAX_BYTES = 16_000_000;

const storeOf = ({ gateway, caller }: Step) => userState(gateway.env, caller.userId).replies;

/** Like the cache's key, it names the upstream account and the tenant. A change of `keep` or `drop` changes it too. */
async function replyKey(step: Step, call: Call, { position, cut: [, ...reply] }: PieceCursorState): Promise<string> {
  const { gateway, caller } = step;
  const { account } = await upstreamAuthFor(gateway, caller, call.service, { tenantId: call.tenant?.id.toString() });
  const configuration = [call.service.baseUrl, call.settings, narrowToolOf(step, call)];
  return sha256(JSON.stringify([cursorScope(step, call), account, configuration, position, reply]));
}

/** Cuts and stores the pieces from `cursorState` on. A store that fails costs only a request. */
export async function keepPieces(
  step: Step,
  call: Call,
  cursorState: PieceCursorState,
  data: unknown,
  frame: Frame,
): Promise<void> {
  const key = await replyKey(step, call, cursorState);
  const [start, pieceBytes] = cursorState.cut;
  const count = Math.min(MAX_PIECES, MAX_BYTES / pieceBytes);
  const stored: { key: string; head: string; bytes: Uint8Array }[] = [];
  for (let at: PieceStart | undefined = start; at && stored.length < count; ) {
    const piece = cut(data, at, pieceBytes);
    if (piece) stored.push({ key: `${key} ${at}`, head: JSON.stringify(frame), bytes: utf8(JSON.stringify(piece)) });
    at = piece?.next;
  }
  const put = async () => storeOf(step).putAll(call.service.name, stored, Date.now() + LIFETIME_MS);
  await put().catch(logError);
}

export async function findPiece(
  step: Step,
  call: Call,
  cursorState: PieceCursorState,
): Promise<{ piece: Piece; frame: Frame } | undefined> {
  const key = `${await replyKey(step, call, cursorState)} ${cursorState.cut[0]}`;
  const get = async () => storeOf(step).get(key);
  const found = await get().catch(logError);
  if (!found) return undefined;
  return { piece: parseJson(new TextDecoder().decode(found.bytes)) as Piece, frame: parseJson(found.head) as Frame };
}
