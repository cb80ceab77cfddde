import type { RequestContext } from "../../audit/invocation.ts";
import { isAbout, type OperationRef } from "../../catalog/discovery.ts";
import { type Route, type ServiceEntry, toolName } from "../../catalog/format.ts";
import { matchRoute } from "../../catalog/match.ts";
import { clip } from "../../catalog/prose.ts";
import type { SearchIndex } from "../../catalog/search-index.ts";
import { mayCall } from "../../policy/listing.ts";
import type { Listing } from "../listing.ts";
import { requestedServices, visibleRecipes } from "../visible.ts";
import { parseQuery } from "./query.ts";
import { type HitResolver, rank } from "./rank.ts";
import { rankRecipes } from "./recipes.ts";

const DEFAULT_HITS = 8;
const MAX_HITS = 50;
const MAX_RECIPES = 3;
const MAX_SUMMARY_LENGTH = 100;

interface Hit {
  service: string;
  route: Route;
  routeIndex: number;
}

const ID_OR_PATH = /^(?:(GET|HEAD|POST|PUT|PATCH|DELETE) +)?(\/\S*)$|^\w+(?:[-_./][\w-]|[a-z][A-Z])\S*$/;

/** The operations whose exact id or path the query gives. */
async function namedHits(context: RequestContext, services: ServiceEntry[], text: string): Promise<Hit[]> {
  const [whole, method, path] = ID_OR_PATH.exec(text) ?? [];
  const found = (whole ? services : []).map(async (entry) => {
    const table = await context.gateway.catalog.table(entry);
    const template = path && matchRoute(table, method ?? "GET", path)?.route.path;
    const isNamed = (route: Route) =>
      route.id === text ||
      ((route.path === path || route.path === template) && route.method === (method ?? route.method));
    return table.routes.flatMap((route, routeIndex) =>
      isNamed(route) && mayCall(context, entry, route) ? [{ service: entry.name, route, routeIndex }] : [],
    );
  });
  return (await Promise.all(found)).flat();
}

/** A route table is loaded only once one of its operations is among the best. */
function hitResolverFor(context: RequestContext, index: SearchIndex, services: ServiceEntry[]): HitResolver<Hit> {
  const ranges = index.services.flatMap((range) =>
    services.filter(({ name }) => name === range.name).map((entry) => ({ ...range, entry })),
  );
  return async (operation) => {
    const range = ranges.find(({ first, count }) => operation >= first && operation < first + count);
    if (!range) return undefined;
    const routeIndex = operation - range.first;
    const route = (await context.gateway.catalog.table(range.entry)).routes[routeIndex];
    return route && mayCall(context, range.entry, route) ? { service: range.name, route, routeIndex } : undefined;
  };
}

const hitForResult = ({ service, route: { method, path, summary, deprecated } }: Hit) => ({
  service,
  method,
  path,
  summary: clip(summary, MAX_SUMMARY_LENGTH),
  deprecated,
});

function nothingFound({ server }: RequestContext, service?: string): Listing {
  const advice =
    "No operation that you may use matches. Try the name of the thing and a verb, as in `list invoices`, a synonym, " +
    `or the document's own language${service ? ", or leave out `service`" : ""}. ` +
    `${toolName(server, "api_list_paths")} shows what there is.`;
  return { data: [], isEmpty: true, warnings: [advice] };
}

export async function search(
  context: RequestContext,
  args: { query: string; service?: string; limit?: number },
): Promise<Listing> {
  const { catalog, manifest } = context.gateway;
  const services = requestedServices(context, args.service);
  const key = manifest.discovery.search[context.server.name];
  if (!key) return nothingFound(context);
  const index = await catalog.load(key);
  const query = parseQuery(args.query);
  const limit = Math.min(args.limit ?? DEFAULT_HITS, MAX_HITS);
  const [named, ranked] = await Promise.all([
    namedHits(context, services, query.text),
    rank(query, {
      index,
      load: (shard) => catalog.load(shard),
      scope: hitResolverFor(context, index, services),
      limit,
    }),
  ]);
  const others = ranked.hits.filter(
    (hit) => !named.some(({ service, routeIndex }) => service === hit.service && routeIndex === hit.routeIndex),
  );
  const hits = [...named, ...others].slice(0, limit);
  const best: OperationRef | undefined = hits[0] && [hits[0].service, hits[0].routeIndex];
  const recipes = await visibleRecipes(context, (all) => {
    const relevant = all.filter((recipe) =>
      isAbout(
        services.map(({ name }) => name),
        recipe,
      ),
    );
    return rankRecipes(relevant, query, ranked.interpretations, best);
  });
  const data = [
    ...hits.map(hitForResult),
    ...recipes.slice(0, MAX_RECIPES).map(({ name, title }) => ({ recipe: name, summary: title })),
  ];
  return data.length > 0 ? { data } : nothingFound(context, args.service);
}
