import { once } from "node:events";

const OUTSIDE = ["(program)", "(idle)", "(root)"];
const INTERVAL_MICROSECONDS = 1000;

/** V8's view of the Worker's isolate, in which the Durable Objects run too. */
export async function inspect(port) {
  const socket = new WebSocket(`ws://127.0.0.1:${port}/core:user:monban`);
  await once(socket, "open");
  const waiting = new Map();
  socket.addEventListener("message", ({ data }) => {
    const { id, result } = JSON.parse(data);
    waiting.get(id)?.(result);
  });
  const send = (method, params) =>
    new Promise((resolve) => {
      const id = waiting.size + 1;
      waiting.set(id, resolve);
      socket.send(JSON.stringify({ id, method, params }));
    });

  return {
    /** Milliseconds of JavaScript and garbage collection while `work` runs. */
    async cpuOf(work) {
      await send("Profiler.enable");
      await send("Profiler.setSamplingInterval", { interval: INTERVAL_MICROSECONDS });
      await send("Profiler.start");
      await work();
      const { nodes, samples, timeDeltas } = (await send("Profiler.stop")).profile;
      const outside = new Set(
        nodes.filter(({ callFrame }) => OUTSIDE.includes(callFrame.functionName)).map(({ id }) => id),
      );
      // The first sample after a wait bears the whole wait.
      const counted = timeDeltas.map((delta, at) =>
        outside.has(samples[at]) ? 0 : Math.min(delta, 2 * INTERVAL_MICROSECONDS),
      );
      return counted.reduce((a, b) => a + b, 0) / 1000;
    },
    /** With whatever garbage is still uncollected. */
    async megabytes() {
      const { usedSize, backingStorageSize = 0 } = await send("Runtime.getHeapUsage");
      return Math.round((usedSize + backingStorageSize) / 1e6);
    },
    close: () => socket.close(),
  };
}
