// Two passes over JSON text for which V8 has no fast built-in. They run in json.wat, which only the Worker can load.
import compiled from "./json.wasm";

interface Exports {
  memory: WebAssembly.Memory;
  shuffles: WebAssembly.Global;
  escapes: WebAssembly.Global;
  tablesEnd: WebAssembly.Global;
  escape(from: number, end: number, to: number): number;
  mayHoldLongNumber(from: number, end: number): 0 | 1;
}

/** How much text one call takes. json.wat's memory holds that, and six times as much output, as in `\u0000`. */
const CHUNK_BYTES = 65_536;
/** The longest thing that `mayHoldLongNumber` looks for. */
const LONG_NUMBER_LENGTH = 16;
const BYTE_LANES = [0, 1, 2, 3, 4, 5, 6, 7];
const BACKSLASH_LANE = 8;

const encoder = new TextEncoder();
const wasm = new WebAssembly.Instance(compiled).exports as unknown as Exports;
const memory = new Uint8Array(wasm.memory.buffer);
const inputStart: number = wasm.tablesEnd.value;
const outputStart = inputStart + CHUNK_BYTES;
const input = memory.subarray(inputStart, outputStart);

for (let choice = 0; choice < 256; choice++) {
  const lanes = BYTE_LANES.flatMap((lane) => (choice & (1 << lane) ? [BACKSLASH_LANE, lane] : [lane]));
  memory.set(lanes, wasm.shuffles.value + choice * 16);
}
for (let byte = 0; byte < 256; byte++) {
  // JSON escapes only ASCII, so each byte of a longer character stands for itself.
  const escaped = Buffer.from(JSON.stringify(String.fromCharCode(byte)).slice(1, -1), "latin1");
  const entry = wasm.escapes.value + byte * 8;
  memory.set(escaped, entry);
  memory[entry + 7] = escaped.length;
}

/**
 * The UTF-8 between the quotes of `text` as a JSON string, in chunks. Where `text` is itself JSON, about every ninth
 * character is a quote, and this is three times as fast as `JSON.stringify`. A lone surrogate becomes U+FFFD.
 */
export function escapedChunks(text: string): Uint8Array[] {
  const chunks: Uint8Array[] = [];
  for (let rest = text; rest !== ""; ) {
    const { read, written } = encoder.encodeInto(rest, input);
    chunks.push(memory.slice(outputStart, wasm.escape(inputStart, inputStart + written, outputStart)));
    rest = rest.slice(read);
  }
  return chunks;
}

/** False only where `JSON.parse` keeps every digit of `text`. It is twice as fast as the check in `parseJson`. */
export function mayHoldLongNumber(text: string): boolean {
  for (let rest = text; ; ) {
    const { read, written } = encoder.encodeInto(rest, input);
    if (wasm.mayHoldLongNumber(inputStart, inputStart + written)) return true;
    if (read === rest.length) return false;
    // The chunks overlap, so that a number across their border is whole in one of them.
    rest = rest.slice(read - LONG_NUMBER_LENGTH);
  }
}
