import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parseEnv } from "node:util";
import { mapValues } from "../base/json.ts";
import { UserError } from "../base/user-error.ts";
import type { Secret } from "../config/common.ts";
import { decodeFile } from "./config/layer.ts";

/** The environment, over `.dev.vars` in `folder`. */
export function localVariables(folder: string): Record<string, string | undefined> {
  const file = join(folder, ".dev.vars");
  const saved = existsSync(file) ? parseEnv(decodeFile(readFileSync(file), file)) : {};
  return { ...saved, ...Object.fromEntries(Object.entries(process.env).filter(([, value]) => value)) };
}

/** The values of a service's `specHeaders`. */
export function secretHeaders(headers: Record<string, Secret>, folder: string): Record<string, string> {
  return mapValues(headers, ({ env }) => {
    const value = localVariables(folder)[env];
    if (!value)
      throw new UserError(
        `${env} is not set, and the build sends it as a header. Set it in the environment or .dev.vars.`,
      );
    return value;
  });
}
