import type { RequestContext } from "../../audit/invocation.ts";
import type { RouteTable, ServiceEntry } from "../../catalog/format.ts";
import { decodeEscapes, fillPath, type Match, matchRoute } from "../../catalog/match.ts";
import { parameterAt } from "../../catalog/places.ts";
import { typesOf, view } from "../../catalog/schema-view.ts";
import { mayCall } from "../../policy/listing.ts";

type Template = { method: string; path: string };

/** A path template that would match if the segment at `start` took several of the given path's segments. */
interface Candidate {
  template: string;
  start: number;
  /** Absent where the document has this operation and the gateway does not offer it. */
  match?: Match;
  /** The value that holds the slashes. */
  name?: string;
}

function candidatesFor(route: Template, isOffered: boolean, given: string[]): Candidate[] {
  const template = route.path.split("/");
  const extra = given.length - template.length;
  if (extra < 0) return [];
  return template.flatMap((segment, start) => {
    if (!segment.includes("{")) return [];
    const spanned = given.slice(start, start + extra + 1);
    const joined = given.toSpliced(start, spanned.length, spanned.join("%2F"));
    const fixedPartsAgree = template.every(
      (part, index) => part.includes("{") || decodeEscapes(part) === decodeEscapes(joined[index] ?? ""),
    );
    if (!fixedPartsAgree || spanned.includes("")) return [];
    const match = matchRoute({ routes: [route] } as RouteTable, route.method, joined.join("/"));
    if (!match) return [];
    const name = Object.keys(match.values).find(
      (key) => segment.includes(`{${key}}`) && match.values[key]?.includes("/"),
    );
    return [{ template: route.path, start, name, match: isOffered ? match : undefined }];
  });
}

const fixedLength = ({ template }: Candidate) => fillPath(template, () => "").length;

/**
 * Matches a path in which one value holds slashes, such as `/v1/beds/7` for `/v1/{name}`. The parameter must have
 * `allowReserved`. Otherwise `advice` says how to write the value.
 */
export async function matchMultiSegment(
  context: RequestContext,
  service: ServiceEntry,
  table: RouteTable,
  method: string,
  path: string,
): Promise<{ match?: Match; advice?: string }> {
  const given = path.split("/");
  const among = (routes: Template[], isOffered: boolean) =>
    routes.flatMap((route) => (route.method === method ? candidatesFor(route, isOffered, given) : []));
  const closed = among(table.closed ?? [], false);
  if (closed.some(({ template }) => template.split("/").length === given.length)) return {};

  // Of the templates whose value starts at one segment, only the most specific counts. Otherwise `/files/{path}`
  // would reach `/files/{path}/secrets` without the rights for it.
  const candidates = [...among(table.routes, true), ...closed].sort((a, b) => fixedLength(b) - fixedLength(a));
  const mostSpecific = candidates.filter((each) => candidates.find(({ start }) => start === each.start) === each);
  let advice: string | undefined;
  for (const { match, name } of mostSpecific.sort((a, b) => b.start - a.start)) {
    if (!match || !name) continue;
    const { operation, schemas } = await context.gateway.catalog.target(service, match.route);
    const parameter = parameterAt(operation, `path.${name}`);
    if (parameter?.allowReserved) return { match };
    const types = typesOf(view(parameter?.schema ?? {}, schemas));
    if ((types.length === 0 || types.includes("string")) && mayCall(context, service, match.route))
      advice ??= `If ${name} in ${match.route.path} is meant to hold a slash, write each / in it as %2F.`;
  }
  return { advice };
}
