import type { Reply } from "../reply/interpret.ts";

// Each read crosses into the runtime, so a reply that fills one buffer gets a far larger one next.
const FIRST_BUFFER = 8192;
const LARGEST_BUFFER = 131_072;

/** A reply's body, abandoned once it is past `mostBytes`. */
export async function readBody(response: Response, mostBytes: number): Promise<Pick<Reply, "bytes" | "incomplete">> {
  const chunks: Uint8Array[] = [];
  const joined = async (incomplete?: Reply["incomplete"]) => ({
    bytes: chunks.length === 1 ? (chunks[0] as Uint8Array) : await new Blob(chunks).bytes(),
    incomplete,
  });
  try {
    // The runtime holds an uncompressed body to its declared length, and reads it faster in one piece.
    const declared = Number(response.headers.get("content-length") ?? Number.NaN);
    if (!response.body || (declared <= mostBytes && !response.headers.has("content-encoding")))
      return { bytes: await response.bytes() };

    const reader = response.body.getReader({ mode: "byob" });
    for (let [size, room] = [0, FIRST_BUFFER]; ; ) {
      const { value, done } = await reader.readAtLeast(room, new Uint8Array(room));
      if (value?.length) chunks.push(value);
      if (done || !value) return await joined();
      size += value.length;
      if (size > mostBytes || declared > mostBytes) {
        await reader.cancel();
        return await joined("too_large");
      }
      room = value.length === room ? LARGEST_BUFFER : 1;
    }
  } catch {
    return joined("broken");
  }
}
