// Scripts in one isolate share its 128 MB, so they run one at a time, in the order that they came. A waiting script
// polls instead of awaiting the one before it, because that one belongs to another Durable Object, which the runtime
// can end without notice.

const POLL_MS = 20;
const HEARTBEAT_MS = 1000;
// After this many polls without a heartbeat, the first script in the queue counts as dead and is removed. The limit is
// in polls and not in time, because a script that computes holds up every timer in the isolate.
const MAX_SILENT_POLLS = 500;

interface Entry {
  heartbeats: number;
}

const queue: Entry[] = [];

function remove(entry: Entry): void {
  const index = queue.indexOf(entry);
  if (index >= 0) queue.splice(index, 1);
}

async function waitUntilFirst(entry: Entry, deadline: number): Promise<boolean> {
  let watched = { first: queue[0], heartbeats: 0, silentPolls: 0 };
  for (let [first] = queue; first !== entry; [first] = queue) {
    if (!first || Date.now() > deadline) return false;
    if (first !== watched.first || first.heartbeats !== watched.heartbeats)
      watched = { first, heartbeats: first.heartbeats, silentPolls: 0 };
    if (++watched.silentPolls > MAX_SILENT_POLLS) remove(first);
    else await scheduler.wait(POLL_MS);
  }
  return true;
}

/** Runs `work` when no other script runs in this isolate. Undefined if that turn does not come within `maxWaitMs`. */
export async function runExclusively<T>(maxWaitMs: number, work: () => Promise<T>): Promise<T | undefined> {
  const entry = { heartbeats: 0 };
  const heartbeat = setInterval(() => entry.heartbeats++, HEARTBEAT_MS);
  queue.push(entry);
  try {
    return (await waitUntilFirst(entry, Date.now() + maxWaitMs)) ? await work() : undefined;
  } finally {
    clearInterval(heartbeat);
    remove(entry);
  }
}
