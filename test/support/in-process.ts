import { format } from "node:util";

let lastRun = Promise.resolve();

/** Sets properties of `object`, and returns a function that restores them. */
function replace(object, properties) {
  const before = Object.fromEntries(Object.keys(properties).map((name) => [name, object[name]]));
  Object.assign(object, properties);
  return () => Object.assign(object, before);
}

/**
 * Runs `action` with the folder, environment and output that a process of its own would have, and resolves to its
 * `value` and exit `code`. Those are global, so only one runs at a time.
 */
export function asOwnProcess({ cwd = process.cwd(), env, stdout, stderr }, action) {
  const result = lastRun.then(async () => {
    const home = process.cwd();
    const lines =
      (write) =>
      (...parts) =>
        write(`${format(...parts)}\n`);
    const chunks = (write) => (chunk) => {
      write(String(chunk));
      return true;
    };
    process.chdir(cwd);
    const restorers = [
      replace(process, { env: { ...process.env, ...env }, exitCode: undefined }),
      replace(console, { log: lines(stdout), error: lines(stderr), warn: lines(stderr) }),
      replace(process.stdout, { write: chunks(stdout), on: () => process.stdout }),
      replace(process.stderr, { write: chunks(stderr) }),
    ];
    try {
      return { value: await action(), code: process.exitCode ?? 0 };
    } finally {
      for (const restore of restorers) restore();
      process.chdir(home);
    }
  });
  lastRun = result.catch(() => {});
  return result;
}
