import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parseEnv } from "node:util";

/** The environment, over `.dev.vars` in `folder`. */
export function localVariables(folder: string): Record<string, string | undefined> {
  const file = join(folder, ".dev.vars");
  const saved = existsSync(file) ? parseEnv(new TextDecoder().decode(readFileSync(file))) : {};
  return { ...saved, ...Object.fromEntries(Object.entries(process.env).filter(([, value]) => value)) };
}
