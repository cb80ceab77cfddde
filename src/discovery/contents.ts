import type { RequestContext } from "../audit/invocation.ts";
import { utf8 } from "../base/bytes.ts";
import { Failure } from "../base/failure.ts";
import { own } from "../base/json.ts";
import { closest } from "../base/nearest.ts";
import { isAbout } from "../catalog/discovery.ts";
import { routeKey, toolName } from "../catalog/format.ts";
import { clip, estimateTokens, plainText } from "../catalog/prose.ts";
import type { Listing } from "./listing.ts";
import { groupByTag } from "./tag-groups.ts";
import { requestedServices, type VisibleService, visibleOperations, visibleRecipes } from "./visible.ts";

interface Request {
  service?: string;
  tag?: string;
  cursor?: string;
}

const MAX_OVERVIEW_TOKENS = 2000;
const ENVELOPE_BYTES = 1000;

/** One page of a listing: the rows from the cursor on that fit one result. `present` turns rows into its data. */
function page<Row>(context: RequestContext, request: Request, rows: Row[], present: (rows: Row[]) => unknown): Listing {
  const start = Number(request.cursor ?? 0);
  if (!Number.isInteger(start) || start < 0 || (start > 0 && start >= rows.length)) {
    throw new Failure("schema_validation", "This cursor does not belong to this list. Call again without it.");
  }
  const maxBytes = context.gateway.manifest.config.limits.resultBytes - ENVELOPE_BYTES;
  let count = rows.length - start;
  const data = () => present(rows.slice(start, start + count));
  while (count > 1 && utf8(JSON.stringify(data())).length > maxBytes) count = Math.ceil(count / 2);
  const remaining = rows.length - start - count;
  if (remaining === 0) return { data: data() };
  const next = { ...request, cursor: String(start + count) };
  return {
    data: data(),
    next,
    warnings: [`${remaining} more follow: call again with \`next\`.`],
  };
}

function tagOperations(context: RequestContext, request: Request, services: VisibleService[], wanted: string): Listing {
  const groups = services.flatMap((service) =>
    [...groupByTag(service.operations)].map(([tag, operations]) => ({ service, tag, operations })),
  );
  const fold = (text: string) => text.normalize("NFKC").trim().toLowerCase();
  const rows = groups
    .filter(({ tag }) => fold(tag) === fold(wanted))
    .flatMap((group) => group.operations.map(({ route }) => ({ group, route })));
  if (rows.length === 0) {
    const suggestions = closest(wanted, new Set(groups.map(({ tag }) => tag)), 3);
    throw new Failure("unknown_operation", "There is no such tag. Leave out `tag` to see them all.", { suggestions });
  }
  return page(context, request, rows, (pageRows) =>
    [...Map.groupBy(pageRows, ({ group }) => group)].map(([{ service, tag }, members]) => ({
      service: service.entry.name,
      tag,
      description: clip(plainText(own(service.tags, tag)), 200) || undefined,
      operations: Object.fromEntries(
        members.map(({ route }) => [
          routeKey(route),
          `${route.deprecated ? "(deprecated) " : ""}${clip(route.summary, 100)}`,
        ]),
      ),
    })),
  );
}

const serviceSummary = ({ entry, operations }: VisibleService) => ({
  service: entry.name,
  title: entry.title,
  operations: operations.length,
});

async function overview(context: RequestContext, request: Request, services: VisibleService[]): Promise<Listing> {
  const names = services.map(({ entry }) => entry.name);
  const offered = await visibleRecipes(context, (all) => all.filter((recipe) => isAbout(names, recipe)));
  const recipes = offered.length > 0 ? Object.fromEntries(offered.map(({ name, title }) => [name, title])) : undefined;
  const rows = services.flatMap((service) =>
    [...groupByTag(service.operations)].map(([tag, { length }]) => ({ service, tag, length })),
  );
  const tool = toolName(context.server, "api_list_paths");
  if (services.length > 1 && estimateTokens(rows.map(({ tag }) => tag).join('":10,"')) > MAX_OVERVIEW_TOKENS) {
    return {
      data: { services: services.map(serviceSummary), recipes, hint: `${tool} with \`service\` lists its tags.` },
    };
  }
  return page(context, request, rows, (pageRows) => ({
    services: [...Map.groupBy(pageRows, ({ service }) => service)].map(([service, tags]) => ({
      ...serviceSummary(service),
      tags: Object.fromEntries(tags.map(({ tag, length }) => [tag, length])),
    })),
    recipes,
    hint: `${tool} with \`tag\` lists its operations.`,
  }));
}

export async function listPaths(context: RequestContext, request: Request): Promise<Listing> {
  const services = await visibleOperations(context, requestedServices(context, request.service));
  return request.tag ? tagOperations(context, request, services, request.tag) : overview(context, request, services);
}
