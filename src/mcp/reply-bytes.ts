import type { CallToolResult, InputRequiredResult } from "@modelcontextprotocol/server";
import { utf8 } from "../base/bytes.ts";
import { escapedChunks } from "../base/simd/json.ts";

/** Below this length, the extra steps cost more than they save. */
const LONG_TEXT = 10_000;
const EMPTY_TEXT = '"text":""';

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
  const textStart = frame.indexOf(EMPTY_TEXT) + EMPTY_TEXT.length - 1;
  return Buffer.concat([utf8(frame.slice(0, textStart)), ...escapedChunks(first.text), utf8(frame.slice(textStart))]);
}
