import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { UserError } from "../base/user-error.ts";

const urlFile = (folder: string) => join(folder, ".monban", "deployed-url");

export function rememberOrigin(folder: string, origin: string): void {
  writeFileSync(urlFile(folder), origin);
}

export const wasDeployedFrom = (folder: string): boolean => existsSync(urlFile(folder));

/** The value of `--url`, or else the address that `monban deploy` last reported for this project. */
export function deployedOrigin(folder: string, given: string | undefined): string {
  if (given) return given;
  if (wasDeployedFrom(folder)) return readFileSync(urlFile(folder), "utf8");
  throw new UserError('Give the gateway\'s address with --url, or run "npx --no monban deploy" first.', 2);
}
