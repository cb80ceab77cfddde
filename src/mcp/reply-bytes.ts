import type { CallToolResult, InputRequiredResult } from "@modelcontextprotocol/server";
import { utf8 } from "../base/bytes.ts";

/** Below this length, the extra steps cost more than they save. */
const LONG_TEXT = 10_000;
const EMPTY_TEXT = '"text":""';

/**
 * The UTF-8 of `JSON.stringify(text)`. V8 escapes a string of single bytes twice as fast as one with wider characters,
 * and JSON escapes only ASCII, so the text is encoded first and each byte is escaped as if it were a character.
 */
function quotedBytes(text: string): Uint8Array {
  const { buffer, byteOffset, length } = utf8(text);
  return Buffer.from(JSON.stringify(Buffer.from(buffer, byteOffset, length).toString("latin1")), "latin1");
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
  return Buffer.concat([utf8(frame.slice(0, end - 2)), quotedBytes(first.text), utf8(frame.slice(end))]);
}
