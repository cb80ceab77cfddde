import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { SCRIPT_TOOL } from "../catalog/format.ts";
import type { Compiled } from "../compile/compile.ts";
import { DURABLE_OBJECTS } from "./platform.ts";

// In the order that wrangler looks for them.
const WRANGLER_FILES = ["wrangler.json", "wrangler.jsonc", "wrangler.toml"];

const CLASS = DURABLE_OBJECTS.SCRIPTS;

function unusedTag(text: string): string {
  let version = 2;
  while (new RegExp(`["']v${version}["']`).test(text)) version++;
  return `v${version}`;
}

function linesToAdd(file: string, text: string): string {
  const tag = unusedTag(text);
  if (!file.endsWith(".toml"))
    return `Add this to "durable_objects.bindings":

  { "name": "SCRIPTS", "class_name": "${CLASS}" }

and this at the end of "migrations":

  { "tag": "${tag}", "new_sqlite_classes": ["${CLASS}"] }`;

  const migration = `[[migrations]]\ntag = "${tag}"\nnew_sqlite_classes = ["${CLASS}"]`;
  // TOML cannot add a table to a list that is written inline, as `monban init` writes it.
  if (text.includes("[[durable_objects.bindings]]"))
    return `Add this at its end:\n\n[[durable_objects.bindings]]\nname = "SCRIPTS"\nclass_name = "${CLASS}"\n\n${migration}`;
  return `Add this line to "bindings" under [durable_objects]:

  { name = "SCRIPTS", class_name = "${CLASS}" },

and these at the end of the file:

${migration}`;
}

/** What to add to a wrangler configuration from before scripts. The file is searched as text: loading wrangler is slow. */
export function scriptBindingWarnings({ compilation, manifest }: Compiled): string[] {
  const file = WRANGLER_FILES.find((name) => existsSync(join(compilation.folder, name)));
  const tools = [
    ...(Object.values(manifest.servers).some(({ scripts }) => scripts) ? [SCRIPT_TOOL] : []),
    ...Object.keys(manifest.savedScripts),
  ];
  if (!file || tools.length === 0) return [];
  const text = readFileSync(join(compilation.folder, file), "utf8").replace(/^\s*(#|\/\/).*/gm, "");
  if (text.includes(CLASS)) return [];
  const problem = `${file} has no binding for scripts, so a deploy will lack the tool ${tools.join(" and ")}.`;
  return [`${problem} ${linesToAdd(file, text)}\n`];
}
