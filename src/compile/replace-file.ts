import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

/** Writes atomically, so a reader sees the old file or the new one. An unchanged file is left alone to spare watchers. */
export function replaceFile(file: string, content: string | Uint8Array): void {
  if (existsSync(file) && readFileSync(file).equals(Buffer.from(content))) return;
  const temporary = join(dirname(file), `.${process.pid}.tmp`);
  writeFileSync(temporary, content);
  renameSync(temporary, file);
}
