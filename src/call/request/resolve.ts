import type { RequestContext } from "../../audit/invocation.ts";
import { Failure } from "../../base/failure.ts";
import { isRecord, nestsDeeperThan, own } from "../../base/json.ts";
import { closest } from "../../base/nearest.ts";
import type { Target } from "../../catalog/catalog.ts";
import { type RouteTable, routeKey, type ServiceEntry, toolName } from "../../catalog/format.ts";
import { fillPath, matchRoute } from "../../catalog/match.ts";
import { pathValue } from "../../catalog/parameter-styles.ts";
import { branchesOf, typesOf, view } from "../../catalog/schema-view.ts";
import type { Call, CallRequest, Input } from "../../policy/call.ts";
import { mayCall, visibleServices } from "../../policy/listing.ts";
import { tryParseJson } from "../schema/json-text.ts";
import { matchMultiSegment } from "./multi-segment.ts";
import { normalize } from "./normalize.ts";
import { refuseTraversal, wirePath } from "./path.ts";
import { invalid } from "./validate.ts";
import { omissionMayWiden, wideningIssue } from "./widening.ts";

export const MAX_LEVELS = 64;

/** The service that a tool's `service` argument means on this server. */
export function chooseService(context: RequestContext, name: string | undefined): ServiceEntry {
  const { gateway, server } = context;
  if (name !== undefined && server.services.includes(name)) return gateway.manifest.services[name] as ServiceEntry;
  const visible = visibleServices(context);
  const only =
    server.services.length === 1
      ? gateway.manifest.services[server.services[0] ?? ""]
      : visible.length === 1
        ? visible[0]
        : undefined;
  if (name === undefined && only) return only;
  const suggestions = visible.map((each) => each.name);
  const message = `${name === undefined ? "Name a" : "There is no such"} \`service\`. This server has: ${suggestions.join(", ") || "none for you"}.`;
  throw new Failure(name === undefined ? "schema_validation" : "unknown_operation", message, { suggestions });
}

export function unknownOperation(
  context: RequestContext,
  service: ServiceEntry,
  table: RouteTable,
  method: string,
  path: string,
  advice?: string,
): Failure {
  const relative = path.replace(new URL(service.baseUrl).pathname.replace(/^\/$/, "//"), "");
  const given = relative.split("/");
  // Fill each template with the caller's own values, so that only its fixed words count toward the edit distance.
  const filled = (template: string) =>
    template
      .split("/")
      .map((segment, at) => (segment.includes("{") ? (given[at] ?? fillPath(segment, () => "x")) : segment))
      .join("/");
  const usable = table.routes.filter((route) => mayCall(context, service, route));
  const candidates = new Map(usable.toReversed().map((route) => [`${filled(route.path)} ${route.method}`, route]));
  const suggestions = closest(`${relative} ${method}`, candidates.keys(), 3)
    .flatMap((key) => candidates.get(key) ?? [])
    .map(routeKey);
  const search = context.server.tools === "generic" ? ` ${toolName(context.server, "search")} finds others.` : "";
  const nearest = suggestions.length > 0 ? ` The nearest: ${suggestions.join(", ")}.` : "";
  return new Failure(
    "unknown_operation",
    `Nothing was sent: ${service.name} offers no ${method} at this path.${advice ? ` ${advice}` : ""}${nearest}${search}`,
    { suggestions },
  );
}

function refuseNesting(value: unknown, name: string): void {
  if (nestsDeeperThan(value, MAX_LEVELS))
    throw new Failure("too_large", `Nothing was sent: \`${name}\` nests over ${MAX_LEVELS} levels. Flatten it.`);
}

function objectFrom(given: unknown, name: string): Record<string, unknown> {
  const value = typeof given === "string" ? given.trim() && tryParseJson(given) : (given ?? "");
  refuseNesting(value, name);
  if (value === "" || isRecord(value)) return value || {};
  throw new Failure("schema_validation", `Nothing was sent: \`${name}\` must be an object of names and values.`, {
    issues: [{ path: name, code: "type", expected: "object" }],
  });
}

