import { statSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

const POLL_MS = 400;

function versionOf(file: string): string {
  try {
    const { ino, size, mtimeMs } = statSync(file);
    return `${ino} ${size} ${mtimeMs}`;
  } catch {
    return "missing";
  }
}

/** Watches files by polling, which also sees a file replaced by an editor, a bind mount or a Kubernetes ConfigMap. */
export class FileChanges {
  readonly #versions = new Map<string, string>();

  /** A file that is already watched keeps its recorded version, so an edit made during a build is not missed. */
  watch(files: string[]): void {
    for (const file of files) if (!this.#versions.has(file)) this.#versions.set(file, versionOf(file));
  }

  #poll(): boolean {
    const changed = [...this.#versions].filter(([file, version]) => versionOf(file) !== version);
    for (const [file] of changed) this.#versions.set(file, versionOf(file));
    return changed.length > 0;
  }

  /** Resolves once something has changed and then stayed the same for one interval, or when `signal` aborts. */
  async next(signal: AbortSignal): Promise<void> {
    let changed = false;
    while (!signal.aborted) {
      await sleep(POLL_MS, undefined, { signal }).catch(() => {});
      if (this.#poll()) changed = true;
      else if (changed) return;
    }
  }
}
