// Enforces the layout of docs/architecture.md: the import direction, no circles, the folder sizes, and the one gate.
import { globSync, readFileSync } from "node:fs";
import { dirname, join, sep } from "node:path";

/** The Worker's folders, from the top down. Each may import those after it. */
const WORKER_LAYERS = [
  ["worker.ts"],
  ["mcp", "web"],
  ["scripts"],
  ["gateway"],
  ["approvals"],
  ["discovery"],
  ["call"],
  ["upstream"],
  ["policy"],
  ["audit"],
  ["auth"],
  ["state"],
  ["catalog"],
  ["config"],
  ["base"],
];

// The build writes the search index and the skills with the code that the Worker reads them with.
const SHARED_WITH_NODE = ["discovery", "catalog", "config", "base"];

const MAY_IMPORT: Record<string, string[]> = {
  ...Object.fromEntries(
    WORKER_LAYERS.flatMap((folders, level) => folders.map((folder) => [folder, WORKER_LAYERS.slice(level + 1).flat()])),
  ),
  cli: ["compile", "client", ...SHARED_WITH_NODE],
  compile: SHARED_WITH_NODE,
  client: ["base"],
};

const GATE = join("src", "call", "gate.ts");
const MAX_FOLDER_SHARE = 1 / 5;

const sources = new Map(globSync("src/**/*.ts").map((file) => [file, readFileSync(file, "utf8")]));
const folderOf = (file: string) => file.split(sep)[1] ?? "";

function fail(message: string): void {
  console.error(message);
  process.exitCode = 1;
}

/** Type imports count too, because a reader has to follow them. */
function importsOf(file: string): string[] {
  const specifiers = sources.get(file)?.matchAll(/(?:from |import\(?\s*)"(\.\.?\/[^"]+\.ts)"/g) ?? [];
  return Array.from(specifiers, ([, specifier = ""]) => join(dirname(file), specifier)).filter((target) =>
    sources.has(target),
  );
}

function checkDirection(file: string): void {
  const folder = folderOf(file);
  const allowed = MAY_IMPORT[folder] ? [folder, ...MAY_IMPORT[folder]] : [];
  for (const target of importsOf(file).filter((each) => !allowed.includes(folderOf(each))))
    fail(`${file} imports ${target}, but ${folder} may import only: ${allowed.join(", ")}`);
}

const checkedForCircles = new Set<string>();

function checkCircles(file: string, importers: string[] = []): void {
  if (importers.includes(file))
    fail(`These files import each other: ${[...importers.slice(importers.indexOf(file)), file].join(" -> ")}`);
  if (checkedForCircles.has(file)) return;
  checkedForCircles.add(file);
  for (const target of importsOf(file)) checkCircles(target, [...importers, file]);
}

function checkFolderSizes(): void {
  const countLines = (files: string[]) =>
    files.reduce((sum, file) => sum + (sources.get(file)?.split("\n").length ?? 0), 0);
  const total = countLines([...sources.keys()]);
  for (const [folder, files] of Map.groupBy(sources.keys(), folderOf))
    if (countLines(files) > total * MAX_FOLDER_SHARE)
      fail(`src/${folder} holds ${countLines(files)} of ${total} lines, which is more than a fifth.`);
}

for (const [file, text] of sources) {
  checkDirection(file);
  checkCircles(file);
  if (file !== GATE && /\bas AdmittedCall\b/.test(text)) fail(`${file} makes an AdmittedCall. Only ${GATE} may.`);
}
checkFolderSizes();
