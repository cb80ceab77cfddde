import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";

const SQLITE_BUSY = 5;

// The connections are kept here because garbage collection would close them and release their locks.
const openLocks: DatabaseSync[] = [];

/**
 * Locks a state folder for this process, or returns false if another process has it. Two runtimes on one folder could
 * both send the same draft. SQLite uses an operating system lock, which is released even if the process crashes.
 */
export function lockState(folder: string): boolean {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const lock = new DatabaseSync(join(folder, "lock"));
  try {
    lock.exec("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE");
    openLocks.push(lock);
    return true;
  } catch (error) {
    lock.close();
    if ((error as { errcode?: number }).errcode === SQLITE_BUSY) return false;
    throw error;
  }
}
