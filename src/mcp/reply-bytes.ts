import type { CallToolResult, InputRequiredResult } from "@modelcontextprotocol/server";
import { utf8 } from "../base/bytes.ts";

/** Below this length, the extra steps cost more than they save. */
const LONG_TEXT = 10_000;
const EMPTY_TEXT = '"text":""';

/** The UTF-8 of a text, as a string with one character for each byte. */
function byteString(text: string): string {
  const { buffer, byteOffset, length } = utf8(text);
  return Buffer.from(buffer, byteOffset, length).toString("latin1");
}

/** A JSON-RPC response as UTF-8. The runtime's own encoding of a string body is three times slower. */
export function replyBytes(id: string | number, result: CallToolResult | InputRequiredResult): Uint8Array<ArrayBuffer> {
  const { content = [], ...fields } = result as Partial<CallToolResult>;
  const [first, ...blocks] = content;
  if (first?.type !== "text" || first.text.length < LONG_TEXT)
    return utf8(JSON.stringify({ jsonrpc: "2.0", id, result }));
  const frame = JSON.stringify({
    jsonrpc: "2.0",
    id,
    result: { content: [{ ...first, text: "" }, ...blocks], ...fields },
  });
  // No other text can come earlier: a quote inside `id` is escaped.
  const end = frame.indexOf(EMPTY_TEXT) + EMPTY_TEXT.length;
  // JSON escapes only ASCII, so a text can be escaped after it is encoded. V8 does that twice as fast.
  const quoted = JSON.stringify(byteString(first.text));
  return Buffer.from(byteString(frame.slice(0, end - 2)) + quoted + byteString(frame.slice(end)), "latin1");
}
