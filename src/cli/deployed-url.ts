import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { UserError } from "../base/user-error.ts";

const file = (folder: string) => join(folder, ".monban", "deployed-url");

export function rememberOrigin(folder: string, origin: string): void {
  writeFileSync(file(folder), origin);
}

/** `--url`, or else where `monban deploy` last put this project. */
export function deployedOrigin(folder: string, given: string | undefined): string {
  if (given) return given;
  if (existsSync(file(folder))) return readFileSync(file(folder), "utf8");
  throw new UserError('Give the gateway\'s address with --url, or run "monban deploy" first.', 2);
}
