import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { UserError } from "../base/user-error.ts";

/** This file lists what the last run wrote, so that the next run replaces those files and none of the user's. */
const FILE_LIST = ".monban-files";
/** A relative path that cannot leave the folder. */
const SAFE_PATH = /^(\.?[\w-][\w.-]*\/)*\.?[\w-][\w.-]*$/;

export function writeOutputFile(file: string, content: string | Uint8Array): void {
  try {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, content);
  } catch (error) {
    throw new UserError(`Cannot write ${file} (${(error as NodeJS.ErrnoException).code}). Give another --out.`);
  }
}

export function writeGenerated(folder: string, files: Record<string, string>): void {
  const fileList = join(folder, FILE_LIST);
  const listed = existsSync(fileList) ? readFileSync(fileList, "utf8").split(/\r?\n/) : [];
  const generated = listed.filter((path) => SAFE_PATH.test(path));
  const userFile = Object.keys(files).find((path) => !generated.includes(path) && existsSync(join(folder, path)));
  if (userFile)
    throw new UserError(`${join(folder, userFile)} was not written by monban. Move it, or give another --out.`);

  for (const path of generated) rmSync(join(folder, path), { force: true });
  writeOutputFile(fileList, Object.keys(files).join("\n"));
  for (const [path, text] of Object.entries(files)) writeOutputFile(join(folder, path), text);
}
