// Runs inside QuickJS before the script, and gives it `api`, `csv`, `console` and `input`.
import { watchFields } from "./fields.js";
import { callHost, failedCalls, scriptLine, send } from "./host.js";
import { standIn } from "./stand-ins.js";
import { decode, setMarker } from "./values.js";

export { deliver } from "./host.js";

async function ask(name, args) {
  const { data, layout, standInPrefix } = await callHost(name, args);
  return standInPrefix ? standIn(standInPrefix) : watchFields(data, layout);
}

/** The pages of a list. The host counts the list as finished only once it has been asked for more than the last one. */
async function* pages(args, line) {
  let page = await callHost("openList", args, line);
  while (!page.done) {
    yield watchFields(page.data, page.layout);
    page = await callHost("nextPage", [page.list], line);
  }
}

async function* rows(args, line) {
  for await (const page of pages(args, line)) for (const row of page) yield row;
}

async function allRows(args, line) {
  const all = [];
  for await (const page of pages(args, line)) for (const row of page) all.push(row);
  return all;
}

const request =
  (method) =>
  (path, options = {}) =>
    ask("request", [method, path, options]);

const api = {
  get: request("GET"),
  post: request("POST"),
  put: request("PUT"),
  patch: request("PATCH"),
  delete: request("DELETE"),
  all: (path, options = {}) => allRows([path, options], scriptLine()),
  rows: (path, options = {}) => rows([path, options], scriptLine()),
  tenants: (options = {}) => ask("tenants", [options]),
};

const csv = (name, table) => ask("csv", [name, table]);

// The host keeps only the first few thousand characters, so later lines are not worth encoding.
const MAX_LOG_CALLS = 500;
let logCalls = 0;

function log(...values) {
  if (++logCalls <= MAX_LOG_CALLS) send({ type: "log" }, values);
}

const console = { log, info: log, warn: log, error: log, debug: log };

function reportError(error) {
  let details = { text: "It threw a value that cannot be shown." };
  try {
    const isPlainObject = typeof error === "object" && !(error instanceof Error);
    details = { text: isPlainObject ? JSON.stringify(error) : String(error), line: scriptLine(error ?? null) };
  } catch {} // reading the thrown value ran code that threw again
  send({ type: "throw", failedCall: failedCalls.get(error), ...details });
}

/** The host calls this once. `inputText` is JSON, and becomes the script's `input` unless it is null. */
export async function start(marker, code, inputText) {
  setMarker(marker);
  const input = decode(inputText, true);
  // Globals, not parameters, so that a script can declare its own variable of the same name.
  Object.assign(globalThis, { api, csv, console }, input !== null && { input });
  try {
    // The script starts on the first line of this text, so that its line numbers hold.
    // biome-ignore lint/security/noGlobalEval: running the script is the purpose of the sandbox
    const script = globalThis.eval(`(async function () {${code}\n})`);
    send({ type: "return" }, await script());
  } catch (error) {
    reportError(error);
  }
}
