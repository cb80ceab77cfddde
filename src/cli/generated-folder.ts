import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { UserError } from "../base/user-error.ts";

/** Lists the files of the last run, so that the next replaces those and nothing of the user's. */
const RECORD = ".monban-files";
const INSIDE = /^(\.?[\w-][\w.-]*\/)*\.?[\w-][\w.-]*$/;

export function writeOutputFile(file: string, content: string | Uint8Array): void {
  try {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, content);
  } catch (error) {
    throw new UserError(`Cannot write ${file} (${(error as NodeJS.ErrnoException).code}). Give another --out.`);
  }
}

export function writeGenerated(folder: string, files: Record<string, string>): void {
  const record = join(folder, RECORD);
  const listed = existsSync(record) ? readFileSync(record, "utf8").split(/\r?\n/) : [];
  const ours = listed.filter((path) => INSIDE.test(path));
  const theirs = Object.keys(files).find((path) => !ours.includes(path) && existsSync(join(folder, path)));
  if (theirs) throw new UserError(`${join(folder, theirs)} was not written by monban. Move it, or give another --out.`);

  for (const path of ours) rmSync(join(folder, path), { force: true });
  writeOutputFile(record, Object.keys(files).join("\n"));
  for (const [path, text] of Object.entries(files)) writeOutputFile(join(folder, path), text);
}
