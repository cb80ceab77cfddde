import { type McpServer, ProtocolError, ProtocolErrorCode, type Resource } from "@modelcontextprotocol/server";
import {
  DIRECTORY_MIME_TYPE,
  SKILLS_EXTENSION_ID,
  type Skill as SkillEntry,
  type SkillSource,
  SkillsExtension,
  skillEntry,
} from "@modelcontextprotocol/server/ext/skills";
import type { RequestContext } from "../audit/invocation.ts";
import { own } from "../base/json.ts";
import { logError } from "../base/log.ts";
import { skillFor } from "../discovery/skill/for-caller.ts";
import type { Skill } from "../discovery/skill/offer.ts";
import { skillName } from "../discovery/skill/skill.ts";

const MARKDOWN = "text/markdown";
const MANIFEST = "SKILL.md";

const entries = new WeakMap<Skill, SkillEntry>();

async function entryOf(skill: Skill): Promise<SkillEntry> {
  const entry = entries.get(skill) ?? (await skillEntry(skill.name, skill.files));
  entries.set(skill, entry);
  return entry;
}

function sourceFor(context: RequestContext): SkillSource {
  const root = `skill://${skillName(context.server)}`;
  const pathOf = (uri: string) => (`${uri}/`.startsWith(`${root}/`) ? uri.slice(root.length + 1) : undefined);
  // The SDK would pass an error's message on to the client, so it is replaced.
  const load = () =>
    skillFor(context).catch((error) => {
      logError(error, { server: context.server.name });
      throw new ProtocolError(ProtocolErrorCode.InternalError, "The gateway could not read its catalog. Try again.");
    });
  return {
    list: async () => ({ skills: [await entryOf(await load())] }),
    get: async (uri) => (pathOf(uri) === MANIFEST ? entryOf(await load()) : undefined),
    async read(uri) {
      const text = own((await load()).files, pathOf(uri) ?? "");
      return text === undefined ? undefined : { text, mimeType: MARKDOWN };
    },
    async readDirectory(uri) {
      const path = pathOf(uri);
      if (path === undefined) return undefined;
      const folder = path && `${path}/`;
      const inside = Object.keys((await load()).files).filter((file) => file.startsWith(folder));
      const names = new Set(inside.map((file) => file.slice(folder.length).split("/")[0] ?? ""));
      const resources = [...names].map((name) => ({
        uri: `${root}/${folder}${name}`,
        name,
        mimeType: name.endsWith(".md") ? MARKDOWN : DIRECTORY_MIME_TYPE,
      }));
      return resources.length > 0 ? { resources } : undefined;
    },
    async listResources() {
      const { name, description, files } = await load();
      return Object.keys(files).map(
        (path): Resource => ({
          uri: `${root}/${path}`,
          mimeType: MARKDOWN,
          ...(path === MANIFEST ? { name, description } : { name: path }),
        }),
      );
    },
  };
}

/** Offers the server's skill through the skills extension and as resources. It is set up only for those methods. */
export function attachSkills(mcp: McpServer, context: RequestContext, method: unknown): void {
  mcp.server.registerCapabilities({
    resources: { listChanged: false },
    extensions: { [SKILLS_EXTENSION_ID]: { directoryRead: true } },
  });
  // A batch has no single method, so it always gets the extension.
  if (typeof method === "string" && !/^(skills|resources)\//.test(method)) return;
  new SkillsExtension({ source: sourceFor(context), cacheHint: { ttlMs: 30_000, cacheScope: "private" } }).attach(mcp);
}
