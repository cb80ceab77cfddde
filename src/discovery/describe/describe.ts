import type { RequestContext } from "../../audit/invocation.ts";
import { Failure } from "../../base/failure.ts";
import { defined } from "../../base/json.ts";
import { closest } from "../../base/nearest.ts";
import { requestFor } from "../../call/request/from-values.ts";
import { chooseService, unknownOperation } from "../../call/request/resolve.ts";
import { operationArguments } from "../../call/request/tool-arguments.ts";
import type { Target } from "../../catalog/catalog.ts";
import { toolName, toolOf } from "../../catalog/format.ts";
import { fillPath, matchRoute } from "../../catalog/match.ts";
import type { Parameter, Schema, Shape } from "../../catalog/operation.ts";
import { PART_OF } from "../../catalog/places.ts";
import { clip } from "../../catalog/prose.ts";
import { branchesOf, fieldOf, itemOf, view } from "../../catalog/schema-view.ts";
import { mayCall } from "../../policy/listing.ts";
import { recipeText, visibleRecipes } from "../visible.ts";
import { exampleInput } from "./example.ts";
import { outline } from "./outline.ts";
import { loadReplyOutline, replyFieldAt, replyLine, replyPart } from "./reply.ts";

interface Request {
  service?: string;
  method?: string;
  path?: string;
  part?: string;
  recipe?: string;
}

const TOKENS = { arguments: 900, reply: { read: 900, write: 130 }, part: 5000 };
const SHORT_DESCRIPTION = 240;

function partsOf({ operation: { parameters, body } }: Target): Record<string, Schema> {
  const settable = parameters.filter((each) => !each.supplied || each.in === "path");
  // Cookies are given among the headers.
  const groups = Map.groupBy(settable, (each) => (each.in === "cookie" ? "headers" : PART_OF[each.in]));
  const objectOf = (members: Parameter[]): Schema => ({
    properties: Object.fromEntries(
      members.map(({ name, schema, description, deprecated }) => [
        name,
        defined({ ...schema, description, deprecated }),
      ]),
    ),
    required: members.filter(({ required }) => required).map(({ name }) => name),
  });
  return {
    ...Object.fromEntries([...groups].map(([part, members]) => [part, objectOf(members)])),
    ...(body && { body: body.schema }),
  };
}

function openPart(target: Target, reply: Shape | undefined, part: string): { value: unknown } {
  const { operation, schemas } = target;
  if (part === "description") return { value: operation.description ?? target.route.summary };
  if (part === "reply") return replyPart(reply ?? "The document does not describe the reply.");
  const parts: Schema = { properties: partsOf(target) };
  const step = (schema: Schema | undefined, key: string) =>
    (/^\d+$/.test(key) && schema ? branchesOf(view(schema, schemas))[Number(key)] : undefined) ??
    fieldOf(itemOf(schema, schemas) ?? schema, key, schemas);
  const [first = "", ...rest] = part.replace(/\[\d*\]|\*/g, "").split(".");
  const replyField =
    first === "reply" &&
    replyFieldAt(
      reply,
      rest.map((key) => key.replace(/\?$/, "")),
    );
  if (replyField) return replyPart(replyField);
  const whole = fieldOf(fieldOf(parts, first, schemas), part.slice(first.length + 1), schemas);
  const schema = whole ?? [first, ...rest].reduce(step, parts) ?? [first, ...rest].reduce(step, operation.body?.schema);
  if (schema) return { value: outline(schema, schemas, TOKENS.part).value };
  const expected = [...Object.keys(parts.properties ?? {}), "reply", "description"];
  throw new Failure(
    "schema_validation",
    `There is no such part. Give one of ${expected.join(", ")}, or a field in one, as in body.lines.`,
    { issues: [{ path: "part", code: "enum", expected }] },
  );
}

function exampleOf({ server }: RequestContext, target: Target): Record<string, unknown> {
  const input = exampleInput(target);
  if (server.tools === "operations") return operationArguments(target.operation, input);
  const { path, query, headers, cookies, body } = requestFor(target, input);
  const given = (values: object) => (Object.keys(values).length > 0 ? values : undefined);
  return {
    service: server.services.length > 1 ? target.service.name : undefined,
    path,
    query: given(query as object),
    headers: given({ ...(headers as object), ...cookies }),
    body,
  };
}

