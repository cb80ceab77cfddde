import { isAbout, type OperationRef } from "../../catalog/discovery.ts";
import { type Route, type ServiceEntry, toolName } from "../../catalog/format.ts";
import { matchRoute } from "../../catalog/match.ts";
import { clip } from "../../catalog/prose.ts";
import type { SearchIndex } from "../../catalog/search/index-format.ts";
import { parseQuery } from "../../catalog/search/query.ts";
import { rank, type Scope } from "../../catalog/search/rank.ts";
import { rankRecipes } from "../../catalog/search/recipes.ts";
import { mayCall } from "../access/authorize.ts";
import type { Session } from "../context.ts";
import { ok, type Result } from "../result.ts";
import { servicesMeant, visibleRecipes } from "./visible.ts";

const DEFAULT_HITS = 8;
const MOST_HITS = 50;
const MOST_RECIPES = 3;
const LONGEST_SUMMARY = 100;

interface Hit {
  service: string;
  route: Route;
  place: number;
}

const ID_OR_PATH = /^(?:(GET|HEAD|POST|PUT|PATCH|DELETE) +)?(\/\S*)$|^\w+(?:[-_./][\w-]|[a-z][A-Z])\S*$/;

/** The operations that the query names outright, by id or by path. */
async function namedHits(session: Session, services: ServiceEntry[], text: string): Promise<Hit[]> {
  const [whole, method, path] = ID_OR_PATH.exec(text) ?? [];
  const found = (whole ? services : []).map(async (entry) => {
    const table = await session.gateway.catalog.table(entry);
    const template = path && matchRoute(table, method ?? "GET", path)?.route.path;
    const isNamed = (route: Route) =>
      route.id === text ||
      ((route.path === path || route.path === template) && route.method === (method ?? route.method));
    return table.routes.flatMap((route, place) =>
      isNamed(route) && mayCall(session, entry, route) ? [{ service: entry.name, route, place }] : [],
    );
  });
  return (await Promise.all(found)).flat();
}

/** A route table is loaded only once one of its operations is among the best. */
function scopeOf(session: Session, index: SearchIndex, services: ServiceEntry[]): Scope<Hit> {
  const ranges = index.services.flatMap((range) =>
    services.filter(({ name }) => name === range.name).map((entry) => ({ ...range, entry })),
  );
  return async (operation) => {
    const range = ranges.find(({ first, count }) => operation >= first && operation < first + count);
    if (!range) return undefined;
    const place = operation - range.first;
    const route = (await session.gateway.catalog.table(range.entry)).routes[place];
    return route && mayCall(session, range.entry, route) ? { service: range.name, route, place } : undefined;
  };
}

const shown = ({ service, route: { method, path, summary, deprecated } }: Hit) => ({
  service,
  method,
  path,
  summary: clip(summary, LONGEST_SUMMARY),
  deprecated,
});

function nothingFound({ server }: Session, service?: string): Result {
  const advice =
    "No operation that you may use matches. Try the name of the thing and a verb, as in `list invoices`, a synonym, " +
    `or the document's own language${service ? ", or leave out `service`" : ""}. ` +
    `${toolName(server, "api_list_paths")} shows what there is.`;
  return { envelope: { outcome: "empty", data: [], warnings: [advice] } };
}

export async function search(
  session: Session,
  args: { query: string; service?: string; limit?: number },
): Promise<Result> {
  const { catalog, manifest } = session.gateway;
  const services = servicesMeant(session, args.service);
  const key = manifest.discovery.search[session.server.name];
  if (!key) return nothingFound(session);
  const index = await catalog.load(key);
  const query = parseQuery(args.query);
  const limit = Math.min(args.limit ?? DEFAULT_HITS, MOST_HITS);
  const [named, ranked] = await Promise.all([
    namedHits(session, services, query.text),
    rank(query, { index, load: (shard) => catalog.load(shard), scope: scopeOf(session, index, services), limit }),
  ]);
  const others = ranked.hits.filter(
    (hit) => !named.some(({ service, place }) => service === hit.service && place === hit.place),
  );
  const hits = [...named, ...others].slice(0, limit);
  const best: OperationRef | undefined = hits[0] && [hits[0].service, hits[0].place];
  const recipes = await visibleRecipes(session, (all) => {
    const relevant = all.filter((recipe) =>
      isAbout(
        services.map(({ name }) => name),
        recipe,
      ),
    );
    return rankRecipes(relevant, query, ranked.readings, best);
  });
  const data = [
    ...hits.map(shown),
    ...recipes.slice(0, MOST_RECIPES).map(({ name, title }) => ({ recipe: name, summary: title })),
  ];
  return data.length > 0 ? ok(data) : nothingFound(session, args.service);
}
