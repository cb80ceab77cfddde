import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";

const SQLITE_BUSY = 5;

// Collecting one would release its lock.
const held: DatabaseSync[] = [];

/**
 * Takes a state folder for this process, or returns false. Two runtimes on one folder would each believe that it
 * alone sends a draft or refreshes a token. SQLite's lock is the system's, so it ends with the process however that ends.
 */
export function lockState(folder: string): boolean {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const lock = new DatabaseSync(join(folder, "lock"));
  try {
    lock.exec("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE");
    held.push(lock);
    return true;
  } catch (error) {
    lock.close();
    if ((error as { errcode?: number }).errcode === SQLITE_BUSY) return false;
    throw error;
  }
}
