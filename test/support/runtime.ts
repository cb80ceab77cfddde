import { readFileSync, writeFileSync } from "node:fs";
import { asOwnProcess } from "./in-process.ts";
import { OWN_SECRETS } from "./project.ts";

/**
 * Does what `monban serve` does, without the cost of starting Node and importing the compiler for each gateway.
 * The deploy bundle still runs in a workerd process of its own, which miniflare ends with SIGKILL.
 */
export async function serveInProcess({ project, port, stateFolder, secrets, prelude, onOutput }) {
  // Imported here, so that a test file that starts no gateway does not load miniflare.
  const { buildProject } = await import("../../src/cli/build-project.ts");
  const { startRuntime } = await import("../../src/cli/runtime.ts");
  const log = (line) => onOutput(`${line}\n`);
  const surroundings = { env: { ...OWN_SECRETS, ...secrets }, stdout: onOutput, stderr: onOutput };
  const { value: runtime } = await asOwnProcess(surroundings, async () => {
    const built = await buildProject(project.configFile);
    if (prelude) {
      const worker = `${built.output.worker}.altered`;
      writeFileSync(worker, `${prelude}\n${readFileSync(built.output.worker, "utf8")}`);
      built.output.worker = worker;
    }
    return startRuntime(built, { port, stateFolder, log });
  });
  let stopped;
  return { port: Number(new URL(runtime.origin).port), pid: process.pid, kill: () => (stopped ??= runtime.stop()) };
}
