import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parseEnv } from "node:util";
import { decodeFile } from "./config/layer.ts";

/** The environment, over `.dev.vars` in `folder`. */
export function localVariables(folder: string): Record<string, string | undefined> {
  const file = join(folder, ".dev.vars");
  const saved = existsSync(file) ? parseEnv(decodeFile(readFileSync(file), file)) : {};
  return { ...saved, ...Object.fromEntries(Object.entries(process.env).filter(([, value]) => value)) };
}
