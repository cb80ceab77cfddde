import { readFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { parse } from "yaml";
import { type Config, configSchema } from "../../config/schema.ts";

export interface LoadedConfig {
  file: string;
  folder: string;
  config: Config;
  /** Where the setting at this key path was written, as `file:line`, and whether that is a preset. */
  locate(path: (string | number)[]): { where: string; preset?: string };
  /** The absolute path or URL that `value`, written at this key path, stands for. */
  resolvePath(path: (string | number)[], value: string): string;
}

export function loadConfig(path: string): LoadedConfig {
  const file = resolve(path);
  return {
    file,
    folder: dirname(file),
    config: configSchema.parse(parse(readFileSync(file, "utf8"))),
    locate: () => ({ where: file }),
    resolvePath: (_, value) => resolve(dirname(file), value),
  };
}
