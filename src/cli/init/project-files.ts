import { existsSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { stringify } from "yaml";
import { PACKAGE_ROOT } from "../../compile/package-root.ts";
import { COMPATIBILITY, DURABLE_OBJECTS, KV_NAMESPACES, SHIPPED_CATALOG } from "../platform.ts";

const list = (values: readonly string[]) => `[${values.map((value) => JSON.stringify(value)).join(", ")}]`;

// The file has no comments, because wrangler writes the ids of new KV namespaces back only into a file without any.
// `npx --call` runs the project's own monban, and never looks the name up on the npm registry.
function wranglerToml(name: string): string {
  const objects = Object.entries(DURABLE_OBJECTS).map(
    ([binding, className]) => `  { name = "${binding}", class_name = "${className}" },`,
  );
  return `name = "${name}"
main = ".monban/worker.js"
compatibility_date = "${COMPATIBILITY.date}"
compatibility_flags = ${list(COMPATIBILITY.flags)}
no_bundle = true

[build]
command = 'npx --call "monban build"'
watch_dir = ["monban.yaml", ".monban/sources"]

[assets]
directory = ".monban/catalog"
binding = "${SHIPPED_CATALOG}"
run_worker_first = true

${KV_NAMESPACES.map((binding) => `[[kv_namespaces]]\nbinding = "${binding}"\n`).join("\n")}
[durable_objects]
bindings = [
${objects.join("\n")}
]

[[migrations]]
tag = "v1"
new_sqlite_classes = ${list(Object.values(DURABLE_OBJECTS))}

[observability]
enabled = true
logs = { invocation_logs = false }
`;
}

/** Where this copy came from. Never a bare version: the name `monban` on the npm registry is another project's. */
function ownSource(): string {
  const installer = join(PACKAGE_ROOT, "..", "..", "package.json");
  const { dependencies } = existsSync(installer) ? JSON.parse(readFileSync(installer, "utf8")) : { dependencies: {} };
  const source = String(dependencies?.monban);
  if (/^(git|https:)/.test(source)) return source;
  return `file:${source.startsWith("file:") ? resolve(installer, "..", source.slice("file:".length)) : resolve(PACKAGE_ROOT)}`;
}

function packageJson(name: string): string {
  const scripts = { dev: "wrangler dev", deploy: "monban deploy" };
  return `${JSON.stringify({ name, private: true, scripts, dependencies: { monban: ownSource() } }, null, 2)}\n`;
}

export const IGNORED = ["node_modules", ".monban", ".wrangler", ".dev.vars"];

export function projectFiles(workerName: string, config: object): Record<string, string> {
  return {
    "monban.yaml": `# yaml-language-server: $schema=node_modules/monban/schemas/monban.schema.json\n${stringify(config, { lineWidth: 0 })}`,
    "wrangler.toml": wranglerToml(workerName),
    "package.json": packageJson(workerName),
    ".gitignore": `${IGNORED.join("\n")}\n`,
  };
}
