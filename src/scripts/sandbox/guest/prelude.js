// Runs inside QuickJS before the script, and gives it `api`, `csv`, `console` and `input`.
import "./awaiting.js";
import "./locale.js";
import { withCatchesReported } from "./caught.js";
import { watchFields, watchList } from "./fields.js";
import { callHost, failedCalls, scriptLine, send } from "./host.js";
import { reportUnusedFields, standIn } from "./stand-ins.js";
import { decode, setMarker, snapshot } from "./values.js";

export { deliver } from "./host.js";

async function ask(name, args) {
  const { data, layout, standInPrefix } = await callHost(name, args);
  return standInPrefix ? standIn(standInPrefix) : watchList(watchFields(data, layout));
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
  return watchList(all);
}

/** An argument that was ignored could be the `tenant` or the `query` that the script meant. */
function refuseMore(more, usage) {
  if (more.length > 0) throw new TypeError(`There are too many arguments. Call it as ${usage}.`);
}

function withPath(perform) {
  return (path, options = {}, ...more) => {
    refuseMore(more, "(path, { query, body, tenant }), with all the options in one object");
    return perform([path, options]);
  };
}

const request = (method) => withPath((args) => ask("request", [method, ...args]));

const api = {
  get: request("GET"),
  post: request("POST"),
  put: request("PUT"),
  patch: request("PATCH"),
  delete: request("DELETE"),
  all: withPath((args) => allRows(args, scriptLine())),
  // A stream starts only when it is read, and the script may have changed its options by then.
  rows: withPath((args) => rows(snapshot(args), scriptLine())),
  tenants: (options = {}) => ask("tenants", [options]),
};

function csv(name, table, ...more) {
  refuseMore(more, "csv(name, rows). The rows' keys are the columns");
  return ask("csv", [name, table]);
}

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
    const script = globalThis.eval(withCatchesReported(`(async function () {${code}\n})`));
    const value = await script();
    // Encoding the value counts as a use of the stand-ins in it.
    send({ type: "return" }, value, reportUnusedFields);
  } catch (error) {
    reportError(error);
  }
}
