import { LRUCache } from "lru-cache";
import { toolOf } from "../../catalog/format.ts";
import type { Skill } from "../../catalog/skill/offer.ts";
import { writeSkill } from "../../catalog/skill/skill.ts";
import { visibleServices } from "../access/authorize.ts";
import type { Session } from "../context.ts";
import { recipeText, type VisibleService, visibleOperations, visibleRecipes } from "./visible.ts";

const written = new LRUCache<string, Skill>({
  maxSize: 4_000_000,
  sizeCalculation: ({ files }, key) => Object.values(files).reduce((sum, text) => sum + text.length, key.length),
});

async function offered(
  { gateway: { catalog, manifest }, server }: Session,
  { entry, tags, operations }: VisibleService,
) {
  const key = manifest.discovery.signatures[entry.name];
  const signatures = key ? await catalog.load(key) : [];
  return {
    entry,
    tags,
    operations: operations.map(({ route, place }) => ({
      route,
      signature: signatures[place] ?? "",
      tool: toolOf(server, route),
    })),
  };
}

/** The server's skill, cut down to the caller's rights. Callers with the same rights share one. */
export async function skillFor(session: Session): Promise<Skill> {
  const { server } = session;
  const [services, recipes] = await Promise.all([
    visibleOperations(session, visibleServices(session)),
    visibleRecipes(session),
  ]);
  const rights = JSON.stringify([
    server.name,
    services.map(({ entry, operations }) => [entry.name, operations.map(({ place }) => place)]),
    recipes.map(({ name }) => name),
  ]);
  const known = written.get(rights);
  if (known) return known;
  const skill = writeSkill({
    server,
    services: await Promise.all(services.map((service) => offered(session, service))),
    recipes: await Promise.all(recipes.map(async (recipe) => ({ ...recipe, text: await recipeText(session, recipe) }))),
  });
  written.set(rights, skill);
  return skill;
}
