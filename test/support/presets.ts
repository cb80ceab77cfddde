import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "./project.ts";

/** `origins` that swap every host which these presets name for one loopback server. */
export function swapped(presets, { origin }) {
  const files = presets.flatMap((name) =>
    readdirSync(join(ROOT, "schemas", name))
      .filter((file) => file.endsWith(".yaml"))
      .map((file) => readFileSync(join(ROOT, "schemas", name, file), "utf8")),
  );
  return Object.fromEntries(
    files.flatMap((text) => text.match(/https:\/\/[\w.-]+/g) ?? []).map((real) => [real, origin]),
  );
}
