import { stringify } from "yaml";
import { type Endpoint, mcpJson } from "../catalog/connecting.ts";

export interface Plugin {
  name: string;
  version: string;
  owner: string;
  endpoint: Endpoint;
  skill: { name: string; description: string; files: Record<string, string> };
}

const json = (value: unknown) => `${JSON.stringify(value, null, 2)}\n`;

/** A repository that Claude Code and Codex read as a marketplace, and whose one plugin is also an APM package. */
export function pluginFiles({ name, version, owner, endpoint, skill }: Plugin): Record<string, string> {
  const { description } = skill;
  const folder = `plugins/${name}`;
  const manifest = { name, version, description, author: { name: owner } };
  const forCodex = {
    name,
    source: { source: "local", path: `./${folder}` },
    policy: { installation: "AVAILABLE", authentication: "ON_INSTALL" },
    category: "Productivity",
  };
  const server = { name: endpoint.name, registry: false, transport: "http", url: endpoint.url };
  return {
    ".claude-plugin/marketplace.json": json({
      name,
      owner: { name: owner },
      plugins: [{ name, description, source: `./${folder}` }],
    }),
    ".agents/plugins/marketplace.json": json({ name, plugins: [forCodex] }),
    [`${folder}/.claude-plugin/plugin.json`]: json(manifest),
    [`${folder}/.codex-plugin/plugin.json`]: json({ ...manifest, skills: "./skills/", mcpServers: "./.mcp.json" }),
    [`${folder}/.mcp.json`]: `${mcpJson([endpoint])}\n`,
    [`${folder}/apm.yml`]: stringify({ name, version, description, dependencies: { mcp: [server] } }),
    ...Object.fromEntries(
      Object.entries(skill.files).map(([path, text]) => [`${folder}/skills/${skill.name}/${path}`, text]),
    ),
  };
}
