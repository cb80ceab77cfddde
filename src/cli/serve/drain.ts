import { setTimeout as sleep } from "node:timers/promises";

/** What the Worker is still doing. */
export interface WorkInFlight {
  /** Requests, and work that outlives its request, such as saving audit records. */
  running: number;
  /** How long the oldest request has been running. */
  oldestRequestMs: number;
}

/** Asks the Worker for its activity. With `drain`, it also refuses new requests from then on. */
export type Control = (command: "status" | "drain") => Promise<WorkInFlight>;

export const CONTROL_HEADER = "x-monban-control";
export const COMMAND_HEADER = "x-monban-command";

/** A tool call takes at most 50 s. */
const MAX_WAIT_MS = 60_000;
const POLL_MS = 100;
const SLOW_REQUEST_MS = 1000;
/** Writing a log line costs a tenth of a call, so lines are batched once this many requests come in LOG_BATCH_MS. */
const BUSY_REQUESTS = 8;
const LOG_BATCH_MS = 25;

/**
 * The source of a module around the deploy bundle that counts the work in flight. It is never deployed. The count is
 * kept inside the Worker because a write goes on after its client has disconnected, which a socket would not show.
 */
export function drainingEntry(bundlePath: string, controlKey: string): string {
  return `import worker from "./${bundlePath}";
export * from "./${bundlePath}";

const running = new Set();
let draining = false;

function track(work, isRequest) {
  const entry = { isRequest, startedAt: Date.now() };
  const forget = () => void running.delete(entry);
  running.add(entry);
  return Promise.resolve(work).then(forget, forget);
}

const writeLog = console.log;
let heldLines;
console.log = (...parts) => void (heldLines && parts.length === 1 ? heldLines.push(parts[0]) : writeLog(...parts));

const arrivals = [];
// Returns whether the Worker is busy.
function noteArrival() {
  const now = Date.now();
  return arrivals.push(now) > ${BUSY_REQUESTS} && now - arrivals.shift() < ${LOG_BATCH_MS};
}

async function holdLog() {
  const lines = (heldLines = []);
  await scheduler.wait(${LOG_BATCH_MS});
  heldLines = undefined;
  if (lines.length > 0) writeLog(lines.join("\\n"));
}

function control(command) {
  draining ||= command === "drain";
  const now = Date.now();
  const ages = [...running].filter(({ isRequest }) => isRequest).map(({ startedAt }) => now - startedAt);
  return Response.json({ running: running.size, oldestRequestMs: ages[0] ?? 0 });
}

export default {
  ...worker,
  fetch(request, env, execution) {
    if (request.headers.get("${CONTROL_HEADER}") === "${controlKey}") return control(request.headers.get("${COMMAND_HEADER}"));
    if (draining) {
      const message = "monban is stopping or reloading, and did not act on this request. Try again shortly.\\n";
      return new Response(message, { status: 503, headers: { "retry-after": "2" } });
    }
    const waitUntil = execution.waitUntil.bind(execution);
    execution.waitUntil = (work) => {
      track(work, false);
      waitUntil(work);
    };
    const isBusy = noteArrival();
    if (isBusy && !heldLines) execution.waitUntil(holdLog());
    const response = worker.fetch(request, env, execution);
    // Without waitUntil, a request whose client disconnects is cancelled and would be counted for ever.
    waitUntil(track(response, true));
    return response;
  },
};
`;
}

async function waitFor(condition: () => Promise<boolean>): Promise<boolean> {
  const deadline = Date.now() + MAX_WAIT_MS;
  while (Date.now() < deadline) {
    // workerd stops accepting connections when it is signalled itself, and may still be finishing a write.
    if (await condition().catch(() => false)) return true;
    await sleep(POLL_MS);
  }
  return false;
}

/** Keeps serving until no slow request is running, so that the drain that follows refuses requests only briefly. */
export async function waitForSlowRequests(control: Control, signal: AbortSignal): Promise<void> {
  await waitFor(async () => signal.aborted || (await control("status")).oldestRequestMs < SLOW_REQUEST_MS);
}

/** Refuses new requests and waits for those in flight. Returns false if some were still running at the time limit. */
export function drain(control: Control): Promise<boolean> {
  const isIdle = async () => (await control("drain")).running === 0;
  // Check twice, which leaves workerd time to write the last response to its socket.
  return waitFor(async () => (await isIdle()) && (await sleep(POLL_MS).then(isIdle)));
}