function bodyFrom(given: unknown, { operation: { body }, route, schemas }: Target): unknown {
  const flat = view(body?.schema ?? {}, schemas);
  const types = [flat, ...branchesOf(flat).map((branch) => view(branch, schemas))].flatMap(typesOf);
  const wantsText = types.includes("string") && body?.kind !== "binary";
  const unwraps = typeof given === "string" && !wantsText && (types.length > 0 || /^\s*[[{]/.test(given));
  const value = unwraps ? (tryParseJson(given) ?? given) : given;
  refuseNesting(value, "body");
  // Clients fill an argument that they have no use for with null, "" or an empty object.
  const isBlank = value === null ? !types.includes("null") : value === "" && !wantsText && types.length > 0;
  if (isBlank && body && !body.required && omissionMayWiden(route, ["body"]))
    throw invalid([wideningIssue(["body"], value)]);
  if (isBlank) return undefined;
  return !body && (value === "" || (isRecord(value) && Object.keys(value).length === 0)) ? undefined : value;
}

function inputOf(target: Target, request: CallRequest, values: Record<string, string>): Input {
  const { parameters } = target.operation;
  const path = parameters
    .filter((each) => each.in === "path")
    .map((each) => {
      const text = own(values, each.name) ?? "";
      // Check each value too: in `{name}.{ext}`, a value can be `..` although the whole segment is not.
      refuseTraversal(text);
      return [each.name, pathValue(each, view(each.schema, target.schemas), text)];
    });
  const [headers, cookies]: [[string, unknown][], [string, unknown][]] = [[], Object.entries(request.cookies ?? {})];
  for (const [name, value] of Object.entries(request.headers as Record<string, unknown>)) {
    const header = parameters.find((each) => each.in === "header" && each.name.toLowerCase() === name.toLowerCase());
    const isCookie = !header && parameters.some((each) => each.in === "cookie" && each.name === name);
    const key = header?.name ?? (isCookie ? name : name.toLowerCase());
    if (headers.some(([other]) => other === key))
      throw new Failure("schema_validation", `Nothing was sent: give the header ${key} once.`);
    (isCookie ? cookies : headers).push([key, value]);
  }
  const query = request.query as Input["query"];
  return {
    path: Object.fromEntries(path),
    query,
    headers: Object.fromEntries(headers),
    cookies: Object.fromEntries(cookies),
    body: request.body,
  };
}

export async function resolveIn(context: RequestContext, service: ServiceEntry, given: CallRequest): Promise<Call> {
  const { catalog } = context.gateway;
  const path = wirePath(given.path);
  const table = await catalog.table(service);
  const direct =
    matchRoute(table, given.method, path) ??
    (given.method === "GET" && !given.template ? matchRoute(table, "HEAD", path) : undefined);
  const { match, advice } = direct
    ? { match: direct, advice: undefined }
    : await matchMultiSegment(context, service, table, given.method, path);
  if (given.template !== undefined && match?.route.path !== given.template)
    throw new Failure(
      "schema_validation",
      "Nothing was sent: a path value is empty, or would name another operation. Correct it.",
    );
  if (!match) throw unknownOperation(context, service, table, given.method, path, advice);
  const target = await catalog.target(service, match.route);
  const request = {
    ...given,
    query: objectFrom(given.query, "query"),
    headers: objectFrom(given.headers, "headers"),
    body: bodyFrom(given.body, target),
  };
  // In a merge, a blank that was left out would silently keep the value that it was meant to clear.
  const omitBlanks = !given.exact && !given.merge;
  const { input, issues } = normalize(target, inputOf(target, request, match.values), omitBlanks);
  if (issues.length > 0) throw invalid(issues);
  return { ...target, request, path, input, warnings: [] };
}

/** Matches the operation and unwraps JSON text, so that later steps see every value where it stands. */
export function resolve(context: RequestContext, request: CallRequest): Promise<Call> {
  const narrow = request.narrow && own(context.gateway.manifest.services, request.service ?? "");
  return resolveIn(context, narrow ?? chooseService(context, request.service), request);
}
