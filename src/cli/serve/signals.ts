import { accessSync, constants } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { PACKAGE_ROOT } from "../../compile/package-root.ts";

const STOP_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** One Ctrl-C arrives several times, because npm and other launchers forward the signal that they also received. */
const REPEAT_WINDOW_MS = 1000;

/** Makes miniflare start workerd through a script that ignores Ctrl-C, which would otherwise end it in mid-write. */
export function shieldWorkerdFromCtrlC(): void {
  const script = join(PACKAGE_ROOT, "bin", "workerd-ignoring-ctrl-c.sh");
  if (process.platform === "win32") return;
  try {
    accessSync(script, constants.X_OK);
  } catch {
    console.error(`warning: ${script} is not executable, so Ctrl-C will not wait for writes in flight.`);
    return;
  }
  const requireFromMiniflare = createRequire(import.meta.resolve("miniflare"));
  process.env.MONBAN_WORKERD = process.env.MINIFLARE_WORKERD_PATH ?? requireFromMiniflare("workerd").default;
  process.env.MINIFLARE_WORKERD_PATH = script;
}

/** Turns the first stop signal into an `AbortSignal`, and exits at once on a later one. */
export class StopSignals {
  readonly #controller = new AbortController();
  readonly signal: AbortSignal = this.#controller.signal;
  #firstAt = 0;

  /** Call this after each start of the runtime: miniflare adds listeners of its own, which kill workerd at once. */
  listen(): void {
    for (const name of STOP_SIGNALS) {
      const others = process.listeners(name);
      process.on(name, () => this.#receive());
      for (const listener of others) process.off(name, listener);
    }
  }

  #receive(): void {
    this.#firstAt ||= Date.now();
    if (Date.now() - this.#firstAt > REPEAT_WINDOW_MS) process.exit(1);
    this.#controller.abort();
  }
}
