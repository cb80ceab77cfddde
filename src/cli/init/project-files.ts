import { randomUUID } from "node:crypto";
import { stringify } from "yaml";
import {
  COMPATIBILITY,
  DURABLE_OBJECTS,
  KV_NAMESPACES,
  OBJECT_MIGRATIONS,
  PROJECT_ID,
  SHIPPED_CATALOG,
} from "../platform.ts";
import { packageSource } from "./package-source.ts";

const tomlList = (values: readonly string[]) => `[${values.map((value) => JSON.stringify(value)).join(", ")}]`;

// The file has no comments, because wrangler writes the ids of new KV namespaces back only into a file without any.
// `npx --call` runs the project's own monban, and never looks the name up on the npm registry.
function wranglerToml(name: string): string {
  const objects = Object.entries(DURABLE_OBJECTS).map(
    ([binding, className]) => `  { name = "${binding}", class_name = "${className}" },`,
  );
  const migrations = OBJECT_MIGRATIONS.map(
    ({ tag, classes }) => `[[migrations]]\ntag = "${tag}"\nnew_sqlite_classes = ${tomlList(classes)}`,
  );
  return `name = "${name}"
main = ".monban/worker.js"
compatibility_date = "${COMPATIBILITY.date}"
compatibility_flags = ${tomlList(COMPATIBILITY.flags)}
no_bundle = true

[vars]
${PROJECT_ID} = "${randomUUID()}"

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

${migrations.join("\n\n")}

[observability]
enabled = true
logs = { invocation_logs = false }
`;
}

function packageJson(name: string): string {
  const scripts = { dev: "wrangler dev", deploy: "monban deploy" };
  return `${JSON.stringify({ name, private: true, scripts, dependencies: { monban: packageSource() } }, null, 2)}\n`;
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
