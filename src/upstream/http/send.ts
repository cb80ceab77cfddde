import { requestsLeft, type Step } from "../../audit/invocation.ts";
import { traceUpstreamRequest } from "../../audit/upstream-request.ts";
import type { UpstreamAuth } from "../../auth/credentials/upstream-auth.ts";
import { decodeEscapes } from "../../catalog/match.ts";
import { escapeAll } from "../../catalog/parameter-styles.ts";
import { swapOrigin } from "../../config/origins.ts";
import type { AdmittedCall, Call } from "../../policy/call.ts";
import { USER_AGENT } from "../../state/provider.ts";
import type { Reply } from "../decode/classify.ts";
import { isFileType } from "../decode/decode.ts";
import { isAttachment } from "../decode/headers.ts";
import { mediaTypeOf, ReplyHeaders } from "../decode/reply-headers.ts";
import type { Outgoing } from "./build.ts";
import { callerHeaderValue } from "./caller-header.ts";
import { isSentChunked } from "./empty-body.ts";
import { readBody } from "./read-body.ts";

export interface Sending {
  outgoing: Outgoing;
  auth: UpstreamAuth;
  timeoutMs: number;
  /** Leave a file's body unread, for the caller to pass on. */
  stream?: boolean;
  /** Reads the body, for a protocol whose reply can end before its stream does. */
  read?(response: Response): Promise<Pick<Reply, "bytes" | "incomplete">>;
}

const MAX_REDIRECTS = 3;
const REDIRECTS = [301, 302, 303, 307, 308];

function withCredential(url: string, { query }: UpstreamAuth): string {
  if (!query) return url;
  const [base, search = ""] = url.split(/\?(.*)/s);
  const own = Object.entries(query).map(([name, value]) => [escapeAll(name), escapeAll(value)]);
  const others = search
    .split("&")
    .filter((pair) => pair && !own.some(([name]) => pair.toLowerCase().startsWith(`${name?.toLowerCase()}=`)));
  return `${base}?${[...others, ...own.map((pair) => pair.join("="))].join("&")}`;
}

function headersFor(
  { gateway, caller }: Step,
  { settings, service, tenant }: Call,
  { outgoing, auth }: Sending,
): Record<string, string> {
  const headers: Record<string, string> = { "user-agent": USER_AGENT, ...outgoing.headers };
  for (const [name, value] of Object.entries(settings.headers ?? {})) headers[name.toLowerCase()] = String(value);
  const tenantHeader = gateway.manifest.config.tenants[service.tenancy ?? ""]?.header;
  if (tenant && tenantHeader) headers[tenantHeader.toLowerCase()] = String(tenant.id);
  if (settings.callerHeader) headers[settings.callerHeader.toLowerCase()] = callerHeaderValue(caller);
  const cookies = Object.entries(auth.cookies ?? {}).map((pair) => pair.join("="));
  if (cookies.length > 0) headers.cookie = [...cookies, ...(headers.cookie ? [headers.cookie] : [])].join("; ");
  return Object.assign(headers, auth.headers);
}

const lastSegment = ({ pathname }: URL) => pathname.split("/").findLast(Boolean);

/** A rule that moves a path, as to one with a final slash, often forgets the query. The reply would then be unfiltered. */
function losesQuery(status: number, from: URL, to: URL): boolean {
  const isMoved = (status === 301 || status === 308) && lastSegment(from) === lastSegment(to);
  const isSamePath = from.href.split("?")[0]?.replace(/\/$/, "") === to.href.replace(/\/$/, "");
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
  return (operation.tenantPlaces ?? []).some((place) => {
    const name = place.slice(place.indexOf(".") + 1);
    if (place.startsWith("query.")) return to.searchParams.getAll(name).some((value) => value !== id);
    const values = place.startsWith("path.") ? pathValuesIn(to, route.path, name) : [];
    return values.length > 0 && !values.includes(id);
  });
}

/** Whether a redirect asks the API for the same path without the tenant's id. It may then answer for its default one. */
function dropsTenant({ tenant, operation, path }: Call, from: URL, to: URL): boolean {
  const bare = (text: string) => text.replace(/\/$/, "");
  if (!tenant || to.origin !== from.origin || !bare(to.pathname).endsWith(bare(path))) return false;
  // The id may have moved into the path.
  if (to.pathname.split("/").includes(escapeAll(String(tenant.id)))) return false;
  const names = (operation.tenantPlaces ?? []).flatMap((place) => /^query\.(.+)/.exec(place)?.[1] ?? []);
  return names.some((name) => from.searchParams.has(name) && !to.searchParams.has(name));
}

/** The URL that a response redirects to, if the call is a read and configuration allows that origin. */
function redirectTarget({ gateway }: Step, call: Call, response: Response, from: string, home: string) {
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

/** Sends one request and reads its whole reply. Throws only if no status arrived. */
export async function send(step: Step, call: AdmittedCall, sending: Sending): Promise<Reply> {
  const { outgoing, auth, timeoutMs, stream } = sending;
  const { limits } = step.gateway.manifest.config;
  const abort = new AbortController();
  const timer = setTimeout(() => abort.abort(), timeoutMs);
  const own = headersFor(step, call, sending);
  const request = (url: string, method: string, headers: Record<string, string>, body?: BodyInit) =>
    traceUpstreamRequest(step, call, (tracing) =>
      fetch(url, {
        method,
        body,
        headers: headers === own ? { ...own, ...tracing } : headers,
        redirect: "manual",
        signal: abort.signal,
      }),
    );
  try {
    const body = isSentChunked(call, outgoing)
      ? new ReadableStream({ start: (empty) => empty.close() })
      : outgoing.body;
    let response = await request(withCredential(outgoing.url, auth), outgoing.method, own, body);
    let [at, leftOrigin] = [outgoing.url, false];
    for (let hop = 0; hop < MAX_REDIRECTS && response.status >= 300 && requestsLeft(step) > 0; hop++) {
      const home = new URL(outgoing.url).origin;
      const url = redirectTarget(step, call, response, at, home);
      // Another origin could echo a key that the upstream copied into the address.
      if (!url || (url.origin !== home && auth.secrets.some((secret) => decodeEscapes(url.href).includes(secret))))
        break;
      await response.body?.cancel();
      // After a cross-origin redirect, never send credentials again.
      leftOrigin ||= url.origin !== home;
      at = url.href;
      response = await (leftOrigin
        ? request(at, "GET", { "user-agent": USER_AGENT, accept: own.accept ?? "*/*" })
        : request(withCredential(at, auth), "GET", own));
    }
    const headers = new ReplyHeaders(response.headers);
    const head = { status: response.status, headers, url: outgoing.url, retrievedAt: new Date().toISOString() };
    if (sending.read) return { ...head, ...(await sending.read(response)) };
    const isRead = response.ok && call.route.effect === "read";
    const file = isRead && isFileType(mediaTypeOf(headers));
    if (stream && response.body && (file || (isRead && isAttachment(headers))))
      return { ...head, bytes: new Uint8Array(), stream: response.body };
    return { ...head, ...(await readBody(response, file ? limits.inlineFileBytes : limits.replyBytes, headers)) };
  } finally {
    clearTimeout(timer);
  }
}
