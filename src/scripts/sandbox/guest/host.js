// Messages to the host, and its answers. The host trusts none of them: a script can alter every built-in that is used here.
import { decode, encode } from "./values.js";

const { sendToHost } = globalThis;
delete globalThis.sendToHost;

const { parse, stringify } = JSON;

/** The line of the script where an error was made, or where the current call came from. */
export function scriptLine(error = new Error()) {
  // In a stack, the script's functions appear as "name (<input>:3:1)". A bare "<input>:3" is a place in text being parsed.
  const match = /\(<input>:(\d+)/.exec(error?.stack) ?? /<input>:(\d+)/.exec(error?.stack);
  return match ? Number(match[1]) : undefined;
}

/** Sends a message with the script's own `value`. One that cannot be encoded, such as a cycle, is reported instead. */
export function send(message, value = null, afterEncoding = () => {}) {
  let text;
  try {
    text = `{"message":${stringify(message)},"value":${encode(value)}}`;
  } catch (error) {
    text = stringify({ message, encodingError: String(error?.message) });
  }
  afterEncoding();
  sendToHost(text);
}

const MAX_DOUBTS = 20;
const doubts = new Set();

/** Reports a likely mistake, once for each line. src/scripts/doubts.ts has the kinds. */
export function reportDoubt(kind, name, line) {
  const key = `${kind} ${name} ${line}`;
  if (doubts.size >= MAX_DOUBTS || doubts.has(key)) return;
  doubts.add(key);
  send({ type: "doubt", kind, name: name.slice(0, 50), line });
}

const waitingCalls = new Map();
let lastCallId = 0;

/** For each error that the host made, the id of the call that failed. */
export const failedCalls = new WeakMap();

/** Asks the host for something. Resolves with `{ data }` and whatever else the host says of it. */
export function callHost(name, args, line = scriptLine()) {
  const id = ++lastCallId;
  return new Promise((resolve, reject) => {
    waitingCalls.set(id, { resolve, reject });
    send({ type: "call", id, name, line }, args);
  });
}

/** The host calls this with the answer to one call. */
export function deliver(headerText, dataText) {
  const { id, error, hasTags, ...details } = parse(headerText);
  const { resolve, reject } = waitingCalls.get(id);
  waitingCalls.delete(id);
  if (!error) return resolve({ ...details, data: decode(dataText, hasTags) });
  const thrown = Object.assign(new Error(error.message), error);
  failedCalls.set(thrown, id);
  reject(thrown);
}
