import { LRUCache } from "lru-cache";
import type { RequestContext } from "../../audit/invocation.ts";
import { toolOf } from "../../catalog/format.ts";
import { visibleServices } from "../../policy/listing.ts";
import { mayRunScripts } from "../../policy/scripts.ts";
import { recipeText, type VisibleService, visibleOperations, visibleRecipes } from "../visible.ts";
import type { Skill } from "./offer.ts";
import { writeSkill } from "./skill.ts";

const skillCache = new LRUCache<string, Skill>({
  maxSize: 4_000_000,
  sizeCalculation: ({ files }, key) => Object.values(files).reduce((sum, text) => sum + text.length, key.length),
});

async function offered(
  { gateway: { catalog, manifest }, server }: RequestContext,
  { entry, tags, operations }: VisibleService,
) {
  const key = manifest.discovery.signatures[entry.name];
  const signatures = key ? await catalog.load(key) : [];
  return {
    entry,
    tags,
    operations: operations.map(({ route, routeIndex }) => ({
      route,
      signature: signatures[routeIndex] ?? "",
      tool: toolOf(server, route),
    })),
  };
}

/** The server's skill, cut down to the caller's rights. Callers with the same rights share one. */
export async function skillFor(context: RequestContext): Promise<Skill> {
  const server = { ...context.server, scripts: mayRunScripts(context) };
  const [services, recipes] = await Promise.all([
    visibleOperations(context, visibleServices(context)),
    visibleRecipes(context),
  ]);
  const rights = JSON.stringify([
    server.name,
    server.scripts,
    services.map(({ entry, operations }) => [entry.name, operations.map(({ routeIndex }) => routeIndex)]),
    recipes.map(({ name }) => name),
  ]);
  const known = skillCache.get(rights);
  if (known) return known;
  const skill = writeSkill({
    server,
    services: await Promise.all(services.map((service) => offered(context, service))),
    recipes: await Promise.all(recipes.map(async (recipe) => ({ ...recipe, text: await recipeText(context, recipe) }))),
  });
  skillCache.set(rights, skill);
  return skill;
}
