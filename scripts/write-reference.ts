// Writes docs/reference from the source. With --check it writes nothing, and fails if a page is out of date.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { PACKAGE_ROOT } from "../src/compile/package-root.ts";
import { commandsPage } from "./reference/commands.ts";
import { configurationPage } from "./reference/configuration.ts";
import { errorsPage } from "./reference/errors.ts";
import { toolsPage } from "./reference/tools.ts";

const PAGES = { configuration: configurationPage, commands: commandsPage, tools: toolsPage, errors: errorsPage };

for (const [name, render] of Object.entries(PAGES)) {
  const file = join(PACKAGE_ROOT, "docs", "reference", `${name}.md`);
  const text = await render();
  if (!process.argv.includes("--check")) writeFileSync(file, text);
  else if (!existsSync(file) || readFileSync(file, "utf8") !== text) {
    console.error(`docs/reference/${name}.md is out of date. Run "npm run docs".`);
    process.exitCode = 1;
  }
}
