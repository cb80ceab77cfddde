import type { RequestContext } from "../audit/invocation.ts";
import { own } from "../base/json.ts";
import { chooseService } from "../call/request/resolve.ts";
import { isOffered, type OperationRef, type Recipe } from "../catalog/discovery.ts";
import type { Route, ServiceEntry } from "../catalog/format.ts";
import { mayCall, visibleServices } from "../policy/listing.ts";

export interface VisibleService {
  entry: ServiceEntry;
  tags: Record<string, string>;
  operations: { route: Route; routeIndex: number }[];
}

/** The one service that was named, or all that the caller may use. */
export function requestedServices(context: RequestContext, name?: string): ServiceEntry[] {
  const visible = visibleServices(context);
  if (name === undefined) return visible;
  const chosen = chooseService(context, name);
  return visible.filter((entry) => entry === chosen);
}

/** The operations that the caller may use, in the services that have any. */
export async function visibleOperations(context: RequestContext, services: ServiceEntry[]): Promise<VisibleService[]> {
  const loaded = services.map(async (entry) => {
    const { routes, tags } = await context.gateway.catalog.table(entry);
    const operations = routes.flatMap((route, routeIndex) =>
      mayCall(context, entry, route) ? [{ route, routeIndex }] : [],
    );
    return { entry, tags, operations };
  });
  return (await Promise.all(loaded)).filter(({ operations }) => operations.length > 0);
}

/** The recipes that the caller may read, of those that `pick` chooses. Only their services' tables are loaded. */
export async function visibleRecipes(context: RequestContext, pick = (all: Recipe[]) => all): Promise<Recipe[]> {
  const { catalog, manifest } = context.gateway;
  const { recipes } = manifest.discovery;
  const picked = recipes ? pick(await catalog.load(recipes.list)) : [];
  const services = visibleServices(context);
  const mentioned = new Set(picked.flatMap(({ mentions }) => mentions.flat().map(([service]) => service)));
  const loading = services
    .filter(({ name }) => mentioned.has(name))
    .map(async (entry) => [entry.name, { entry, table: await catalog.table(entry) }] as const);
  const tables = new Map(await Promise.all(loading));
  function allows([service, routeIndex]: OperationRef): boolean {
    const { entry, table } = tables.get(service) ?? {};
    const route = table?.routes[routeIndex];
    return entry !== undefined && route !== undefined && mayCall(context, entry, route);
  }
  const names = services.map(({ name }) => name);
  return picked.filter((recipe) => isOffered(recipe, names, allows));
}

export async function recipeText(
  { gateway: { catalog, manifest } }: RequestContext,
  { name }: Recipe,
): Promise<string> {
  const { recipes } = manifest.discovery;
  return (recipes && own(await catalog.load(recipes.texts), name)) ?? "";
}
