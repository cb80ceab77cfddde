import { readFileSync } from "node:fs";
import { build } from "esbuild";
import { PACKAGE_ROOT } from "../../src/compile/package-root.ts";
import { code, page, table } from "./markdown.ts";
import { TOOL_TEXTS } from "./tool-texts.ts";

interface Tool {
  name: string;
  accepts: { properties: Record<string, { type?: string; anyOf?: { type: string }[] }>; required?: string[] };
}

const ENTRY = `
  import { tenancy } from "./src/config/tenants.ts";
  import { TOOLSETS } from "./src/mcp/tools.ts";
  import { tenantToolsFor } from "./src/mcp/tools/tenants.ts";
  export const tools = [...TOOLSETS.flatMap((set) => set.tools ?? []), ...tenantToolsFor("", tenancy.parse({}))];`;

const RUNTIME_STUB = `
  export class DurableObject {}
  export class RpcTarget {}
  export class WorkerEntrypoint {}
  export const env = {}, waitUntil = () => {};
  export default {};`;

/** The tools are written for workerd, so they are bundled with a stub for the modules that Node lacks. */
async function loadTools(): Promise<Tool[]> {
  const { outputFiles } = await build({
    stdin: { contents: ENTRY, resolveDir: PACKAGE_ROOT },
    bundle: true,
    write: false,
    format: "esm",
    plugins: [
      {
        name: "runtime-stub",
        setup(bundler) {
          bundler.onResolve({ filter: /^cloudflare:|\/bundled\.ts$/ }, ({ path }) => ({ path, namespace: "stub" }));
          bundler.onLoad({ filter: /./, namespace: "stub" }, () => ({ contents: RUNTIME_STUB }));
          bundler.onLoad({ filter: /\.wasm$/ }, ({ path }) => ({
            contents: `export default new WebAssembly.Module(new Uint8Array([${readFileSync(path).join()}]));`,
          }));
        },
      },
    ],
  });
  return (await import(`data:text/javascript,${encodeURIComponent(outputFiles[0]?.text ?? "")}`)).tools;
}

function argumentTable({ name, accepts }: Tool): string {
  const rows = Object.entries(accepts.properties).map(([argument, { type, anyOf }]) => {
    const meaning = TOOL_TEXTS[name]?.arguments?.[argument];
    if (!meaning) throw new Error(`Describe ${argument} of ${name} in scripts/reference/tool-texts.ts.`);
    const types = [type ?? anyOf?.map((each) => each.type) ?? "JSON"].flat().join(" or ");
    return [code(argument), types, accepts.required?.includes(argument) ? "yes" : "no", meaning];
  });
  return rows.length > 0 ? table(["Argument", "Type", "Required", "Meaning"], rows) : "It takes no arguments.";
}

export async function toolsPage(): Promise<string> {
  const tools = await loadTools();
  const sections = tools.flatMap((tool) => {
    const text = TOOL_TEXTS[tool.name];
    if (!text) throw new Error(`Describe the tool ${tool.name} in scripts/reference/tool-texts.ts.`);
    const first = tools.find(({ name }) => text.arguments && TOOL_TEXTS[name]?.arguments === text.arguments) ?? tool;
    const details = first === tool ? argumentTable(tool) : `It takes the same arguments as ${code(first.name)}.`;
    return [`## ${tool.name}`, text.purpose, details];
  });
  return page(
    "Tool reference",
    "These are the tools that monban itself provides. A server lists only the tools that it needs and that the caller may use, and only the arguments that apply there. A server's `prefix` goes before each name, and `tenants.NAME.tools` renames the tenant tools. For tools that you define, see [Servers and tools](../tools.md).",
    "Every tool answers with a [result](../results.md), which may hold an [error](errors.md).",
    ...sections,
  );
}