function usageNotes({ server }: RequestContext, { route, operation, settings }: Target) {
  const { style, parameter } = settings.paging || {};
  return {
    accept: operation.produces.length > 1 ? operation.produces : undefined,
    atLeastOne: settings.atLeastOne?.filter((name) => operation.parameters.some((each) => each.name === name)),
    paging: style
      ? `${parameter ? `By ${parameter}. ` : ""}Pass a partial result's \`next\` back, or set \`pages\`.`
      : undefined,
    tenant:
      operation.tenantPlaces && route.effect === "write"
        ? `With several tenants, name the current one in ${operation.takesTenant ? "`tenant`" : operation.tenantPlaces[0]}.`
        : undefined,
    approval:
      route.writes === "approve" ? `A person approves it, then ${toolName(server, "commit")} sends it.` : undefined,
    notes: settings.notes?.trim(),
  };
}

async function describeRecipe(context: RequestContext, name: string): Promise<object> {
  const recipes = await visibleRecipes(context);
  const recipe = recipes.find((each) => each.name === name);
  if (recipe) return { recipe: name, text: await recipeText(context, recipe) };
  throw new Failure("unknown_operation", "There is no such recipe.", {
    suggestions: closest(
      name,
      recipes.map((each) => each.name),
      3,
    ),
  });
}

export async function describe(context: RequestContext, request: Request): Promise<object> {
  const { gateway, server } = context;
  if (request.recipe) return describeRecipe(context, request.recipe);
  if (!request.path || !request.method)
    throw new Failure("schema_validation", "Give `method` and `path`, or `recipe`.");
  const service = chooseService(context, request.service);
  const table = await gateway.catalog.table(service);
  const [method, path] = [request.method.toUpperCase(), request.path.replace(/\?.*/s, "")];
  const route =
    table.routes.find((each) => each.method === method && each.path === path) ??
    matchRoute(
      table,
      method,
      fillPath(path, () => "~"),
    )?.route;
  if (!route || !mayCall(context, service, route)) throw unknownOperation(context, service, table, method, path);
  const target = await gateway.catalog.target(service, route);
  const { operation, schemas } = target;
  const identity = { service: service.name, method, path: route.path };
  const routeIndex = table.routes.indexOf(route);
  const reply = await loadReplyOutline(context, target, routeIndex);
  if (request.part) return { ...identity, part: request.part, ...openPart(target, reply, request.part) };

  const recipes = await visibleRecipes(context, (all) =>
    all.filter(({ mentions }) =>
      mentions.flat().some(([name, index]) => name === service.name && index === routeIndex),
    ),
  );
  const parts = Object.entries(partsOf(target));
  const share = (part: string) =>
    part === "path" || part === "headers" ? 0.25 : part === "query" && operation.body ? 0.3 : 1;
  const outlines = parts.map(
    ([part, schema]) =>
      [part === "path" ? "pathValues" : part, outline(schema, schemas, TOKENS.arguments * share(part))] as const,
  );
  const replyText = reply && replyLine(reply, TOKENS.reply[route.effect]);
  const reduced =
    replyText?.includes("…") ||
    outlines.some(([, { reduced }]) => reduced) ||
    (operation.description?.length ?? 0) > SHORT_DESCRIPTION;
  return {
    ...identity,
    tool: toolOf(server, route),
    summary: route.summary,
    deprecated: route.deprecated,
    description: operation.description && clip(operation.description, SHORT_DESCRIPTION),
    ...Object.fromEntries(outlines.map(([part, { value }]) => [part, value])),
    example: exampleOf(context, target),
    reply: replyText,
    rows: target.settings.rows || undefined,
    ...usageNotes(context, target),
    recipes: recipes.length > 0 ? Object.fromEntries(recipes.map(({ name, title }) => [name, title])) : undefined,
    hint: `* is required.${replyText?.includes("?:") ? " ? may be absent or null." : ""}${reduced ? " `part` opens more: body.FIELD, query, reply, description." : ""}`,
  };
}
