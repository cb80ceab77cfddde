import type { Reply } from "../decode/classify.ts";
import { mediaTypeOf, ReplyHeaders } from "../decode/reply-headers.ts";

type Body = Pick<Reply, "bytes" | "incomplete">;

const SMALL_BUFFER = 8192;
const MAX_FIRST_BUFFER = 262_144;
// The buffer grows in large steps, because each read is a call into the runtime and each growth is a copy.
const GROWTH = 16;

const CLOSING_BRACKETS = [..."}]"].map((bracket) => bracket.charCodeAt(0));

// A reply is often about as long as the one before it, as pages of one list are, and then a single read takes it all.
let previousSize = 0;
const firstBufferSize = () => Math.min(previousSize + SMALL_BUFFER, MAX_FIRST_BUFFER);

async function readUpTo(body: ReadableStream, maxBytes: number, isJson: boolean): Promise<Body> {
  const reader = body.getReader({ mode: "byob" });
  let buffer = new Uint8Array(Math.min(firstBufferSize(), maxBytes + 1));
  for (let size = 0; ; ) {
    const { value, done } = await reader.readAtLeast(buffer.length - size, buffer.subarray(size));
    if (!value) throw new Error("The stream was cancelled");
    // A read takes the buffer over, and gives it back behind `value`.
    buffer = new Uint8Array(value.buffer);
    size += value.length;
    previousSize = size;
    if (done) return { bytes: buffer.subarray(0, size) };
    if (size > maxBytes) {
      await reader.cancel();
      return { bytes: buffer, incomplete: "too_large" };
    }
    if (size < buffer.length) {
      // A short read means that the body has ended. One more read shows that it ended properly, as parsing does for JSON.
      if (isJson && CLOSING_BRACKETS.includes(buffer[size - 1] ?? 0)) return { bytes: buffer.subarray(0, size) };
      continue;
    }
    const larger = new Uint8Array(Math.min(size * GROWTH, maxBytes + 1));
    larger.set(buffer);
    buffer = larger;
  }
}

/** A reply's body, abandoned once it is past `maxBytes`. */
export async function readBody(
  response: Response,
  maxBytes: number,
  headers = new ReplyHeaders(response.headers),
): Promise<Body> {
  const { body } = response;
  // The runtime holds an uncompressed body to its declared length, and reads it faster in one piece.
  const declared = Number(headers.has("content-encoding") ? Number.NaN : (headers.get("content-length") ?? Number.NaN));
  try {
    if (!body || declared <= maxBytes) return { bytes: await response.bytes() };
    const limit = declared > maxBytes ? Math.min(SMALL_BUFFER, maxBytes) : maxBytes;
    return await readUpTo(body, limit, mediaTypeOf(headers) === "application/json");
  } catch {
    return { bytes: new Uint8Array(), incomplete: "broken" };
  }
}
