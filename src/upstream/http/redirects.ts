// Which redirects a read may follow.
import type { Step } from "../../audit/invocation.ts";
import { withoutFinalSlash } from "../../auth/oauth/resources.ts";
import { decodeEscapes } from "../../catalog/match.ts";
import { escapeAll } from "../../catalog/parameter-styles.ts";
import { keysOfPlace } from "../../catalog/places.ts";
import { swapOrigin } from "../../config/origins.ts";
import type { Call } from "../../policy/call.ts";

const REDIRECTS = [301, 302, 303, 307, 308];

const lastSegment = ({ pathname }: URL) => pathname.split("/").findLast(Boolean);

/** A rule that moves a path, as to one with a final slash, often forgets the query. The reply would then be unfiltered. */
function losesQuery(status: number, from: URL, to: URL): boolean {
  const isMoved = (status === 301 || status === 308) && lastSegment(from) === lastSegment(to);
  const isSamePath = withoutFinalSlash(from.href.split("?")[0] ?? "") === withoutFinalSlash(to.href);
  return (isMoved || (isSamePath && status !== 303)) && from.search !== "" && to.search === "";
}

/** What `url` has for the path value `name`, at each place where its path has the form of `template`. */
function pathValuesIn(url: URL, template: string, name: string): string[] {
  const [wanted, segments] = [template.split("/").filter(Boolean), url.pathname.split("/").filter(Boolean)];
  const at = wanted.indexOf(`{${name}}`);
  const fits = (start: number) =>
    start + wanted.length <= segments.length &&
    wanted.every((part, index) => part.includes("{") || part === segments[start + index]);
  return segments.flatMap((_, start) => (at >= 0 && fits(start) ? decodeEscapes(segments[start + at] ?? "") : []));
}

/** Whether a redirect puts another id in the tenant's place. Its reply would be shown under the first one's label. */
function changesTenant({ tenant, operation, route }: Call, to: URL): boolean {
  if (!tenant) return false;
  const id = String(tenant.id);
  return (operation.tenantPlaces ?? []).map(keysOfPlace).some(([part, name = ""]) => {
    if (part === "query") return to.searchParams.getAll(name).some((value) => value !== id);
    const values = part === "path" ? pathValuesIn(to, route.path, name) : [];
    return values.length > 0 && !values.includes(id);
  });
}

/** Whether a redirect asks the API for the same path without the tenant's id. It may then answer for its default one. */
function dropsTenant({ tenant, operation, path }: Call, from: URL, to: URL): boolean {
  const hasSamePath = withoutFinalSlash(to.pathname).endsWith(withoutFinalSlash(path));
  if (!tenant || to.origin !== from.origin || !hasSamePath) return false;
  // The id may have moved into the path.
  if (to.pathname.split("/").includes(escapeAll(String(tenant.id)))) return false;
  const places = (operation.tenantPlaces ?? []).map(keysOfPlace);
  return places.some(
    ([part, name = ""]) => part === "query" && from.searchParams.has(name) && !to.searchParams.has(name),
  );
}

/** The URL that a response redirects to, if the call is a read and configuration allows that origin. */
export function redirectTarget({ gateway }: Step, call: Call, response: Response, from: string, home: string) {
  const { route, settings } = call;
  const location =
    REDIRECTS.includes(response.status) && route.effect === "read"
      ? URL.parse(response.headers.get("location") ?? "", from)
      : null;
  if (
    !location ||
    location.username ||
    !settings.redirects ||
    losesQuery(response.status, new URL(from), location) ||
    changesTenant(call, location) ||
    dropsTenant(call, new URL(from), location) ||
    (route.method !== "GET" && route.method !== "HEAD" && response.status !== 303)
  )
    return undefined;
  const { origins } = gateway.manifest.config;
  const url = swapOrigin(origins, location);
  const allowed = settings.redirects.map((origin) => (origin === "self" ? home : swapOrigin(origins, origin).origin));
  return allowed.includes(url.origin) ? url : undefined;
}
